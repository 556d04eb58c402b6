"""Turn the sites' host lists into one checked map."""

import zlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from rackburst.config.schema import UNMAPPED, Config
from rackburst.errors import RackburstError
from rackburst.topology.hosts import Host, Pattern, Subnet, parse_entry
from rackburst.topology.plugins import lookup, reader
from rackburst.topology.resolve import Resolver

LARGEST_MAP_BYTES = 64 * 2**20


@dataclass
class Entries:
    """The racks of the hosts that one source lists."""

    addresses: dict[str, str] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    subnets: dict[Subnet, str] = field(default_factory=dict)
    patterns: dict[Pattern, str] = field(default_factory=dict)

    @property
    def racks(self) -> set[str]:
        kinds = (self.addresses, self.names, self.subnets, self.patterns)
        return {rack for kind in kinds for rack in kind.values()}

    def ranked_patterns(self) -> list[tuple[list[str], str]]:
        """The pattern that spells out most comes first."""
        ranked = [(pattern.steps, rack) for pattern, rack in self.patterns.items()]
        return sorted(ranked, key=lambda pair: -sum(1 / len(s) for s in pair[0] if s.strip("*")))


@dataclass(frozen=True)
class RackMap:
    own: Entries
    linked: Entries
    linked_checksums: list[tuple[str, int]]
    unknown_rack: str
    unresolved_names: list[str]


def read_vendor_map(path: Path) -> tuple[list[tuple[str, str]], int]:
    """Return the (host, rack) pairs in a map of any known format, and its checksum."""
    fix = (
        "Give Ambari's topology_mappings.data, Cloudera's topology.map, two columns "
        "(host and rack) or the output of `hdfs dfsadmin -printTopology`, saved as UTF-8."
    )
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_MAP_BYTES + 1)
        if len(data) > LARGEST_MAP_BYTES:
            raise ValueError("it is larger than 64 MiB")
        return reader.read_map(data), zlib.crc32(data)
    except OSError as error:
        raise RackburstError(f"Cannot read the rack map {path}: {error.strerror}.", fix) from error
    except ValueError as error:
        raise RackburstError(f"Cannot read the rack map {path}: {error}.", fix) from error


def collect(pairs: Iterable[tuple[str, str]]) -> Entries:
    entries = Entries()
    for text, rack in pairs:
        entry = parse_entry(text, rack)
        if isinstance(entry, Host):
            hosts = entries.addresses if entry.is_address else entries.names
            earlier = hosts.setdefault(entry.key, rack)
        elif isinstance(entry, Pattern):
            earlier = entries.patterns.setdefault(entry, rack)
        else:
            earlier = entries.subnets.setdefault(entry, rack)
        _require_one_rack(text, earlier, rack)
    for name, rack in entries.names.items():
        short = name.partition(".")[0]
        _require_one_rack(f"{name}, also listed as {short},", entries.names.get(short, rack), rack)
    return entries


def common_depth(racks: Iterable[str]) -> int:
    examples = {rack.count("/"): rack for rack in racks}
    if len(examples) > 1:
        first, second, *_ = examples.values()
        raise RackburstError(
            f"The racks {first} and {second} have different depths; "
            "the NameNode would refuse the DataNodes of one of them.",
            "Give every rack the same number of levels, as in /site/rack.",
        )
    return next(iter(examples), 1)


def make_rack_map(config: Config, resolver: Resolver, workers: Collection[str] = ()) -> RackMap:
    """`workers` are names of the cluster's hosts, by which patterns come to cover addresses."""
    own = collect((host, rack) for rack, hosts in config.racks.items() for host in hosts)
    maps = {path: read_vendor_map(Path(path)) for path in config.topology.linked_maps}
    linked_pairs = [pair for pairs, _ in maps.values() for pair in pairs]
    linked = collect(linked_pairs)
    depth = common_depth([*config.racks, *(rack for _, rack in linked_pairs)])
    patterns = own.ranked_patterns()
    matched = {
        name: rack
        for name in (lookup.canonical(worker)[0] for worker in workers)
        for steps, rack in reversed(patterns)
        if lookup.matches(steps, name) or lookup.matches(steps, name.partition(".")[0])
    }
    resolved = resolver({*own.names, *linked.names, *matched})
    for entries in (own, linked):
        for name, rack in entries.names.items():
            for address in resolved.get(name, ()):
                earlier = entries.addresses.setdefault(lookup.canonical(address)[0], rack)
                _require_one_rack(f"{name}, whose address is {address},", earlier, rack)
    for name, rack in matched.items():
        for address in resolved.get(name, ()):
            own.addresses.setdefault(lookup.canonical(address)[0], rack)
    return RackMap(
        own,
        linked,
        linked_checksums=[(path, checksum) for path, (_, checksum) in maps.items()],
        unknown_rack=UNMAPPED * depth,
        unresolved_names=[name for name in own.names if name not in resolved],
    )


def _require_one_rack(host: str, earlier: str, rack: str) -> None:
    if earlier != rack:
        raise RackburstError(
            f"{host} is in two racks: {earlier} and {rack}.", "List it under one rack only."
        )
