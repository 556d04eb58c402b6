"""Find the runs that a user means."""

from collections.abc import Sequence
from pathlib import Path

from rackburst.advice.profiles import recurring_name
from rackburst.errors import RackburstError
from rackburst.hadoop.histories import read_runs
from rackburst.model.run import JobRun


def find_runs(
    sources: Sequence[str], job: str | None = None, config_file: Path | None = None
) -> list[JobRun]:
    """The runs in `sources`; with `job`, only those with that name or id.

    With no source, the history server is asked for `job`.
    """
    if not sources:
        return read_runs(
            job if job and job.startswith("job_") else f"job:{job}", config_file=config_file
        )
    runs = [run for source in sources for run in read_runs(source, config_file=config_file)]
    if job is None:
        return runs
    found = [run for run in runs if job in (run.job_id, run.name)]
    if not any(run.job_id == job for run in found):
        found = [run for run in runs if recurring_name(run.name) == recurring_name(job)]
    if not found:
        names = ", ".join(map(repr, sorted({run.name for run in runs})[:5])) or "no job"
        raise RackburstError(
            f"No run is named {job!r}; the histories hold {names}.",
            "Give --job a whole name or a job id. `rackburst history` lists them.",
        )
    return found
