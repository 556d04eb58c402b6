"""What the configuration, the cluster and the store say, where there are any."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from rackburst.advice.explain import plural
from rackburst.config.load import find_config, load_config
from rackburst.errors import RackburstError
from rackburst.hadoop.settings import HadoopSettings
from rackburst.model.calibration import Calibration
from rackburst.model.cost import Prices
from rackburst.model.profile import JobProfile, Profile
from rackburst.model.setup import Cloud, Setup
from rackburst.store.calibrations import latest_calibration, setup_key
from rackburst.store.outcomes import outcomes_of
from rackburst.units import parse_rate

if TYPE_CHECKING:
    from rackburst.hadoop.cluster import Cluster

_LARGEST_CALIBRATION_BYTES = 2**24


class Surroundings:
    def __init__(self, config_file: Path | None = None) -> None:
        self.config = load_config(config_file) if find_config(config_file) else None
        self._site = next(iter(self.config.cloud_sites), None) if self.config else None
        self._has_cluster = bool(os.environ.get("HADOOP_CONF_DIR"))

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
        if not (self._site and self._has_cluster):
            return None
        default_fs = HadoopSettings.load().get_trimmed("fs.defaultFS", "")
        return latest_calibration(setup_key(default_fs, self._site))

    def with_cluster_slots(self, setup: Setup, job: JobProfile) -> Setup:
        """Fill in the slots from the ResourceManager. Without one, the history's peak stands."""
        if setup.slots is not None or not self._has_cluster:
            return setup
        from rackburst.advice.capacity import containers, map_slots, on_premise_nodes, queue_share

        try:
            manager = self._cluster.resourcemanager
            nodes = on_premise_nodes(manager.nodes(), self.config)
            slots = map_slots(nodes, containers(job, HadoopSettings.load(), manager.settings()))
            share = queue_share(manager.scheduler(), job.queue)
        except RackburstError as error:
            return replace(setup, notes=(f"The cluster's slots are unknown. {error.cause}",))
        note = (
            f"The cluster has {slots} map slots on-premise; the history used {job.slots} (--slots)."
        )
        if share < 1:
            note += f" The queue gives the job {share:.0%} of the cluster."
        return replace(setup, slots=slots, hosts=len(nodes), queue_share=share, notes=(note,))

    def file_sizes(self, dataset: str) -> tuple[int, ...]:
        """The input's files, in the order that MapReduce lists them."""
        from rackburst.placement.listing import list_input

        hdfs, path = self._cluster.locate(dataset)
        return tuple(file.status.length for file in list_input(hdfs.files, path))

    @cached_property
    def _cluster(self) -> "Cluster":
        # The HTTP client takes longer to import than a small question takes to answer.
        from rackburst.hadoop.cluster import Cluster

        return Cluster.from_environment(self.config)

    def _from_site(self, *same: str, **renamed: str) -> dict[str, Any]:
        keys = {name: name for name in same} | renamed
        values = {field: getattr(self._site, key, None) for field, key in keys.items()}
        return {field: value for field, value in values.items() if value is not None}


def with_track_record(profile: Profile) -> Profile:
    """Add a note on how earlier bursts of this job turned out."""
    outcomes = [each for each in outcomes_of(profile.name) if each.actual_seconds > 0]
    if not outcomes:
        return profile
    worst = max(abs(each.predicted_seconds / each.actual_seconds - 1) for each in outcomes)
    bursts = plural(len(outcomes), "earlier burst")
    note = f"Over {bursts} of this job, the worst error was {worst:.1%}."
    return replace(profile, notes=(*profile.notes, note))


def load_calibration(path: Path) -> Calibration:
    with path.open("rb") as file:
        data = file.read(_LARGEST_CALIBRATION_BYTES)
    try:
        return msgspec.json.decode(data.decode("utf-8-sig"), type=Calibration)
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise RackburstError(
            f"{path} is not a calibration: {error}.",
            "Give the output of `rackburst calibrate --json`, as UTF-8.",
        ) from error
