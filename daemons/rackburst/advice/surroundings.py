"""What the configuration, the cluster and the store say, where there are any."""

from pathlib import Path
from typing import Any

import msgspec

from rackburst.config.load import find_config, load_config
from rackburst.errors import RackburstError
from rackburst.model.calibration import Calibration
from rackburst.model.cost import Prices
from rackburst.model.setup import Cloud
from rackburst.units import parse_rate

_LARGEST_CALIBRATION_BYTES = 2**24


class Surroundings:
    def __init__(self, config_file: Path | None = None) -> None:
        self.config = load_config(config_file) if find_config(config_file) else None
        self._site = next(iter(self.config.cloud_sites), None) if self.config else None

    def cloud(self) -> Cloud:
        same = ("node_slots", "node_speed", "boot_seconds", "drain_seconds")
        link = parse_rate(self._site.link) if self._site and self._site.link else None
        return Cloud(link=link, **self._from_site(*same))

    def prices(self) -> Prices:
        return Prices(
            **self._from_site(
                "billing_increment_seconds",
                "billing_minimum_seconds",
                node_hour="price",
                gb_in="price_per_gb_in",
                gb_out="price_per_gb_out",
            )
        )

    def calibration(self) -> Calibration | None:
        return None

    def _from_site(self, *same: str, **renamed: str) -> dict[str, Any]:
        keys = {name: name for name in same} | renamed
        values = {field: getattr(self._site, key, None) for field, key in keys.items()}
        return {field: value for field, value in values.items() if value is not None}


def load_calibration(path: Path) -> Calibration:
    with path.open("rb") as file:
        data = file.read(_LARGEST_CALIBRATION_BYTES)
    try:
        return msgspec.json.decode(data.decode("utf-8-sig"), type=Calibration)
    except (ValueError, RecursionError) as error:
        raise RackburstError(
            f"{path} is not a calibration: {error}.",
            "Give the output of `rackburst calibrate --json`, as UTF-8.",
        ) from error
