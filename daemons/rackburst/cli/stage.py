"""`rackburst stage`: add cloud replicas of a dataset."""

import argparse

from rackburst.burst.stager import PATIENCE_SECONDS, Progress, Stager
from rackburst.checks.finding import some_of
from rackburst.cli.common import add_config_option, add_json_option, print_json
from rackburst.cli.progress import ProgressLine, add_patience_option, print_warnings
from rackburst.config.load import load_config
from rackburst.errors import RackburstError
from rackburst.hadoop.cluster import Cluster
from rackburst.units import format_bytes, parse_seconds


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="an HDFS file or folder")
    parser.add_argument(
        "--share",
        default="1",
        help="how much of it, as 0.5 or 50%%, in whole files from the end (default: all)",
    )
    parser.add_argument("--wait", action="store_true", help="return when the data has arrived")
    add_patience_option(parser, PATIENCE_SECONDS)
    add_config_option(parser)
    add_json_option(parser)


def parse_share(text: str) -> float:
    number = text.strip().removesuffix("%")
    try:
        share = float(number) / (1 if number == text.strip() else 100)
    except ValueError:
        share = 0
    if not 0 < share <= 1:
        raise RackburstError(
            f"{text!r} is not a share.", "Give a number above 0 and up to 1, as 0.5, or write 50%."
        )
    return share


def run(args: argparse.Namespace) -> int:
    share, patience = parse_share(args.share), parse_seconds(args.patience)
    config = load_config(args.config)
    stager = Stager(Cluster.from_environment(config), config)
    with ProgressLine() as line:
        plan = stager.stage(
            args.path, share, lambda told, files: line.show(told, files, "of the files marked")
        )
    print_warnings(stager.warnings)
    if args.wait:
        with ProgressLine() as line:
            stager.wait(lambda progress: _show(line, progress), patience)
    if args.json:
        skipped = {why.name.lower(): paths for why, paths in plan.skipped.items()}
        print_json(
            {
                "lease": stager.lease.id,
                "path": plan.path,
                "files": len(plan.files),
                "bytes": plan.bytes,
                "dataset_bytes": plan.dataset_bytes,
                "skipped": skipped,
                "waited": args.wait,
            }
        )
    else:
        print(
            f"{'Staged' if args.wait else 'Staging'} {len(plan.files):,} file(s) of "
            f"{some_of([plan.path])}: {format_bytes(plan.bytes)} of "
            f"{format_bytes(plan.dataset_bytes)}. `rackburst release` undoes it."
        )
    return 0


def _show(line: ProgressLine, progress: Progress) -> None:
    words = f"{format_bytes(progress.cloud_bytes)} of {format_bytes(progress.bytes)} in the cloud"
    line.show(progress.cloud_bytes, progress.bytes, words)
