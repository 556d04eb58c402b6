"""The events of an Avro-Json history: one a line, after the schema."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

import msgspec
from msgspec import Struct

from rackburst.hadoop.histories.events import COUNTERS, MAX_EVENT_BYTES, Event, Fields


class _Line(Struct, gc=False):
    type: str
    event: dict[str, Fields]


class _Counter(Struct, gc=False):
    name: str
    value: int


class _Group(Struct, gc=False):
    counts: list[_Counter]


class _Counters(Struct, gc=False):
    groups: list[_Group] = []


_decode_line = msgspec.json.Decoder(_Line).decode
_decode_counters = msgspec.json.Decoder(_Counters | None).decode
_DAMAGE = (msgspec.DecodeError, ValueError, RecursionError)
_SCALAR_FIELD = rb'"(\w{1,20})":("[^"\\]{0,999}"|\d{1,19}|true|false)'


def read_events(stream: IO[bytes], lines_before: int, problems: list[str]) -> Iterator[Event]:
    damaged: list[int] = []
    number = lines_before
    while line := stream.readline(MAX_EVENT_BYTES):
        number += 1
        if line.isspace():
            continue
        try:
            yield _event(line)
        except _DAMAGE:
            damaged.append(number)
            with suppress(*_DAMAGE):
                yield _salvage(line)
            if len(damaged) == 1000:
                problems.append(f"It was not read past line {number}.")
                break
    if damaged:
        more = f", and so are {len(damaged) - 1} more" if damaged[1:] else ""
        problems.insert(0, f"Line {damaged[0]} is damaged{more}.")


def _event(line: bytes) -> Event:
    decoded = _decode_line(line)
    (fields,) = decoded.event.values()
    counts: dict[str, int] = {}
    wanted = fields.counters and decoded.type.endswith("ATTEMPT_FINISHED")
    if wanted and (counters := _decode_counters(fields.counters)):
        counts = {
            counter.name: counter.value
            for group in counters.groups
            for counter in group.counts
            if counter.name in COUNTERS and abs(counter.value) < 2**63
        }
    return decoded.type, fields, counts


def _salvage(line: bytes) -> Event:
    """The plain fields of a whole line whose JSON is broken, as by anonymising it by hand."""
    if not line.rstrip().endswith(b"}}}") or line.count(b'"event":') != 1:
        raise ValueError("not one whole event")
    found = {
        key.decode(): msgspec.json.decode(value) for key, value in re.findall(_SCALAR_FIELD, line)
    }
    fields = msgspec.convert(found, Fields)
    if not isinstance(found.get("type"), str) or not (fields.jobid or fields.taskid):
        raise ValueError("no event is named")
    return found["type"], fields, {}
