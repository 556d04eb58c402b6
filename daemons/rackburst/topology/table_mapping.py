"""The map as a file for Hadoop's TableMapping, which knows only single hosts."""

from rackburst.topology.hosts import Subnet
from rackburst.topology.rackmap import RackMap

_MOST_ADDRESSES = 2**18


def spelled_out_subnets(rack_map: RackMap) -> list[Subnet]:
    """The IPv4 subnets, narrowest first, whose addresses fit in the file."""
    subnets: list[Subnet] = [net for net in rack_map.own.subnets if net.version == 4]
    chosen, room = [], _MOST_ADDRESSES
    for subnet in sorted(subnets, key=lambda net: net.num_addresses):
        room -= subnet.num_addresses
        if room >= 0:
            chosen.append(subnet)
    return chosen


def render_table_mapping(rack_map: RackMap) -> bytes:
    own, linked = rack_map.own, rack_map.linked
    racks = linked.names | linked.addresses
    for subnet in reversed(spelled_out_subnets(rack_map)):
        racks |= dict.fromkeys(map(str, subnet), own.subnets[subnet])
    racks |= own.names | own.addresses
    lines = (f"{_as_java_writes(key)}\t{rack}\n" for key, rack in racks.items())
    return ("# Written by `rackburst topology build`.\n" + "".join(lines)).encode()


def _as_java_writes(key: str) -> str:
    if not key.startswith(":"):
        return key
    return ":".join(f"{int(key[at : at + 4], 16):x}" for at in range(1, len(key), 4))
