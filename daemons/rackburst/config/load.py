"""Find and read rackburst.toml."""

import os
import tomllib
from pathlib import Path

import msgspec

from rackburst.config.schema import Config
from rackburst.errors import RackburstError


def find_config(given: Path | None) -> Path | None:
    """`--config`, else RACKBURST_CONFIG, else the first of the usual places that exists."""
    if named := given or os.environ.get("RACKBURST_CONFIG"):
        return Path(named)
    usual = [Path("rackburst.toml"), Path("/etc/rackburst/rackburst.toml")]
    return next((path for path in usual if path.exists()), None)


def load_config(given: Path | None) -> Config:
    path = find_config(given)
    if path is None:
        raise RackburstError("There is no rackburst.toml.", "Name one with --config FILE.")
    return msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), Config)
