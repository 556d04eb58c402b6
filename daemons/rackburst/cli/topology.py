"""`rackburst topology`: build, import or check the rack map."""

import argparse
import sys
from pathlib import Path

from rackburst.cli.common import add_config_option, add_json_option
from rackburst.config.load import load_config
from rackburst.topology.build import build_warnings, write_topology
from rackburst.topology.importer import import_config
from rackburst.topology.rackmap import make_rack_map
from rackburst.topology.resolve import listed_workers, resolve_names, resolve_nothing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)

    build = actions.add_parser("build", help="write DIR/rackburst-topology")
    build.set_defaults(action=_build)
    build.add_argument("directory", type=Path, metavar="DIR")
    build.add_argument(
        "--no-resolve", action="store_true", help="do not look up the addresses of host names"
    )

    convert = actions.add_parser("import", help="print a configuration for an existing rack map")
    convert.set_defaults(action=_import)
    convert.add_argument("file", type=Path, metavar="FILE")
    convert.add_argument(
        "--link", action="store_true", help="keep reading hosts from FILE instead of copying them"
    )

    check = actions.add_parser("check", help="compare the map with the racks that Hadoop holds")
    check.set_defaults(action=_check)
    add_json_option(check)

    for action in (build, convert, check):
        add_config_option(action)


def run(args: argparse.Namespace) -> int:
    status: int = args.action(args)
    return status


def _build(args: argparse.Namespace) -> int:
    config = load_config(args.config)
    resolver = resolve_nothing if args.no_resolve else resolve_names
    rack_map = make_rack_map(config, resolver, listed_workers())
    script = write_topology(rack_map, args.directory)
    for warning in build_warnings(config, rack_map, script):
        print(f"Warning: {warning}", file=sys.stderr)
    print(script)
    return 0


def _import(args: argparse.Namespace) -> int:
    # TOML is UTF-8 whatever the locale.
    sys.stdout.buffer.write(import_config(args.file, link=args.link).encode())
    return 0


def _check(args: argparse.Namespace) -> int:
    from rackburst.cli.topology_check import check  # The others need no HTTP client.

    return check(load_config(args.config), as_json=args.json)
