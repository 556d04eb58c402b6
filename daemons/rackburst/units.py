"""Quantities as people type and read them."""

import re

from rackburst.errors import RackburstError

_PREFIXES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}


def parse_rate(text: str) -> float:
    """Return the bytes a second in a rate such as `12Mbit`."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *([kmgt]?)bit(?:/s)?", text.strip().lower())
    if not match:
        raise RackburstError(f"{text!r} is not a rate.", "Write it as 100Mbit or 1Gbit.")
    return float(match[1]) * _PREFIXES[match[2]] / 8


def format_bytes(count: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB", "TiB"):
        if abs(count) < 1024:
            return f"{count:.0f} B" if unit == "B" else f"{count:.1f} {unit}"
        count /= 1024
    return f"{count:.1f} PiB"


def format_seconds(seconds: float) -> str:
    whole = round(seconds)
    if whole < 120:
        return f"{whole} s"
    if whole < 3600:
        return f"{whole // 60} min {whole % 60:02} s"
    return f"{whole // 3600} h {whole % 3600 // 60:02} min"
