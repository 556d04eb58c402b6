"""`rackburst release`: undo the open lease."""

import argparse
from dataclasses import asdict

from rackburst.burst.release import PATIENCE_SECONDS, Released, release
from rackburst.cli.common import add_config_option, add_json_option, print_json
from rackburst.cli.progress import ProgressLine, add_patience_option, print_warnings
from rackburst.config.load import load_config
from rackburst.hadoop.cluster import Cluster
from rackburst.units import parse_seconds


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_patience_option(parser, PATIENCE_SECONDS)
    add_config_option(parser)
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    patience = parse_seconds(args.patience)
    config = load_config(args.config)
    with ProgressLine() as line:
        released = release(
            Cluster.from_environment(config),
            config,
            lambda done, files: line.show(done, files, f"{done:,} of {files:,} file(s) restored"),
            patience,
        )
    print_warnings(released.notes)
    if args.json:
        print_json(asdict(released))
    else:
        print(_describe(released))
    return 0


def _describe(released: Released) -> str:
    if not released.lease:
        return "No lease is open, so there is nothing to release."
    text = f"Released lease {released.lease}: {released.files:,} file(s) restored"
    if released.deleted_files:
        text += f", {released.deleted_files:,} deleted meanwhile"
    if released.files_in_cloud:
        text += f"; {released.files_in_cloud:,} still with a cloud copy"
    return f"{text}."
