"""`rackburst status`: show where a dataset's blocks are."""

import argparse
from dataclasses import asdict

from rackburst.checks.finding import some_of
from rackburst.checks.hdfs_survey import sites_of
from rackburst.cli.common import add_config_option, add_json_option, print_json
from rackburst.cli.progress import bar
from rackburst.config.load import load_config
from rackburst.hadoop.cluster import Cluster
from rackburst.placement.coverage import Coverage, coverage
from rackburst.placement.fsck import read_report
from rackburst.units import format_bytes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="an HDFS file or folder")
    add_config_option(parser)
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    config = load_config(args.config)
    cluster, sites = Cluster.from_environment(config), sites_of(config)
    datasets = [
        (hdfs.name, path, read_report(hdfs, path, lambda report: coverage(report, sites)))
        for hdfs, path in map(cluster.locate, args.paths)
    ]
    if args.json:
        rows = [
            {"path": path, "name_service": name, **asdict(found)} for name, path, found in datasets
        ]
        print_json({"datasets": rows})
    else:
        print("\n\n".join(_describe(path, found) for _, path, found in datasets))
    return 0


def _describe(path: str, found: Coverage) -> str:
    rows = [(site.name, site.blocks, format_bytes(site.bytes)) for site in found.sites]
    if found.unknown_site_blocks:
        rows.append(
            ("unknown site", found.unknown_site_blocks, f"in {some_of(found.unknown_racks)}")
        )
    if found.missing_blocks:
        rows.append(("missing", found.missing_blocks, "with no readable replica"))
    names, digits = max(len(row[0]) for row in rows), len(f"{found.blocks:,}")
    kinds = {"open": found.open_files, "erasure-coded": found.erasure_coded_files}
    special = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count)
    heading = (
        f"{some_of([path])}: {found.files:,} file(s){f' ({special})' if special else ''}, "
        f"{found.blocks:,} block(s), {format_bytes(found.bytes)}"
    )
    lines = (
        f"  {name:{names}}  {bar(blocks, found.blocks)}  {blocks:{digits},} block(s), {remark}"
        for name, blocks, remark in rows
    )
    return "\n".join([heading, *lines])
