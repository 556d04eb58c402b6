"""Options and output that several commands share."""

import argparse
import json
from pathlib import Path


def add_config_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config", type=Path, metavar="FILE", help="rackburst.toml (default: $RACKBURST_CONFIG)"
    )


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON value and nothing else")


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))
