"""The events of an Avro-Binary history: bare records, read by the schema that precedes them.

Nine tenths of a history is the names of counters, repeated for every task. A general Avro
library decodes each of them; this reader learns their layout and steps over it.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import IO, Any

import msgspec

from rackburst.hadoop.histories.events import COUNTERS, MAX_EVENT_BYTES, Event, Fields

# Takes the bytes and a position; gives the value and the next position. Bytes that end too
# soon raise IndexError, and impossible ones raise ValueError.
Reader = Callable[[bytes, int], tuple[Any, int]]

_CHUNK_BYTES = 2**20
_VARINT = rb"[\x80-\xff]{0,9}+[\x00-\x7f]"
# Compiling a layout costs as much as reading it a few hundred times.
_LEARN_AFTER = 100
_MAX_LAYOUTS = 16
_MAX_SIGHTINGS = 4096


def _long(data: bytes, at: int) -> tuple[int, int]:
    byte = data[at]
    value, shift = byte & 0x7F, 7
    while byte > 0x7F:
        if shift > 63:
            raise ValueError("a number is too long")
        at += 1
        byte = data[at]
        value |= (byte & 0x7F) << shift
        shift += 7
    return (value >> 1) ^ -(value & 1), at + 1


def _count(data: bytes, at: int) -> tuple[int, int]:
    byte = data[at]
    if not byte & 0x81:
        return byte >> 1, at + 1
    value, at = _long(data, at)
    if not 0 <= value <= MAX_EVENT_BYTES:
        raise ValueError("an impossible length")
    return value, at


def _string(data: bytes, at: int) -> tuple[str, int]:
    length, at = _count(data, at)
    return data[at : at + length].decode("utf-8", "replace"), at + length


def _skip_string(data: bytes, at: int) -> tuple[None, int]:
    length, at = _count(data, at)
    return None, at + length


def _boolean(data: bytes, at: int) -> tuple[bool, int]:
    return data[at] == 1, at + 1


def _null(data: bytes, at: int) -> tuple[None, int]:
    return None, at


def _skip_blocks(*parts: Reader) -> Reader:
    """Step over an array or a map; we use none but the counters."""

    def read(data: bytes, at: int) -> tuple[None, int]:
        while True:
            count, at = _count(data, at)
            if not count:
                return None, at
            for _ in range(count):
                for part in parts:
                    _, at = part(data, at)

    return read


_skip_any_numbers = _skip_blocks(_long)
# Every attempt ends with four arrays of twelve samples.
_match_samples = re.compile(rb"\x18(?:%s){12}+\x00" % _VARINT).match


def _skip_numbers(data: bytes, at: int) -> tuple[None, int]:
    match = _match_samples(data, at)
    return (None, match.end()) if match else _skip_any_numbers(data, at)


def _choose(options: list[Any], data: bytes, at: int) -> tuple[Any, int]:
    index, at = _count(data, at)
    if index >= len(options):
        raise ValueError("no such choice")
    return options[index], at


def _union(branches: list[Reader]) -> Reader:
    def read(data: bytes, at: int) -> tuple[Any, int]:
        branch: Reader
        branch, at = _choose(branches, data, at)
        return branch(data, at)

    return read


def _record(fields: list[tuple[str, Reader]]) -> Reader:
    if not fields:
        raise ValueError("an empty record")

    def read(data: bytes, at: int) -> tuple[dict[str, Any], int]:
        values = {}
        for name, field in fields:
            values[name], at = field(data, at)
        return values, at

    return read


class _CounterReader:
    """Reads a JhCounters record into the few counters that we use."""

    def __init__(self) -> None:
        self._layouts: dict[str, list[re.Pattern[bytes]]] = {}
        self._sightings: Counter[int] = Counter()

    def __call__(self, data: bytes, at: int) -> tuple[dict[str, int], int]:
        found: dict[str, int] = {}
        _, at = _skip_string(data, at)
        while True:
            groups, at = _count(data, at)
            if not groups:
                return found, at
            for _ in range(groups):
                group, at = _string(data, at)
                for layout in self._layouts.get(group, ()):
                    if match := layout.match(data, at):
                        if match.lastindex:
                            for name in match.groupdict():
                                found[name], _ = _long(data, match.start(name))
                        at = match.end()
                        break
                else:
                    at = self._walk(group, data, at, found)

    def _walk(self, group: str, data: bytes, at: int, found: dict[str, int]) -> int:
        # The bytes before each value, and the name of the counter that it belongs to.
        pieces: list[tuple[bytes, str]] = []
        mark = at
        _, at = _skip_string(data, at)
        while True:
            counters, at = _count(data, at)
            if not counters:
                self._learn(group, pieces, data[mark:at])
                return at
            for _ in range(counters):
                name, at = _string(data, at)
                _, at = _skip_string(data, at)
                pieces.append((data[mark:at], name))
                value, at = _long(data, at)
                mark = at
                if name in COUNTERS:
                    found[name] = value

    def _learn(self, group: str, pieces: list[tuple[bytes, str]], tail: bytes) -> None:
        key = hash((group, *pieces, tail))
        if key in self._sightings or len(self._sightings) < _MAX_SIGHTINGS:
            self._sightings[key] += 1
        if self._sightings[key] != _LEARN_AFTER or len({n for _, n in pieces}) < len(pieces):
            return
        pattern = b"".join(
            re.escape(before) + (b"(?P<%s>)" % name.encode() if name in COUNTERS else b"") + _VARINT
            for before, name in pieces
        )
        layouts = self._layouts.setdefault(group, [])
        if len(layouts) < _MAX_LAYOUTS:
            layouts.append(re.compile(pattern + re.escape(tail)))


def _compile(schema: Any, named: dict[str, Reader]) -> Reader:
    match schema:
        case str():
            return named[schema.rpartition(".")[2]]
        case list():
            return _union([_null if each == "null" else _compile(each, named) for each in schema])
        case {"type": "array", "items": "int"}:
            return _skip_numbers
        case {"type": "array", "items": items}:
            return _skip_blocks(_compile(items, named))
        case {"type": "map", "values": values}:
            return _skip_blocks(_skip_string, _compile(values, named))
        case {"type": "enum", "name": name, "symbols": list(symbols)}:
            named[name] = lambda data, at: _choose(symbols, data, at)
        case {"type": "record", "name": "JhCounters" as name}:
            named[name] = _CounterReader()
        case {"type": "record", "name": name, "fields": fields}:
            named[name] = _record([(f["name"], _compile(f["type"], named)) for f in fields])
        case _:
            return _compile(schema["type"], named)
    return named[name]


def read_events(stream: IO[bytes], schema: bytes, problems: list[str]) -> Iterator[Event]:
    primitives: dict[str, Reader] = {
        "int": _long,
        "long": _long,
        "string": _string,
        "boolean": _boolean,
    }
    try:
        read = _compile(msgspec.json.decode(schema), primitives)
    except (msgspec.DecodeError, ValueError, LookupError, TypeError, RecursionError):
        problems.append("The schema on its second line is damaged.")
        return
    data, at, count = b"", 0, 0
    while True:
        try:
            record, end = read(data, at)
            if end > len(data):
                raise IndexError
            counters = record["event"].pop("counters", None) or {}
            event = str(record["type"]), msgspec.convert(record["event"], Fields), dict(counters)
        except IndexError:
            rest = data[at:]
            more = stream.read(max(_CHUNK_BYTES, len(rest))) if len(rest) < MAX_EVENT_BYTES else b""
            if more:
                data, at = rest + more, 0
                continue
            if rest.strip(b"\r\n"):
                problems.append(f"It breaks off in event {count + 1}.")
            return
        except (ValueError, KeyError, TypeError, AttributeError, msgspec.ValidationError):
            problems.append(f"Event {count + 1} is damaged, and nothing after it can be read.")
            return
        at = end
        count += 1
        yield event
