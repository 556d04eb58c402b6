"""The configuration that `init` arrives at for a running cluster."""

import tomllib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from rackburst.checks.proposal import Proposal, masters_and_this_host, propose, vendor_maps_in_use
from rackburst.checks.racks import is_cloud, mapped_rack, sites_as_built
from rackburst.checks.split_cost import SplitCost, split_cost
from rackburst.checks.survey import Daemon, Worker, answering
from rackburst.config.render import render_config
from rackburst.config.schema import Config, Site
from rackburst.config.validate import validate
from rackburst.hadoop.cluster import Cluster
from rackburst.placement.sites import Sites
from rackburst.topology.resolve import resolve_names

_ONLY_SSD = frozenset({"SSD"})


@dataclass(frozen=True)
class Fitting:
    sites: Sites
    # None where the operator's own file needs no change.
    proposal: Proposal | None = None
    text: str = ""


def fit_new(
    cluster: Cluster, daemons: list[Daemon], login: Config, cloud: Sequence[str], keep_racks: bool
) -> Fitting:
    """`login` holds the Kerberos and TLS settings, and `cloud` the rented hosts or subnets."""
    rented = sites_as_built(Config([Site("cloud", {"/cloud": list(cloud)})]))
    proposal = propose(
        daemons,
        lambda worker: mapped_rack(rented, worker) is not None,
        masters_and_this_host(daemons, resolve_names),
        resolve_names,
        keep_racks=keep_racks,
        vendor_maps=vendor_maps_in_use(cluster.settings),
    )
    return _written_out(proposal, login, cloud)


def fit_existing(daemons: list[Daemon], config: Config, keep_racks: bool) -> Fitting:
    sites = sites_as_built(config)
    if keep_racks or len(config.on_premise_sites) > 1 or len(config.cloud_sites) > 1:
        return Fitting(sites)

    def as_mapped(worker: Worker) -> Worker:
        known = worker.rack if config.site_of_rack(worker.rack or "") else None
        return replace(worker, rack=mapped_rack(sites, worker) or known)

    mapped = [replace(one, workers=list(map(as_mapped, one.workers))) for one in daemons]
    own = config.on_premise_sites[0].racks
    if not any(w.rack in own for one in answering(mapped, "NameNode") for w in one.workers):
        return Fitting(sites)
    others = masters_and_this_host(daemons, resolve_names)
    proposal = propose(mapped, lambda worker: is_cloud(config, worker.rack), others, resolve_names)
    if proposal.change == "kept":
        return Fitting(sites)
    cloud = [host for site in config.cloud_sites for hosts in site.racks.values() for host in hosts]
    return _written_out(proposal, config, cloud)


def _written_out(proposal: Proposal, login: Config, cloud: Sequence[str]) -> Fitting:
    text = render_config(
        proposal.racks,
        linked_maps=proposal.linked_maps,
        cloud_hosts=cloud,
        cloud_rack=proposal.cloud_rack,
        kerberos=login.kerberos,
        tls=login.tls,
    )
    return Fitting(sites_as_built(validate(tomllib.loads(text))), proposal, text)


def tagged_as_cloud(cluster: Cluster) -> list[str]:
    """The addresses of DataNodes with only [SSD] volumes, if others have none."""
    namenode = cluster.hdfs().namenode
    totals = namenode.storage_totals()
    if not all(kind in totals and totals[kind].nodes_in_service for kind in ("SSD", "DISK")):
        return []
    nodes = namenode.info().nodes
    with ThreadPoolExecutor(32) as pool:
        types = pool.map(namenode.storage_types, nodes)
        return sorted({node.ip for node, own in zip(nodes, types, strict=True) if own == _ONLY_SSD})


def cost_of_racks(cluster: Cluster, daemons: list[Daemon], sites: Sites) -> dict[str, SplitCost]:
    """For each name service whose one on-premise rack the map would split."""
    costs = {}
    for daemon in answering(daemons, "NameNode"):
        new = {one.names[0]: mapped_rack(sites, one) or one.rack or "" for one in daemon.workers}
        racks = {host: rack for host, rack in new.items() if not is_cloud(sites.config, rack)}
        present = {one.rack for one in daemon.workers if one.names[0] in racks}
        service = daemon.name_service or ""
        if len(present) == 1 < len(set(racks.values())) and service not in costs:
            costs[service] = split_cost(cluster.hdfs(service), racks)
    return costs
