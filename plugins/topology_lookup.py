"""Print the rack of each host, from the table at the end of the file named first.

Hadoop waits for this under its write lock, so it imports only what is built into the
interpreter and reads only the buckets that it needs. It must run on Python 3.6.
"""

import posix
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Get = Callable[[str], str | None]

TRAILER = b"rackburst-topology 1 "
DIGITS = 10


def bucket_of(key: bytes, buckets: int) -> int:
    return int.from_bytes(key, "big") % 2147483629 % buckets


def subnet_key(width: int, length: int, number: int) -> str:
    return f"{width}/{length}/{number >> width - length:x}"


def canonical(argument: str) -> "tuple[str, int, int]":
    """Return a host's key and, if it is an address, its width in bits and its number."""
    host = argument.strip().lower()
    colons = host.count(":")
    if host[:1] == "[":
        host = host[1:].partition("]")[0]
    elif colons == 1 or (colons == 8 and "::" not in host):
        host = host.rpartition(":")[0]
    try:
        if ":" not in host:
            host = host.rstrip(".")
            if not host[-1:].isdigit() or host.count(".") != 3:
                return host, 0, 0
            packed = bytes(map(int, host.split(".")))
        else:
            from _socket import AF_INET6, inet_pton

            packed = inet_pton(AF_INET6, host.partition("%")[0])
            if packed[:12] != bytes(10) + b"\xff\xff":
                return ":" + packed.hex(), 128, int.from_bytes(packed, "big")
            packed = packed[12:]
    except (ValueError, OSError):
        return host, 0, 0
    return ".".join(map(str, packed)), 32, int.from_bytes(packed, "big")


def matches(steps: "list[str]", name: str) -> bool:
    """Each step is `*`, or the characters allowed at one place."""
    step = place = resume = 0
    star = -1
    while place < len(name):
        if step < len(steps) and steps[step] == "*":
            star, step, resume = step, step + 1, place
        elif step < len(steps) and name[place] in steps[step]:
            step, place = step + 1, place + 1
        elif star < 0:
            return False
        else:
            resume += 1
            step, place = star + 1, resume
    return steps[step:] in ([], ["*"])


class Table:
    def __init__(self, read: "Callable[[int, int], bytes]", size: int) -> None:
        self.read = read
        end = size - len(TRAILER) - DIGITS - 1
        trailer = read(size - end, end)
        if not trailer.startswith(TRAILER):
            sys.exit("rackburst-topology is damaged: build it again")
        start = int(trailer[len(TRAILER) :])
        index, self.offsets = read(end - start, start).split(b"\n")
        self.unknown, self.lengths, self.patterns, self.has_names, self.linked = eval(index)
        self.buckets = len(self.offsets) // DIGITS - 1
        self.local_names: dict[str, list[str]] | None = None
        self.changed: dict[str, str] | None = None

    def get(self, key: str) -> "str | None":
        wanted = key.encode("ascii", "replace")
        at = bucket_of(wanted, self.buckets) * DIGITS
        start = int(self.offsets[at : at + DIGITS])
        bucket = self.read(int(self.offsets[at + DIGITS : at + 2 * DIGITS]) - start, start)
        return bucket.partition(b"\n" + wanted + b"\t")[2].partition(b"\n")[0].decode() or None

    def get_linked(self, key: str) -> "str | None":
        if self.changed is None:
            self.changed = self.reread_links()
        return self.changed.get(key) or self.get("+" + key)

    def reread_links(self) -> "dict[str, str]":
        """Parse the linked maps that differ from the copy in the table."""
        from zlib import crc32

        found = {}
        for path, checksum in self.linked:
            try:
                with open(path, "rb") as file:
                    data = file.read()
                if crc32(data) != checksum:
                    reader: dict[str, Any] = {}
                    exec(bytes.fromhex(self.get("/reader") or ""), reader)
                    for host, rack in reader["read_map"](data):
                        if rack.count("/") == self.unknown.count("/"):
                            found[canonical(host)[0]] = rack
            except (OSError, ValueError) as error:
                print("rackburst-topology: using the built copy of", path, error, file=sys.stderr)
        return found

    def names_of(self, address: str) -> "list[str]":
        if self.local_names is None:
            self.local_names = {}
            if self.has_names and posix.access("/etc/hosts", posix.R_OK):
                with open("/etc/hosts", "rb") as file:
                    for line in file:
                        words = line.partition(b"#")[0].decode("latin-1").lower().split()
                        if words:
                            self.local_names.setdefault(canonical(words[0])[0], words[1:])
        return self.local_names.get(address, [])

    def by_name(self, name: str, get: "Get", patterns: "list[Any]") -> "str | None":
        rack = get(name)
        if rack:
            return rack
        short = name.partition(".")[0]
        for steps, matched in patterns:
            if matches(steps, name) or matches(steps, short):
                return str(matched)
        # `short.` stands for the only full name that begins so.
        return get(short + "." if short == name else short)

    def find(self, argument: str, get: "Get", patterns: "list[Any]") -> "str | None":
        key, width, number = canonical(argument)
        if not width:
            return self.by_name(key, get, patterns) if key[:1].isalnum() else None
        rack = get(key)
        for length in self.lengths[width]:
            rack = rack or get(subnet_key(width, length, number))
        # The first name is the full one; an alias after it must not widen the match.
        for name in () if rack else self.names_of(key)[:1]:
            rack = self.by_name(name, get, patterns)
        for name in () if rack else self.names_of(key)[1:]:
            rack = rack or get(name)
        return rack

    def rack(self, argument: str) -> str:
        rack = self.find(argument, self.get, self.patterns)
        if not rack and self.linked:
            rack = self.find(argument, self.get_linked, [])
        return rack or self.unknown


def main() -> None:
    file = posix.open(sys.argv[1], posix.O_RDONLY)
    table = Table(lambda count, at: posix.pread(file, count, at), posix.fstat(file).st_size)
    sys.stdout.buffer.write("".join([table.rack(host) + "\n" for host in sys.argv[2:]]).encode())
    sys.stdout.buffer.flush()
    # Tearing the interpreter down takes longer than the look-ups.
    posix._exit(0)


if __name__ == "__main__":
    main()
