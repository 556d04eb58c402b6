"""Make a configuration from the rack map that a cluster already has."""

from pathlib import Path

from rackburst.config.render import render_config
from rackburst.config.schema import UNMAPPED
from rackburst.errors import RackburstError
from rackburst.topology.rackmap import collect, common_depth, read_vendor_map


def import_racks(path: Path) -> dict[str, list[str]]:
    """Return the hosts of each rack, refusing what `topology build` would refuse."""
    pairs, _ = read_vendor_map(path)
    pairs = [(host, rack) for host, rack in pairs if rack != UNMAPPED * rack.count("/")]
    if not pairs:
        raise RackburstError(f"The rack map {path} lists no hosts.", "Give the map in use.")
    try:
        collect(pairs)
        common_depth(rack for _, rack in pairs)
    except RackburstError as error:
        raise RackburstError(f"{path}: {error.cause}", error.fix) from error
    racks: dict[str, list[str]] = {}
    for host, rack in dict.fromkeys(pairs):
        racks.setdefault(rack, []).append(host)
    return racks


def import_config(path: Path, *, link: bool) -> str:
    if link and not path.is_file():
        raise RackburstError(f"{path} is not a file that can stay linked.", "Leave out --link.")
    racks = import_racks(path)
    if link:
        return render_config({rack: [] for rack in racks}, linked_maps=[str(path.absolute())])
    return render_config(racks)
