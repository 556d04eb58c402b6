"""Count a block's replicas in the terms that staging and release decide by."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from rackburst.placement.census import Census
from rackburst.placement.fsck import Replica
from rackburst.placement.sites import Fleet


class Block(NamedTuple):
    length: int
    replicas: tuple[Replica, ...]


class FileBlocks(NamedTuple):
    length: int
    open: bool
    blocks: list[Block]


class Copies(NamedTuple):
    """Only replicas that HDFS counts towards the file's replication, but for `leaving`."""

    on_premise: int = 0
    # Of those: on nodes heard from lately, on other volumes than DISK, and in how many racks.
    heard: int = 0
    not_on_disk: int = 0
    racks: int = 0
    cloud: int = 0
    unknown_site: int = 0
    # Cloud replicas that their node has been told to delete.
    leaving: int = 0
    # After a failover HDFS deletes nothing until the holders have listed their blocks again.
    unreported: bool = False

    @property
    def total(self) -> int:
        return self.on_premise + self.cloud + self.unknown_site


def blocks_by_file(census: Census) -> dict[str, FileBlocks]:
    columns = census.files.to_pydict()
    files = [FileBlocks(*row, []) for row in zip(columns["length"], columns["open"], strict=True)]
    replica = census.replicas.__getitem__
    for file, length, replicas in census.block_rows():
        files[file].blocks.append(Block(length, tuple(map(replica, replicas))))
    return dict(zip(columns["path"], files, strict=True))


class CopyCounter:
    def __init__(self, fleet: Fleet, heard_within_seconds: float = inf) -> None:
        self._fleet = fleet
        self._nodes = {node.address: node for node in fleet.nodes}
        self._heard_within_seconds = heard_within_seconds
        self._known: dict[tuple[Replica, ...], Copies] = {}

    def of(self, blocks: Sequence[Block]) -> list[Copies]:
        for block in blocks:
            if block.replicas not in self._known:
                self._known[block.replicas] = self._count(block.replicas)
        return [self._known[block.replicas] for block in blocks]

    def _count(self, replicas: tuple[Replica, ...]) -> Copies:
        fleet = self._fleet
        on_premise = heard = not_on_disk = cloud = unknown_site = leaving = 0
        racks = set()
        for replica in replicas:
            node = self._nodes.get(replica.address)
            if not node or not node.in_service:
                continue
            site = fleet.site_by_address[node.address]
            # A staged replica is still one if its site has been taken out of the configuration.
            in_cloud = site.cloud if site else replica.storage_type == "SSD"
            if not replica.readable:
                leaving += in_cloud and replica.state == "EXCESS" and fleet.answers(node)
            elif in_cloud:
                cloud += 1
            elif not site:
                unknown_site += 1
            else:
                on_premise += 1
                lately = node.last_contact_seconds <= self._heard_within_seconds
                heard += lately and fleet.answers(node)
                not_on_disk += replica.storage_type != "DISK"
                racks.add(node.rack)
        unreported = any(replica.unreported for replica in replicas)
        return Copies(
            on_premise, heard, not_on_disk, len(racks), cloud, unknown_site, leaving, unreported
        )
