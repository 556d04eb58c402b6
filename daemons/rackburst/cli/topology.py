"""`rackburst topology`: build, import or check the rack map."""

import argparse
from pathlib import Path

from rackburst.cli.common import add_config_option
from rackburst.config.load import load_config
from rackburst.topology.build import build_topology


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    build = actions.add_parser("build", help="write DIR/rackburst-topology")
    build.add_argument("directory", type=Path, metavar="DIR")
    add_config_option(build)


def run(args: argparse.Namespace) -> int:
    print(build_topology(load_config(args.config), args.directory))
    return 0
