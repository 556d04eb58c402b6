"""Lay a rack map out as one executable file: a launcher, the look-up code, then the table."""

import os
import shlex
import sys
from collections.abc import Callable, Iterator

from rackburst.topology.plugins import LOOKUP_SOURCE, READER_SOURCE, lookup
from rackburst.topology.rackmap import Entries, RackMap

_KEYS_PER_BUCKET = 24
_SYSTEM_PYTHONS = ("/usr/bin/python3", "/usr/libexec/platform-python", "/usr/local/bin/python3")

# No single #! line finds Python on every host, and PATH may be empty or lead to a slow wrapper.
# The shell stops reading at `exec`, so the table can follow and one rename replaces everything.
_LAUNCHER = """#!/bin/sh
# Written by `rackburst topology build`. Change rackburst.toml and build again; do not edit.
for python in {pythons} python3; do [ -x "$python" ] && break; done
exec "$python" -IS -c {code} "$0" "$@"
"""


def render_script(rack_map: RackMap) -> bytes:
    pythons = dict.fromkeys([*_SYSTEM_PYTHONS, os.path.realpath(sys.executable)])
    code = shlex.quote(LOOKUP_SOURCE.read_text())
    launcher = _LAUNCHER.format(pythons=shlex.join(pythons), code=code).encode()
    return launcher + _render_table(rack_map, start=len(launcher))


def rack_finder(rack_map: RackMap) -> Callable[[str], str]:
    """Answer as the built script would, without starting it."""
    data = _render_table(rack_map, start=0)
    find: Callable[[str], str] = lookup.Table(lambda n, at: data[at : at + n], len(data)).rack
    return find


def _render_table(rack_map: RackMap, start: int) -> bytes:
    own, linked = rack_map.own, rack_map.linked
    rows = dict(_rows(own)) | {"+" + key: rack for key, rack in _rows(linked)}
    if rack_map.linked_checksums:
        rows["/reader"] = READER_SOURCE.read_bytes().hex()
    buckets = [bytearray() for _ in range(len(rows) // _KEYS_PER_BUCKET | 1)]
    for key, value in rows.items():
        buckets[lookup.bucket_of(key.encode(), len(buckets))] += f"\n{key}\t{value}".encode()
    offsets = [start]
    for bucket in buckets:
        offsets.append(offsets[-1] + len(bucket))
    subnets = [*own.subnets, *linked.subnets]
    lengths = {
        width: sorted({net.prefixlen for net in subnets if net.max_prefixlen == width})[::-1]
        for width in (32, 128)
    }
    has_names = bool(own.names or own.patterns or rack_map.linked_checksums)
    patterns = own.ranked_patterns()
    index = (rack_map.unknown_rack, lengths, patterns, has_names, rack_map.linked_checksums)
    ending = f"\n{index!a}\n{''.join(map(_number, offsets))}".encode()
    trailer: bytes = lookup.TRAILER + f"{_number(offsets[-1] + 1)}\n".encode()
    return b"".join(buckets) + ending + trailer


def _number(value: int) -> str:
    return str(value).zfill(lookup.DIGITS)


def _rows(entries: Entries) -> Iterator[tuple[str, str]]:
    yield from entries.addresses.items()
    yield from entries.names.items()
    for net, rack in entries.subnets.items():
        yield lookup.subnet_key(net.max_prefixlen, net.prefixlen, int(net.network_address)), rack
    racks_by_short_name: dict[str, set[str]] = {}
    for name, rack in entries.names.items():
        if "." in name:
            racks_by_short_name.setdefault(name.partition(".")[0], set()).add(rack)
    for short, racks in racks_by_short_name.items():
        if len(racks) == 1:
            yield short + ".", racks.pop()
