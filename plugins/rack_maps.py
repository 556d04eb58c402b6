"""Read the rack maps that Hadoop and its vendors write, telling them apart by content.

The topology script carries this to follow a linked map, so it must run on Python 3.6.
"""

import re

HOST = re.compile(r"[\w\[:][\w.:%\[\]-]*(/\d+)?", re.ASCII)
RACK = re.compile(r"/?[^\s/,;=<>\"']+(/[^\s/,;=<>\"']+)*/?")
LISTED_NODE = re.compile(r"(\S+):\d+(?:\s+\((\S+)\))?(?:\s+[A-Za-z_ ]+)?")
HEADING = re.compile(r"(?i)((host|ip|address|node|name)[ _/-]?)+ rack[ _-]?(id|name|label)?")


def read_map(data: bytes) -> "list[tuple[str, str]]":
    """Return (host, rack) pairs, or raise ValueError naming the place that is not understood."""
    text = data.decode("utf-8-sig")
    if text.lstrip().startswith("<"):
        return _cloudera(text.lstrip())
    lines = [
        (f"line {number}", line.partition("#")[0].strip())
        for number, line in enumerate(text.splitlines(), 1)
    ]
    lines = [(place, line) for place, line in lines if line]
    if any(line.startswith("Rack:") for _, line in lines):
        return _printed_topology(lines)
    return _columns(lines)


def _pair(place: str, host: str, rack: str) -> "tuple[str, str]":
    host, rack = host.strip(), rack.strip()
    if not HOST.fullmatch(host):
        raise ValueError(f"{place}: {host[:80]!r} is not a host name or an address")
    if not RACK.fullmatch(rack) or not rack.isprintable():
        raise ValueError(f"{place}: {rack[:80]!r} is not a rack label")
    return host, "/" + rack.strip("/")


def _cloudera(text: str) -> "list[tuple[str, str]]":
    from xml.etree import ElementTree

    if "<!ENTITY" in text:
        raise ValueError("a rack map cannot declare XML entities")
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise ValueError(f"damaged XML: {error}") from None
    if root.tag.rpartition("}")[2] != "topology":
        raise ValueError(f"the XML holds <{root.tag}>, not <topology>")
    return [
        _pair(f"node {number}", node.get("name", ""), node.get("rack", ""))
        for number, node in enumerate(root, 1)
    ]


def _printed_topology(lines: "list[tuple[str, str]]") -> "list[tuple[str, str]]":
    pairs, rack = [], None
    for place, line in lines:
        if line.startswith("Rack:"):
            rack = line[len("Rack:") :]
        elif rack is not None:  # Before the first rack come the command's own warnings.
            node = LISTED_NODE.fullmatch(line)
            if not node:
                raise ValueError(f"{place}: {line[:80]!r} is not `address:port (name)`")
            pairs += [_pair(place, host, rack) for host in node.groups() if host]
    return pairs


def _columns(lines: "list[tuple[str, str]]") -> "list[tuple[str, str]]":
    """Two columns, or Ambari's `host=rack` lines under one section."""
    pairs: list[tuple[str, str]] = []
    for place, line in lines:
        if line == "[network_topology]" or line.startswith(";"):
            continue
        words = [word.strip("\"'") for word in re.split(r"[\s=,;]+", line.strip(",;"))]
        if words == [""]:
            continue
        if not pairs and HEADING.fullmatch(" ".join(words)):
            continue
        # Some maps give a host's address and names on one line, before a full label.
        if len(words) < 2 or (len(words) > 2 and not words[-1].startswith("/")):
            raise ValueError(f"{place}: {line[:80]!r} is not a host followed by its rack")
        pairs += [_pair(place, host, words[-1]) for host in words[:-1]]
    return pairs
