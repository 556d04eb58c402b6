"""The gate: how many task slots a cloud NodeManager offers. It needs no guard."""

from typing import NamedTuple

from rackburst.hadoop.resourcemanager import Capacity, ResourceManager
from rackburst.hadoop.transport import NotFound
from rackburst.placement.sites import Sites

CLOSED = Capacity(0, 0)
# The states in which a node may hold containers, and its capacity can be changed.
_SCHEDULED = "RUNNING,DECOMMISSIONING"


class CloudManager(NamedTuple):
    id: str
    host: str
    capacity: Capacity
    containers: int


def slots_of(full: Capacity, slots: int, slot_mb: int) -> Capacity:
    """The part of a node that holds so many containers of that size, and no more."""
    if slots <= 0:
        return CLOSED
    if slots >= full.memory_mb // slot_mb:
        return full
    return Capacity(slots * slot_mb, full.cores)


class Gate:
    """A node that registers again may be back at full capacity, so set it on every pass."""

    def __init__(self, manager: ResourceManager, sites: Sites, site: str) -> None:
        self._manager, self._sites, self._site = manager, sites, site

    def nodes(self) -> list[CloudManager]:
        """The site's NodeManagers. One that was restarted has a new id, and its old one lingers."""
        return self.look()[0]

    def look(self) -> tuple[list[CloudManager], list[int]]:
        """Those, and the free memory of each on-premise node that takes work."""
        ours, free_mb = [], []
        for node in self._manager.nodes(_SCHEDULED):
            site = self._sites.of(node.rack, node.host)
            if site and site.cloud and site.name == self._site:
                ours.append(CloudManager(node.id, node.host, node.capacity, node.containers))
            elif site and not site.cloud and node.state == "RUNNING":
                free_mb.append(max(0, node.available_memory_mb))
        return ours, free_mb

    def set(self, node: CloudManager, capacity: Capacity) -> None:
        """Running containers go on. Does nothing if the node has that capacity, or has left."""
        if node.capacity != capacity:
            self._resize(node, capacity, evict=False)

    def evict(self, node: CloudManager) -> None:
        """Close the node, and have the ResourceManager count its containers as ended."""
        if node.containers and node.capacity == CLOSED:
            # The scheduler ignores a call that changes nothing. No container fits in 1 MB.
            self._resize(node, Capacity(1, 0), evict=False)
        if node.containers or node.capacity != CLOSED:
            self._resize(node, CLOSED, evict=True)

    def _resize(self, node: CloudManager, capacity: Capacity, evict: bool) -> None:
        try:
            self._manager.resize(node.id, capacity, evict)
        except NotFound:
            return
