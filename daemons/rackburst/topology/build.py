"""Write the topology script."""

import os
import tempfile
from pathlib import Path

from rackburst.config.schema import Config
from rackburst.topology.rackmap import RackMap, make_rack_map
from rackburst.topology.resolve import resolve_names
from rackburst.topology.script import render_script
from rackburst.topology.table_mapping import render_table_mapping

SCRIPT_NAME = "rackburst-topology"
TABLE_NAME = "rackburst-topology.table"


def build_topology(config: Config, directory: Path) -> Path:
    """Write the script and the TableMapping file, and return the script's path."""
    return write_topology(make_rack_map(config, resolve_names), directory)


def write_topology(rack_map: RackMap, directory: Path) -> Path:
    script, table = render_script(rack_map), render_table_mapping(rack_map)
    directory = directory.absolute()
    for folder in reversed([directory, *directory.parents]):
        if not folder.exists():
            folder.mkdir(exist_ok=True)
            folder.chmod(0o755)  # Hadoop's users must get in, whatever the umask.
    _replace(directory / TABLE_NAME, table, 0o644)
    _replace(directory / SCRIPT_NAME, script, 0o755)
    return directory / SCRIPT_NAME


def _replace(path: Path, content: bytes, mode: int) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".build-") as scratch:
        draft = Path(scratch, path.name)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.chmod(mode)
        draft.replace(path)
