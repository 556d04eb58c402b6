"""Gather what the HDFS checks judge. Nothing here changes the cluster."""

import time
from collections import deque
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from rackburst.config.schema import Config
from rackburst.hadoop.cluster import Hdfs
from rackburst.hadoop.namenode import StorageTotals
from rackburst.hadoop.settings import HadoopSettings
from rackburst.hadoop.transport import RemoteError
from rackburst.hadoop.webhdfs import PARALLEL_CALLS, SSD_POLICIES, WebHdfs
from rackburst.placement.sites import Fleet, Sites
from rackburst.topology.rackmap import make_rack_map
from rackburst.topology.resolve import resolve_nothing
from rackburst.topology.script import rack_finder

# So that one huge folder cannot use up the whole search.
_ENTRIES_PER_FOLDER = 5000


@dataclass(frozen=True)
class PolicySearch:
    ssd_paths: list[str]
    entries: int
    complete: bool


@dataclass(frozen=True)
class HdfsSurvey:
    settings: HadoopSettings
    version: str
    safe_mode: bool
    fleet: Fleet
    storage_totals: dict[str, StorageTotals]
    # By address, for the DataNodes that were asked; None for one that did not tell.
    storage_types: dict[str, frozenset[str] | None]
    policies: PolicySearch


def sites_of(config: Config) -> Sites:
    return Sites(config, rack_finder(make_rack_map(config, resolve_nothing)))


def heartbeat_seconds(settings: HadoopSettings) -> float:
    return settings.get_seconds("dfs.heartbeat.interval", 3)


def survey_hdfs(
    hdfs: Hdfs, config: Config, leased: Collection[int] = (), search_seconds: float = 2
) -> HdfsSurvey:
    """`leased` are the ids of the files that the open lease has staged."""
    totals = hdfs.namenode.storage_totals()
    info = hdfs.namenode.info()
    settings = hdfs.namenode.settings()
    fleet = Fleet(info.nodes, sites_of(config), heartbeat_seconds(settings))
    asked = [node for node in fleet.cloud if node.in_service]
    if totals.get("SSD", StorageTotals()).nodes_in_service > len(asked):
        asked = [node for node in fleet.nodes if node.in_service]
    with ThreadPoolExecutor(4 * PARALLEL_CALLS) as pool:
        policies = pool.submit(search_policies, hdfs.files, leased, search_seconds)
        answers = pool.map(hdfs.namenode.storage_types, asked)
        types = {node.address: found for node, found in zip(asked, answers, strict=True)}
    if None in types.values():
        totals = _with_latest_space(totals, hdfs.namenode.storage_totals())
    return HdfsSurvey(
        settings, info.version, info.safe_mode, fleet, totals, types, policies.result()
    )


def _with_latest_space(
    before: dict[str, StorageTotals], after: dict[str, StorageTotals]
) -> dict[str, StorageTotals]:
    """A node that joined between two reads is in the fleet, so its space must be in the totals."""
    first, last = (totals.get("SSD", StorageTotals()) for totals in (before, after))
    space = max(first.capacity_total, last.capacity_total)
    return before | {"SSD": StorageTotals(space, first.nodes_in_service)}


def search_policies(files: WebHdfs, leased: Collection[int], seconds: float) -> PolicySearch:
    """HDFS keeps no list of policies, so look from the top down for as long as allowed."""
    if files.require("/").storage_policy in SSD_POLICIES:
        return PolicySearch(["/"], 1, True)
    deadline = time.monotonic() + seconds
    folders, found, entries, whole_folders, seen_folders = deque([""]), [], 1, 0, 1
    while folders and time.monotonic() < deadline:
        folder = folders.popleft()
        with suppress(RemoteError):
            listing = files.list(folder or "/")
            for entry in islice(listing, _ENTRIES_PER_FOLDER):
                entries += 1
                if entry.storage_policy in SSD_POLICIES and entry.file_id not in leased:
                    found.append(f"{folder}/{entry.name}")
                elif entry.is_folder:
                    folders.append(f"{folder}/{entry.name}")
                    seen_folders += 1
            whole_folders += next(listing, None) is None
    return PolicySearch(found, entries, whole_folders == seen_folders)
