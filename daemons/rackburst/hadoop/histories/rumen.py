"""Rumen traces: one JSON object for each job, one after another."""

import json
import re
from collections.abc import Callable, Iterator
from typing import IO, Any

import msgspec
from msgspec import Struct

from rackburst.errors import RackburstError
from rackburst.hadoop.histories.events import Kind, Status, missing_tasks, moment
from rackburst.hadoop.histories.job_settings import schedule_settings
from rackburst.hadoop.settings import HadoopSettings
from rackburst.model.run import Attempt, JobRun

MAX_JOB_CHARACTERS = 2**29
_CHUNK = 2**22
_INDENT = re.compile(r"\n +")
_BETWEEN_JOBS = re.compile(r"[\s,\[\]]*")
_STATUS: dict[str | None, Status] = {"SUCCESS": "SUCCEEDED", "FAILED": "FAILED", "KILLED": "KILLED"}


class _Attempt(Struct):
    result: str | None = None
    hostName: str | None = None
    startTime: int = -1
    finishTime: int = -1
    shuffleFinished: int = -1
    sortFinished: int = -1
    hdfsBytesRead: int = -1
    hdfsBytesWritten: int = -1
    mapOutputBytes: int = -1
    reduceShuffleBytes: int = -1


class _Task(Struct):
    taskID: str
    attempts: list[_Attempt | None] = []


class _Job(Struct):
    jobID: str
    mapTasks: list[_Task]
    reduceTasks: list[_Task] = []
    jobName: str | None = None
    user: str | None = None
    queue: str | None = None
    outcome: str | None = None
    submitTime: int = -1
    launchTime: int = -1
    finishTime: int = -1
    totalMaps: int = -1
    totalReduces: int = -1
    jobProperties: dict[str, Any] | None = None


def _shrink(found: dict[str, Any]) -> object:
    """Drop a task's samples and counters as soon as it is parsed: they are most of a trace."""
    return msgspec.convert(found, _Task) if "taskID" in found else found


def _read_on(text: IO[str], wanted: int) -> str:
    """Some more of the trace, without the indentation that is over half of it."""
    pieces, size = [], 0
    while size <= wanted and (piece := text.read(_CHUNK)):
        pieces.append(_INDENT.sub("\n", piece))
        size += len(pieces[-1])
    return "".join(pieces)


def _objects(text: IO[str]) -> Iterator[object]:
    decode = json.JSONDecoder(object_hook=_shrink).raw_decode
    pending, at = "", 0
    while True:
        gap = _BETWEEN_JOBS.match(pending, at)
        at = gap.end() if gap else at
        try:
            found, at = decode(pending, at)
        except json.JSONDecodeError:
            pending, at = pending[at:], 0
            if len(pending) >= MAX_JOB_CHARACTERS:
                raise ValueError(f"it does not end within {MAX_JOB_CHARACTERS >> 20} MiB") from None
            more = _read_on(text, min(3 * len(pending), MAX_JOB_CHARACTERS - len(pending)))
            if not more:
                if pending:
                    raise ValueError("it is cut short, or is not valid JSON") from None
                return
            pending += more
        else:
            yield found


def read_trace(text: IO[str], origin: str, warn: Callable[[str], None]) -> list[JobRun]:
    runs: list[JobRun] = []
    try:
        for found in _objects(text):
            runs.append(_run(msgspec.convert(found, _Job), origin))
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        cause = f"Job {len(runs) + 1} of the Rumen trace {origin} cannot be read: {error}."
        if not runs:
            raise RackburstError(cause, "Copy the trace again, or rerun TraceBuilder.") from error
        warn(f"{cause} Only the jobs before it are used.")
    return runs


def _text(value: str) -> str:
    """JSON can spell half a character, which no output could encode."""
    return value.encode("utf-8", "replace").decode()


def _known(count: int) -> int | None:
    return count if 0 <= count < 2**63 else None


def _attempt(task_id: str, kind: Kind, logged: _Attempt) -> Attempt:
    # Some releases escape the dots in /rack/host.
    rack, _, host = (logged.hostName or "").replace("\\", "").rpartition("/")
    return Attempt(
        task_id,
        kind,
        _STATUS.get(logged.result),
        moment(logged.startTime),
        moment(logged.finishTime),
        moment(logged.shuffleFinished),
        moment(logged.sortFinished),
        host=host or None,
        rack=rack or None,
        hdfs_read_bytes=_known(logged.hdfsBytesRead),
        hdfs_written_bytes=_known(logged.hdfsBytesWritten),
        shuffle_bytes=_known(logged.mapOutputBytes if kind == "map" else logged.reduceShuffleBytes),
    )


def _run(job: _Job, origin: str) -> JobRun:
    tasks: dict[Kind, list[_Task]] = {"map": job.mapTasks, "reduce": job.reduceTasks}
    attempts = tuple(
        _attempt(task.taskID, kind, logged)
        for kind in tasks
        for task in tasks[kind]
        for logged in task.attempts
        if logged
    )
    status = _STATUS.get(job.outcome, job.outcome)
    problems = [] if status else ["The trace does not say how the job ended."]
    if status == "SUCCEEDED":
        problems += missing_tasks(attempts, job.totalMaps, job.totalReduces)
    properties = {key: str(value) for key, value in (job.jobProperties or {}).items()}
    return JobRun(
        job_id=_text(job.jobID),
        name=_text(job.jobName or ""),
        status=status,
        attempts=attempts,
        user=job.user and _text(job.user),
        queue=job.queue and _text(job.queue),
        submit_ms=moment(job.submitTime),
        launch_ms=moment(job.launchTime),
        finish_ms=moment(job.finishTime),
        settings=schedule_settings(HadoopSettings(properties)),
        problems=tuple(problems),
        origin=origin,
        format="Rumen",
    )
