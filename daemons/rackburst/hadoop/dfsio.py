"""TestDFSIO_results.log, to which Hadoop's benchmark appends one block for each run."""

import re
from pathlib import Path
from typing import NamedTuple

from rackburst.errors import RackburstError

MAX_BYTES = 16 * 2**20
_MEBIBYTE = 2**20
_FIX = "Give the TestDFSIO_results.log that the benchmark wrote, unchanged."
_HEADER = re.compile(r"----- TestDFSIO ----- : *(.*)")
_LABELS = (
    "Number of files",
    "Total MBytes processed",
    "Throughput mb/sec",
    "Average IO rate mb/sec",
    "IO rate std deviation",
    "Test exec time sec",
)
# A copy of the console has a logger's prefix on each line. Hadoop 2.8 added a total of its own.
_FIELD = re.compile(rf"(?<!Total )({'|'.join(_LABELS)}|Date & time) ?:(.*)")
# Hadoop never groups digits, so a comma is its locale's decimal mark.
_NUMBER = re.compile(r"\d{0,20}[.,\u066b]?\d{1,20}(?:E-?\d{1,2})?", re.IGNORECASE)
_GROUPED = re.compile(r"[1-9]\d{0,2},\d{3}")


class DfsioResult(NamedTuple):
    """Rates are bytes a second for one stream, not for the cluster."""

    # "write", "read", "random read" and so on.
    mode: str
    files: int
    total_bytes: float
    # All bytes over the sum of the tasks' times.
    throughput: float
    # The mean and the deviation of the tasks' own rates.
    mean_rate: float
    rate_deviation: float
    seconds: float
    # As Java printed it, in the zone of the machine that ran it.
    date: str | None


def read_results(path: Path) -> list[DfsioResult]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise RackburstError(f"Cannot read {path}: {error.strerror}.", _FIX) from error
    if len(data) > MAX_BYTES:
        raise RackburstError(f"{path} is over {MAX_BYTES >> 20} MiB.", _FIX)
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise RackburstError(f"{path} was saved as UTF-16.", "Save it as UTF-8.")
    return parse_results(data.decode("utf-8", "replace"), str(path))


def parse_results(text: str, origin: str = "The TestDFSIO log") -> list[DfsioResult]:
    """Every run in a log, or in the benchmark's console output, oldest first."""
    blocks: list[tuple[str, str, dict[str, str]]] = []
    for number, spaced in enumerate(text.splitlines(), 1):
        line = " ".join(spaced.split())
        if header := _HEADER.search(line):
            blocks.append((f"{origin}: the run at line {number}", header[1], {}))
        elif field := _FIELD.search(line):
            if not blocks or field[1] in blocks[-1][2]:
                raise RackburstError(f"{origin}: line {number} belongs to no run's header.", _FIX)
            blocks[-1][2][field[1]] = field[2].strip()
    if not blocks:
        raise RackburstError(f"{origin} holds no TestDFSIO results.", _FIX)
    return [_result(*block) for block in blocks]


def _result(where: str, mode: str, fields: dict[str, str]) -> DfsioResult:
    files, megabytes, throughput, mean, deviation, seconds = (
        _number(where, label, fields.get(label)) for label in _LABELS
    )
    if not files.is_integer():
        raise RackburstError(f"{where} has {files:g} files.", _FIX)
    return DfsioResult(
        mode=mode.lower(),
        files=int(files),
        total_bytes=megabytes * _MEBIBYTE,
        throughput=throughput * _MEBIBYTE,
        mean_rate=mean * _MEBIBYTE,
        rate_deviation=deviation * _MEBIBYTE,
        seconds=seconds,
        date=fields.get("Date & time"),
    )


def _number(where: str, label: str, text: str | None) -> float:
    if text is None:
        raise RackburstError(f"{where} has no {label!r}.", "Remove that run, which is cut short.")
    # A locale's comma comes with two decimals at most; three mean that someone grouped digits.
    if not _NUMBER.fullmatch(text) or _GROUPED.fullmatch(text):
        raise RackburstError(
            f"{where} gives {label!r} as {text[:40]!r}, which is not a plain number.",
            "Write it without digit grouping; or, if the run was too small to time, remove it.",
        )
    return float(text.replace(",", ".").replace("\u066b", "."))
