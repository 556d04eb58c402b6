"""Find and read rackburst.toml."""

import os
import tomllib
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from rackburst.config.schema import Config
from rackburst.config.validate import validate
from rackburst.errors import RackburstError

LARGEST_FILE_BYTES = 32 * 2**20


def usual_places() -> list[Path]:
    own = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    folders = [Path(), Path(own, "rackburst"), Path("/etc/rackburst")]
    return [folder / "rackburst.toml" for folder in folders]


def find_config(given: Path | None) -> Path | None:
    """`--config`, else RACKBURST_CONFIG, else the first of the usual places that exists."""
    if named := given or os.environ.get("RACKBURST_CONFIG"):
        return Path(named)
    return next((path for path in usual_places() if os.path.exists(path)), None)


def load_config(given: Path | None) -> Config:
    path = find_config(given)
    if path is None:
        raise RackburstError(
            f"Found none of {', '.join(map(str, usual_places()))}.",
            "Name the file with --config FILE or RACKBURST_CONFIG; `rackburst init` writes one.",
        )
    try:
        return _anchor_paths(validate(_read(path)), path.absolute().parent)
    except RackburstError as error:
        raise RackburstError(f"{path}: {error.cause}", error.fix) from error


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE_BYTES + 1)
        if len(data) > LARGEST_FILE_BYTES:
            raise RackburstError("The file is larger than 32 MiB.", "List hosts by subnet.")
        return tomllib.loads(data.decode("utf-8-sig"))
    except OSError as error:
        fix = "Check the path and its rights; `rackburst init` writes a new file."
        raise RackburstError(f"{error.strerror}.", fix) from error
    except UnicodeDecodeError as error:
        raise RackburstError("The file is not UTF-8 text.", "Save it as UTF-8.") from error
    except (ValueError, RecursionError) as error:
        raise RackburstError(
            f"This is not valid TOML: {error}.",
            "Correct that place. Text and rack labels need straight quotes, "
            "and a { } table must stay on one line.",
        ) from error


def _anchor_paths(config: Config, folder: Path) -> Config:
    """A relative path is relative to the file, wherever the command is run."""

    def anchor(path: str | None) -> str | None:
        return path and str(folder / os.path.expanduser(path))

    linked = [anchor(path) for path in config.topology.linked_maps]
    return replace(
        config,
        topology=replace(config.topology, linked_maps=linked),
        kerberos=replace(config.kerberos, keytab=anchor(config.kerberos.keytab)),
        tls=replace(config.tls, ca_file=anchor(config.tls.ca_file)),
    )
