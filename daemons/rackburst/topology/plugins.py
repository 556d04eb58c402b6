"""The topology script's own code, so that rackburst and Hadoop cannot disagree about a host."""

from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from rackburst.assets import asset

LOOKUP_SOURCE = asset("plugins/topology_lookup.py")
READER_SOURCE = asset("plugins/rack_maps.py")


def _load(path: Path) -> ModuleType:
    spec = spec_from_file_location(path.stem, path)
    assert spec and spec.loader
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


lookup = _load(LOOKUP_SOURCE)
reader = _load(READER_SOURCE)
