"""Past runs of jobs, from wherever the user has them."""

import os
import sys

from rackburst.hadoop.histories.content import Warn
from rackburst.hadoop.histories.files import LocalFiles, read_path
from rackburst.model.run import JobRun


def _print_warning(message: str) -> None:
    print(f"Warning: {printable(message)}", file=sys.stderr)


def printable(text: str) -> str:
    """A job's name is its user's text, and must not steer a terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def read_runs(source: str | os.PathLike[str], warn: Warn = _print_warning) -> list[JobRun]:
    """Read a file or a folder, local or hdfs://, or a job's id or name on the history server.

    The list is never empty. `warn` is told of each file or job that had to be left out.
    """
    return read_path(LocalFiles(), os.fspath(source), warn)
