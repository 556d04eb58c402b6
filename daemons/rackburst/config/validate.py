"""Check what rackburst.toml says, naming the place of each mistake."""

import re
from collections import Counter
from difflib import get_close_matches
from typing import Any, TypeVar

import msgspec
import msgspec.inspect
from msgspec.structs import fields, replace

from rackburst.config.schema import UNMAPPED, VERSION, Config, Site, Table
from rackburst.errors import RackburstError
from rackburst.units import parse_rate

T = TypeVar("T", bound=Table)

_KEYS_OF_ANY_SITE = {"name", "racks", "cloud"}
_RACK = re.compile(r"(/[^\s/]+)+")
_TABLES = {
    field.name: field.type
    for field in fields(Config)
    if isinstance(field.type, type) and issubclass(field.type, Table)
}


def validate(document: dict[str, Any]) -> Config:
    version = document.get("version", VERSION)
    if isinstance(version, int) and version > VERSION:
        raise RackburstError(
            f"The file has version {version}, and this rackburst reads version {VERSION}.",
            "Upgrade rackburst.",
        )
    _require_known_keys(document, Config, "at the top level")
    tables = document.get("site")
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise RackburstError(
            "There is no [[site]] table.", "Begin each site with [[site]], in double brackets."
        )
    sites = [_site(table, number) for number, table in enumerate(tables, 1)]
    _require_distinct(sites)
    for name, kind in _TABLES.items():
        if isinstance(document.get(name), dict):
            _convert(document[name], kind, f"in [{name}]")
    config = _convert(document | {"site": []}, Config, "at the top level")
    if config.kerberos.keytab and not config.kerberos.principal:
        raise RackburstError("[kerberos] has a keytab but no principal.", "Add `principal`.")
    return replace(config, sites=sites)


def _site(table: dict[str, Any], number: int) -> Site:
    name = table.get("name")
    place = f"in site {name!r}" if isinstance(name, str) and name else f"in site {number}"
    _require_known_keys(table, Site, place)
    if isinstance(table.get("racks"), dict):
        table = table | {"racks": _racks(table["racks"], place)}
    site = _convert(table, Site, place)
    if not site.racks:
        raise RackburstError(f"There are no racks {place}.", 'Add racks = { "/a/b" = [...] }.')
    # A forgotten `cloud = true` would make rented machines count as on-premise.
    if not site.cloud and (cloud_keys := sorted(table.keys() - _KEYS_OF_ANY_SITE)):
        raise RackburstError(
            f"`{cloud_keys[0]}` {place} is only for cloud sites.",
            "Add `cloud = true` if the site is rented; otherwise move the key to the cloud site.",
        )
    if site.link is not None:
        try:
            if parse_rate(site.link) <= 0:
                raise RackburstError("The rate is zero.", "Give the rate that may be used.")
        except RackburstError as error:
            raise RackburstError(f"`link` {place}: {error.cause}", error.fix) from error
    return replace(site, name=site.name.strip())


def _racks(written: dict[str, Any], place: str) -> dict[str, list[str]]:
    racks = {}
    for label, hosts in written.items():
        rack = label.strip().removesuffix("/")
        if label in _keys(Site):
            raise RackburstError(f"`{label}` {place} is among the racks.", "Move it above them.")
        if not _RACK.fullmatch(rack) or not rack.isprintable():
            raise RackburstError(
                f"{label!r} {place} is not a rack label.",
                'Write it in quotes, with a leading slash and no spaces: "/site/rack".',
            )
        if rack == UNMAPPED * rack.count("/"):
            raise RackburstError(f"The rack {rack} is kept for unknown hosts.", "Rename it.")
        if not isinstance(hosts, list) or not all(isinstance(host, str) for host in hosts):
            raise RackburstError(
                f"The rack {rack} {place} is not a list of hosts.",
                f'Write "{rack}" = ["10.0.1.0/24", "nn1.corp"].',
            )
        if rack in racks:
            raise RackburstError(f"The rack {rack} {place} is listed twice.", "Merge the lists.")
        racks[rack] = [host.strip() for host in hosts]
    return racks


def _require_distinct(sites: list[Site]) -> None:
    for name, count in Counter(site.name for site in sites).items():
        if count > 1:
            raise RackburstError(f"Two sites are named {name!r}.", "Rename or merge them.")
    owners: dict[str, str] = {}
    for site in sites:
        for rack in site.racks:
            if owners.setdefault(rack, site.name) != site.name:
                raise RackburstError(
                    f"The rack {rack} is in two sites: {owners[rack]!r} and {site.name!r}.",
                    "Give each site its own rack labels.",
                )
    if all(site.cloud for site in sites):
        raise RackburstError(
            "There is no on-premise site.",
            "Add a [[site]], without `cloud = true`, that lists the cluster's own racks.",
        )


def _keys(kind: type[Table]) -> list[str]:
    return [field.encode_name for field in fields(kind)]


def _require_known_keys(table: dict[str, Any], kind: type[Table], place: str) -> None:
    known = _keys(kind)
    homes: dict[str, type[Table]] = {"above the first table": Config, "under a [[site]]": Site}
    homes |= {f"under [{name}]": other for name, other in _TABLES.items()}
    for key in table:
        if key in known:
            continue
        if home := next((home for home, other in homes.items() if key in _keys(other)), None):
            fix = f"Move it {home}."
        elif close := get_close_matches(key.lower(), known, n=1):
            fix = f"Did you mean `{close[0]}`?"
        else:
            fix = f"Remove it. The keys there are {', '.join(known)}."
        raise RackburstError(f"Unknown key {key!r} {place}.", fix)


def _convert(table: dict[str, Any], kind: type[T], place: str) -> T:
    _require_known_keys(table, kind, place)
    for field in fields(kind):
        key = field.encode_name
        if key in table:
            try:
                msgspec.convert(table[key], field.type)
            except msgspec.ValidationError as error:
                expected = msgspec.inspect.type_info(field.type)
                raise RackburstError(
                    f"`{key}` {place} cannot be {table[key]!r:.80}.",
                    f"Write {_describe(expected)}.",
                ) from error
        elif field.required:
            raise RackburstError(f"`{key}` is missing {place}.", "Add it.")
    return msgspec.convert(table, kind)


def _describe(kind: msgspec.inspect.Type) -> str:
    types = msgspec.inspect
    match kind:
        case types.UnionType():
            return _describe(kind.types[0])
        case types.LiteralType():
            return " or ".join(msgspec.json.encode(value).decode() for value in kind.values)
        case types.BoolType():
            return "true or false, without quotes"
        case types.IntType():
            return f"a whole number from {kind.ge} to {kind.le:,}, without quotes"
        case types.FloatType():
            least = "above 0" if kind.ge is None else "from 0"
            return f"a number {least} up to {kind.le:,.0f}, without quotes or a unit"
        case types.StrType():
            return "some text in quotes"
        case types.ListType():
            return 'a list in brackets, as in ["a", "b"]'
    return "a table"
