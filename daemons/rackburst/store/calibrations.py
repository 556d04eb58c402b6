"""Calibrations, cached for each set-up."""

import json

from rackburst.config.schema import Site
from rackburst.model.calibration import Calibration
from rackburst.store.records import Shelf

_SHELF = Shelf("calibrations", Calibration, keep=20)


def setup_key(default_fs: str, cloud: Site) -> str:
    """Names a cluster and its cloud site. A calibration records the link's rate by itself."""
    racks = {rack: sorted(hosts) for rack, hosts in cloud.racks.items()}
    return json.dumps([default_fs.strip().rstrip("/").lower(), cloud.name, racks], sort_keys=True)


def save_calibration(setup: str, calibration: Calibration) -> None:
    _SHELF.save(setup, calibration)


def latest_calibration(setup: str) -> Calibration | None:
    return _SHELF.latest(setup)
