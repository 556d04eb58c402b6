"""The racks that `init` proposes for a running cluster."""

import socket
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import Literal

from rackburst.checks.racks import shared_levels
from rackburst.checks.script import SCRIPT_KEY, TABLE_KEY, uses_script
from rackburst.checks.survey import Daemon, Worker
from rackburst.config.render import cloud_rack_beside
from rackburst.config.schema import UNMAPPED
from rackburst.errors import RackburstError
from rackburst.hadoop.settings import HadoopSettings
from rackburst.topology.hosts import Host, parse_entry
from rackburst.topology.importer import import_racks
from rackburst.topology.resolve import Resolver

Change = Literal["kept", "prefixed", "split"]

_SITE = "/onprem"
_NO_LABEL = ("/default-rack", "/default")
_VENDOR_MAPS = ("topology.map", "topology_mappings.data")


@dataclass(frozen=True)
class Proposal:
    racks: dict[str, list[str]]
    cloud_rack: str
    change: Change
    linked_maps: list[str]


def propose(
    daemons: list[Daemon],
    in_cloud: Callable[[Worker], bool],
    other_hosts: Sequence[str],
    resolver: Resolver,
    *,
    keep_racks: bool = False,
    vendor_maps: Iterable[Path] = (),
) -> Proposal:
    """`other_hosts` are addresses that need a rack only so that their reads stay on-premise."""
    everyone = [worker for daemon in daemons for worker in daemon.workers]
    workers = [worker for worker in everyone if not in_cloud(worker)]
    datanodes = (worker for one in daemons if one.kind == "NameNode" for worker in one.workers)
    stores = _racks_by_host(worker for worker in datanodes if not in_cloud(worker))
    if not stores:
        raise RackburstError(
            "No on-premise DataNode with a known rack is live.",
            "Start the DataNodes, and check that --cloud-subnet does not cover them. Before "
            "Hadoop 3.3.1, run `rackburst topology import` on `hdfs dfsadmin -printTopology`.",
        )
    racks = _with_compute_hosts(stores, _racks_by_host(workers))
    change: Change = "kept"
    if not keep_racks:
        change, racks = _relabel(racks, list(stores))

    linked_maps, linked = _find_vendor_map(racks, vendor_maps if change == "kept" else ())
    listed: dict[str, list[str]] = {
        rack: [] for rack in sorted({*racks.values(), *linked.values()})
    }
    names = _safe_names(workers, racks, resolver)
    for host in sorted(racks.keys() - linked.keys(), key=_address_order):
        listed[racks[host]] += dict.fromkeys([host, names.get(host, host)])
    for host in dict.fromkeys(other_hosts):
        if host not in racks and host not in linked and not in_cloud(Worker(host, host, None)):
            listed[min(listed)].append(host)
    live_cloud = [worker.rack or "" for worker in everyone if in_cloud(worker)]
    cloud_rack = _cloud_rack(list(listed), live_cloud if change == "kept" else [])
    return Proposal(listed, cloud_rack, change, linked_maps)


def _racks_by_host(workers: Iterable[Worker]) -> dict[str, str]:
    return {
        worker.names[0]: worker.rack
        for worker in workers
        if worker.rack and not worker.rack.startswith(UNMAPPED)
    }


def _with_compute_hosts(stores: dict[str, str], workers: dict[str, str]) -> dict[str, str]:
    """A ResourceManager that lacks the NameNode's script has labels that mean nothing."""
    first = min(stores.values())
    return {
        host: rack if rack.count("/") == first.count("/") and rack not in _NO_LABEL else first
        for host, rack in workers.items()
    } | stores


def _relabel(racks: dict[str, str], stores: list[str]) -> tuple[Change, dict[str, str]]:
    change: Change = "kept"
    if len(stores) > 1 and len(labels := {racks[host] for host in stores}) == 1:
        change, whole = "split", labels.pop()
        halves = ("/a", "/b") if whole in _NO_LABEL else (f"{whole}-a", f"{whole}-b")
        racks = {host: halves[0] if rack == whole else rack for host, rack in racks.items()}
        # Neighbouring addresses tend to share a switch.
        ordered = sorted(stores, key=_address_order)
        racks |= dict.fromkeys(ordered[(len(ordered) + 1) // 2 :], halves[1])
    if len(labels := set(racks.values())) > 1 and not shared_levels(labels):
        prefixed = {host: _SITE + rack for host, rack in racks.items()}
        return ("prefixed" if change == "kept" else change), prefixed
    return change, racks


def _address_order(host: str) -> tuple[int, str]:
    try:
        return int(ip_address(host)), host
    except ValueError:
        return -1, host


def _safe_names(workers: list[Worker], racks: dict[str, str], resolver: Resolver) -> dict[str, str]:
    """Each address's host name, unless listing that could put a host in two racks."""
    names = {worker.names[0]: worker.host.lower() for worker in workers if _is_name(worker.host)}
    uses = Counter(name.partition(".")[0] for name in names.values())
    resolved = resolver(set(names.values()))
    return {
        host: name
        for host, name in names.items()
        if uses[name.partition(".")[0]] == 1
        and all(racks.get(other) == racks.get(host) for other in resolved.get(name, ()))
    }


def _is_name(text: str) -> bool:
    with suppress(RackburstError):
        entry = parse_entry(text, "")
        return isinstance(entry, Host) and not entry.is_address
    return False


def _cloud_rack(own: list[str], live: list[str]) -> str:
    """The label that the cloud nodes have already, if it is one of their own."""
    for rack in live:
        alike = rack.count("/") == own[0].count("/")
        if alike and rack not in own and not rack.startswith((UNMAPPED, "/default")):
            return rack
    return cloud_rack_beside(own)


def _find_vendor_map(
    racks: dict[str, str], paths: Iterable[Path]
) -> tuple[list[str], dict[str, str]]:
    """The first map that has every worker where Hadoop has it, and that map's racks by host."""
    for path in paths:
        with suppress(RackburstError):
            found = {host: rack for rack, hosts in import_racks(path).items() for host in hosts}
            if racks.items() <= found.items():
                return [str(path)], found
    return [], {}


def vendor_maps_in_use(settings: HadoopSettings) -> list[Path]:
    if not uses_script(settings):
        return [Path(table)] if (table := settings.get_trimmed(TABLE_KEY)) else []
    script = settings.get_trimmed(SCRIPT_KEY)
    return [Path(script).absolute().parent / name for name in _VENDOR_MAPS] if script else []


def masters_and_this_host(daemons: list[Daemon], resolver: Resolver) -> list[str]:
    masters = [one for found in resolver({d.host for d in daemons}).values() for one in found]
    own = []
    for address in sorted(masters)[:1]:
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        # Connecting a datagram socket sends nothing; it only picks our end of the route.
        with suppress(OSError), socket.socket(family, socket.SOCK_DGRAM) as probe:
            probe.connect((address, 9))
            own.append(probe.getsockname()[0])
    return [*sorted(masters), *own]
