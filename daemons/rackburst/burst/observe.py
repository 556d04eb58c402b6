"""Look at the leased files, wherever they have been moved. Changes nothing."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from rackburst.burst.records import Entry
from rackburst.checks.hdfs_survey import heartbeat_seconds, sites_of
from rackburst.config.schema import Config
from rackburst.hadoop.cluster import Cluster, Hdfs
from rackburst.hadoop.transport import RemoteError
from rackburst.hadoop.webhdfs import PARALLEL_CALLS, FileStatus, inode_path
from rackburst.placement.census import take_census
from rackburst.placement.copies import Block, blocks_by_file
from rackburst.placement.sites import Fleet


class Seen(NamedTuple):
    entry: Entry
    status: FileStatus
    blocks: list[Block]


@dataclass
class Observation:
    # By name service, in the order asked for.
    seen: dict[str, list[Seen]] = field(default_factory=lambda: defaultdict(list))
    deleted: list[Entry] = field(default_factory=list)
    refused: dict[Entry, RemoteError] = field(default_factory=dict)


class Observer:
    def __init__(self, cluster: Cluster, config: Config) -> None:
        self._cluster = cluster
        self._sites = sites_of(config)
        self._deleted: set[Entry] = set()

    def fleet(self, name_service: str = "") -> Fleet:
        nodes = self._cluster.hdfs(name_service).namenode.info().nodes
        return Fleet(nodes, self._sites, heartbeat_seconds(self._cluster.settings))

    def observe(self, entries: Iterable[Entry]) -> Observation:
        observation = Observation()
        datasets = defaultdict(list)
        for entry in entries:
            if entry in self._deleted:
                observation.deleted.append(entry)
            else:
                datasets[entry.name_service, entry.dataset_id].append(entry)
        for (name_service, _), members in datasets.items():
            self._observe_dataset(self._cluster.hdfs(name_service), members, observation)
        self._deleted.update(observation.deleted)
        return observation

    def _observe_dataset(self, hdfs: Hdfs, entries: list[Entry], into: Observation) -> None:
        found: dict[int, Seen | RemoteError | None] = {}
        if len(entries) > 1:
            with suppress(RemoteError):
                found.update(_in_one_sweep(hdfs, entries))
        strays = [entry for entry in entries if entry.file_id not in found]
        with ThreadPoolExecutor(PARALLEL_CALLS) as pool:
            looks = pool.map(lambda entry: _on_its_own(hdfs, entry), strays)
            found.update(zip((entry.file_id for entry in strays), looks, strict=True))
        for entry in entries:
            look = found[entry.file_id]
            if look is None:
                into.deleted.append(entry)
            elif isinstance(look, RemoteError):
                into.refused[entry] = look
            else:
                into.seen[entry.name_service].append(look)


def _in_one_sweep(hdfs: Hdfs, entries: Sequence[Entry]) -> dict[int, Seen]:
    root = inode_path(entries[0].dataset_id)
    wanted = {entry.file_id: entry for entry in entries}
    listed = [(path, status) for path, status in hdfs.files.walk(root) if status.file_id in wanted]
    census = blocks_by_file(take_census(hdfs, root, storage_types=True))
    return {
        status.file_id: Seen(wanted[status.file_id], status, census[path].blocks)
        for path, status in listed
        if path in census and census[path].length == status.length
    }


def _on_its_own(hdfs: Hdfs, entry: Entry) -> Seen | RemoteError | None:
    path = inode_path(entry.file_id)
    try:
        status = hdfs.files.status(path)
        # The id of a file that lives on only in a snapshot leads to whatever has its old name.
        if not status or status.file_id != entry.file_id:
            return None
        census = blocks_by_file(take_census(hdfs, path, storage_types=True))
    except RemoteError as error:
        # Even a "not found" is left for the next look to confirm: a deletion is never revisited.
        return error
    return Seen(entry, status, census[""].blocks if census else [])
