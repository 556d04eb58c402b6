"""Files that ship beside the Python code."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent


def asset(relative: str) -> Path:
    """Locate a file under plugins/ or java-shims/, in a wheel or in a checkout."""
    bundled = _PACKAGE / "_assets"
    return (bundled if bundled.is_dir() else _PACKAGE.parents[1]) / relative
