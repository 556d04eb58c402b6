"""Labs that outlive the command that started them, found again by name."""

import fcntl
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rackburst.errors import RackburstError
from rackburst.lab.cluster import Lab
from rackburst.lab.spec import LabSpec


def _root(name: str) -> Path:
    if not re.fullmatch(r"\w[\w-]{0,39}", name, re.ASCII):
        raise RackburstError(
            f"{name!r} cannot name a lab.", "Use up to 40 letters, digits, _ or -."
        )
    home = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    return home / "rackburst" / "labs" / name


@contextmanager
def _turn(root: Path) -> Iterator[None]:
    """One `up` or `down` at a time for each name."""
    root.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with root.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _running(root: Path) -> Lab | None:
    with suppress(RackburstError):
        return Lab.find(root)
    return None


def find(name: str) -> Lab:
    return Lab.find(_root(name))


def up(name: str, spec: LabSpec, tell: Callable[[str], object]) -> Lab:
    root = _root(name)
    with _turn(root):
        if _running(root):
            raise RackburstError(
                f"The lab {name!r} is already up.",
                "Stop it with `rackburst lab down`, or start another with --name.",
            )
        shutil.rmtree(root, ignore_errors=True)
        lab = None
        try:
            lab = Lab.start(root, spec, tell)
            if not spec.stock:
                lab.start_cloud()
            lab.machine.detach()
        except BaseException:
            if lab:
                lab.stop()
            shutil.rmtree(root, ignore_errors=True)
            raise
        return lab


def down(name: str) -> bool:
    root = _root(name)
    with _turn(root):
        if lab := _running(root):
            lab.stop()
        shutil.rmtree(root, ignore_errors=True)
        return lab is not None
