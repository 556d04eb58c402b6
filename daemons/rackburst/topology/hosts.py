"""What a rack can list: addresses, subnets, names and name patterns."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from ipaddress import IPv4Network, IPv6Network, ip_network

from rackburst.errors import RackburstError
from rackburst.topology.plugins import lookup

Subnet = IPv4Network | IPv6Network

_ALPHABET = "abcdefghijklmnopqrstuvwxyz0123456789_-."
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]*(\.[a-z0-9_-]+)*")
_STEP = re.compile(r"\*+|\[!?[a-z0-9_-]+\]|[a-z0-9_.?-]")
_LIKE_ADDRESS = re.compile(r"[\d*?\[\]-]*\d[\d*?\[\]-]*(\.[\d*?\[\]-]+)+")
_LONGEST_NAME = 253


@dataclass(frozen=True, slots=True)
class Host:
    """One address or name, under the key that the script gives it."""

    key: str
    is_address: bool


@dataclass(frozen=True, slots=True)
class Pattern:
    text: str

    @property
    def steps(self) -> list[str]:
        return [_allowed(step) for step in _STEP.findall(self.text)]


@cache
def _allowed(step: str) -> str:
    return "*" if "*" in step else "".join(c for c in _ALPHABET if fnmatchcase(c, step))


def parse_entry(text: str, rack: str) -> Host | Subnet | Pattern:
    def refuse(cause: str, fix: str) -> RackburstError:
        return RackburstError(f"{text[:_LONGEST_NAME]!r} in rack {rack} {cause}.", fix)

    entry = text.strip().lower()
    if "/" in entry:
        try:
            subnet = ip_network(entry, strict=False)
        except ValueError:
            raise refuse("is not a subnet", "Write it as 10.8.0.0/16 or fd00:8::/64.") from None
        if lookup.canonical(entry.partition("/")[0])[2] != int(subnet.network_address):
            raise refuse("could mean one host or its subnet", f"Write {subnet}, or drop the /.")
        if subnet.num_addresses > 1:
            return subnet
        entry = str(subnet.network_address)
    key, width, _ = lookup.canonical(entry)
    if width == 32 and re.search(r"(^|\.)0\d", entry):
        raise refuse("has leading zeros, which some programs read as octal", "Leave them out.")
    if width:
        return Host(key, is_address=True)
    if _LIKE_ADDRESS.fullmatch(entry) or _LIKE_ADDRESS.fullmatch(key):
        raise refuse("is not an address", "Correct it, or write a range as a subnet: 10.8.0.0/16.")
    if len(entry) <= _LONGEST_NAME:
        if _NAME.fullmatch(key) and re.fullmatch(r"[^:\[]+(:\d+)?", entry):
            return Host(key, is_address=False)
        if re.search(r"\[[^\]]*\d\d-", entry):
            raise refuse("has a range of numbers", "Give each digit its own range: w[0-3][0-9].")
        if re.search(r"[*?\[]", entry) and "".join(_STEP.findall(entry)) == entry:
            return Pattern(entry.rstrip("."))
    raise refuse(
        "is not an address, a subnet, a host name or a pattern",
        'Give each its own quotes: ["10.0.1.7", "10.0.2.0/24", "nn1.corp", "w*.corp"].',
    )
