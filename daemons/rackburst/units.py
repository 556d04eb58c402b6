"""Quantities as people type and read them."""

import re
from math import nan

from rackburst.errors import RackburstError

_QUANTITY = re.compile(r"(\d{1,15}(?:\.\d{1,15})?|\.\d{1,15})\s*([a-zA-Z/]*)", re.ASCII)
_RATE_UNIT = re.compile(
    r"(?i:([kmgt]i?)?)(?:(?i:(bit|byte)s?(?:/s|/sec|ps)?)|([bB])(?i:/s|/sec|ps))"
)
_SIZE_UNIT = re.compile(r"([kmgtp]i?)?b|", re.IGNORECASE)
_SECONDS = {"": 1, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_RATE_FIX = "Write it in bits, as 100Mbit or 1Gbit, or in bytes, as 100MB/s."


def _split(text: str, what: str, fix: str) -> tuple[float, str]:
    match = _QUANTITY.fullmatch(" ".join(text.split()))
    if not match:
        raise RackburstError(f"{text!r} is not {what}.", fix)
    return float(match[1]), match[2]


def _multiplier(prefix: str | None) -> int:
    if not prefix:
        return 1
    return int((1024 if len(prefix) == 2 else 1000) ** ("kmgtp".index(prefix[0].lower()) + 1))


def version_numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:3]))


def parse_rate(text: str) -> float:
    """Return the bytes a second in a rate such as `12Mbit`, `1Gbps` or `100MB/s`."""
    number, unit = _split(text, "a rate", _RATE_FIX)
    match = _RATE_UNIT.fullmatch(unit)
    # `Mbps` is bits and `MB/s` is bytes, but `mb/s` and `MBPS` are written for both.
    if match and match[3] and ((unit.islower() and "/" in unit) or unit.isupper()):
        match = None
    if not match:
        if re.fullmatch(r"([kmgt]i?)?b?(/s|/sec|ps)?", unit.lower()):
            raise RackburstError(
                f"The rate {text!r} is ambiguous: it could be bits or bytes a second.", _RATE_FIX
            )
        raise RackburstError(f"{text!r} is not a rate.", _RATE_FIX)
    in_bytes = match[3] == "B" or (match[2] or "").lower() == "byte"
    rate = number * _multiplier(match[1]) / (1 if in_bytes else 8)
    if rate < 1:
        raise RackburstError(f"A rate of {text!r} would carry nothing.", _RATE_FIX)
    return rate


def parse_size(text: str) -> int:
    """Return the bytes in a size such as `128MiB`, `20GB` or `4096`."""
    fix = "Write it as 128MiB or 20GB, or as a number of bytes."
    number, unit = _split(text, "a size", fix)
    if not (match := _SIZE_UNIT.fullmatch(unit)):
        raise RackburstError(f"{text!r} does not end in a unit of size.", fix)
    return round(number * _multiplier(match[1]))


def parse_seconds(text: str) -> float:
    """Return the seconds in a time such as `90`, `90s`, `15min` or `1.5h`."""
    fix = "Write it as 90s, 15min or 1.5h."
    number, unit = _split(text, "a length of time", fix)
    if unit.lower() not in _SECONDS:
        raise RackburstError(f"{text!r} does not end in a unit of time.", fix)
    return number * _SECONDS[unit.lower()]


def parse_fraction(text: str, zero: bool = True) -> float:
    """Return the part of a whole in `0.5` or `50%`. Without `zero`, it must be some part."""
    fix = f"Give a number {'from 0' if zero else 'above 0 and up'} to 1, as 0.5, or write 50%."
    typed = text.strip()
    try:
        fraction = float(typed[:-1]) / 100 if typed.endswith("%") else float(typed)
    except ValueError:
        fraction = nan
    if fraction > 1:
        raise RackburstError(f"{text!r} is more than the whole.", fix)
    if not (fraction > 0 or (zero and fraction == 0)):
        raise RackburstError(f"{text!r} is not a share.", fix)
    return fraction


def format_rate(bytes_per_second: float) -> str:
    bits = bytes_per_second * 8
    for unit in ("bit", "kbit", "Mbit"):
        if bits < 999.5:
            return f"{bits:.3g} {unit}/s"
        bits /= 1000
    return f"{bits:.4g} Gbit/s"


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
