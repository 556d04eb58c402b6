"""A site's NodeManagers, and which of them have been lost."""

import time
from collections.abc import Collection, Sequence
from typing import NamedTuple

from rackburst.burst.gate import CloudManager, Gate
from rackburst.burst.rescue import Rescue, Silence, accepts_connections
from rackburst.checks.hdfs_survey import sites_of
from rackburst.config.schema import Config, Site
from rackburst.hadoop.cluster import Cluster


class Sighting(NamedTuple):
    # Those that the ResourceManager lists.
    nodes: list[CloudManager]
    # Ids, listed or not: it drops a lost node, but after a restart it lists no live one either.
    silent: set[str]
    # Those that answered before. A firewall may stand between this host and the others.
    lost: set[str]
    # Hosts that answered before and do not now, and those of them that count as lost.
    failing: set[str]
    lost_hosts: set[str]
    # By id, when a node stopped answering, in seconds since the epoch.
    failing_since: dict[str, float]
    # Of each on-premise node.
    free_mb: Sequence[int] = ()


class CloudWatch:
    def __init__(self, cluster: Cluster, config: Config, site: Site) -> None:
        self.gate = Gate(cluster.resourcemanager, sites_of(config), site.name)
        self.rescue = Rescue(self.gate, cluster.applications)
        self._silence = Silence(self._probe)
        self._ever_listed: dict[str, CloudManager] = {}
        self._answered: set[str] = set()
        # Ids whose machines are gone: before a probe has failed, after, and once unlisted too.
        self._buried: set[str] = set()
        self._dead: set[str] = set()
        self._ended: set[str] = set()

    def bury(self, hosts: Collection[str]) -> None:
        """Their machines are gone, so no silence need be waited out."""
        self._buried |= {id for id, node in self._ever_listed.items() if node.host in hosts}

    def look(self) -> Sighting:
        nodes, free_mb = self.gate.look()
        listed = {node.id: node for node in nodes}
        self._ever_listed |= listed
        self._ended -= listed.keys()
        probed = [node for id, node in self._ever_listed.items() if id not in self._ended]
        silent = {node.id for node in self._silence.silent(probed)}
        failing = self._silence.failing_seconds()
        answering = {n.host for n in probed if n.id in self._answered and n.id not in failing}
        # Where a host answers under a new id, the old one will not come back.
        succeeded = {node.id for node in probed if node.host in answering}
        self._dead = failing.keys() & (self._dead | self._buried | succeeded)
        self._buried -= self._dead
        self._ended |= self._dead - listed.keys()
        gone = self._dead | self._ended
        lost = (silent & self._answered) | gone
        return Sighting(
            nodes,
            silent | gone,
            lost,
            failing={node.host for node in probed if node.id in self._answered} - answering,
            lost_hosts={self._ever_listed[id].host for id in lost} - answering,
            failing_since={id: time.time() - seconds for id, seconds in failing.items()},
            free_mb=free_mb,
        )

    def _probe(self, node_id: str) -> bool:
        if answers := accepts_connections(node_id):
            self._answered.add(node_id)
        return answers
