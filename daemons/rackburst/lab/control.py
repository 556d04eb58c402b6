"""The socket on which a lab's supervisor takes requests: one JSON line each way."""

import json
import os
import socket
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rackburst.errors import RackburstError


@contextmanager
def short_address(path: Path) -> Iterator[str]:
    """A socket's path may have only 107 bytes, so reach it through its open folder."""
    folder = os.open(path.parent, os.O_PATH)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)


def request(path: Path, action: str, *arguments: object) -> tuple[Any, int]:
    """Return the answer, and the supervisor's process id as the caller sees it."""
    try:
        with socket.socket(socket.AF_UNIX) as line, short_address(path) as address:
            line.settimeout(60)
            line.connect(address)
            pid, _, _ = struct.unpack(
                "3i", line.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
            )
            line.sendall(json.dumps([action, *arguments]).encode() + b"\n")
            return json.loads(line.makefile().readline()), pid
    except (OSError, ValueError) as error:
        raise RackburstError(
            f"No lab is running in {path.parent}.", "Start one with `rackburst lab up`."
        ) from error
