"""A history's events, in either encoding, folded into one run."""

import sys
from collections.abc import Iterable, Mapping
from typing import Literal

from msgspec import Raw, Struct

from rackburst.errors import RackburstError
from rackburst.model.run import Attempt, JobRun

MAX_ATTEMPTS = 2_000_000
MAX_EVENT_BYTES = 64 * 2**20
COUNTERS = frozenset(
    (
        "HDFS_BYTES_READ",
        "HDFS_BYTES_WRITTEN",
        "MAP_OUTPUT_BYTES",
        "MAP_OUTPUT_MATERIALIZED_BYTES",
        "REDUCE_SHUFFLE_BYTES",
    )
)
FETCH_AGAIN = "Copy it from the history server's done folder again, in binary mode."
RESTARTED = "Its ApplicationMaster restarted, and the work lost is not recorded."

Kind = Literal["map", "reduce"]
Status = Literal["SUCCEEDED", "FAILED", "KILLED"]
KINDS: dict[str, Kind] = {"MAP": "map", "REDUCE": "reduce"}
_OUTCOMES: dict[str, Status | None] = {
    "STARTED": None,
    "FINISHED": "SUCCEEDED",
    "FAILED": "FAILED",
    "KILLED": "KILLED",
}
_ATTEMPT_EVENTS = {
    f"{prefix}_ATTEMPT_{suffix}": (kind, outcome)
    for prefix, kind in KINDS.items()
    for suffix, outcome in _OUTCOMES.items()
}


class Fields(Struct, gc=False):
    """What we use of any event, under Hadoop's names."""

    jobid: str = ""
    jobName: str = ""
    userName: str | None = None
    jobQueueName: str | None = None
    jobStatus: str | None = None
    totalMaps: int = 0
    totalReduces: int = 0
    uberized: bool = False
    taskid: str = ""
    taskType: str = "MAP"
    attemptId: str = ""
    submitTime: int = 0
    launchTime: int = 0
    startTime: int = 0
    shuffleFinishTime: int = 0
    sortFinishTime: int = 0
    finishTime: int = 0
    trackerName: str | None = None
    hostname: str | None = None
    rackname: str | None = None
    # Avro's JSON wraps an optional value in the name of its type.
    locality: str | dict[str, str] | None = None
    avataar: str | dict[str, str] | None = None
    counters: Raw = Raw()


Event = tuple[str, Fields, Mapping[str, int]]


def moment(epoch_ms: int | None) -> int | None:
    """Hadoop writes 0 or -1 for a time that never came."""
    return epoch_ms if epoch_ms and 0 < epoch_ms < 2**63 else None


def byte_counts(
    kind: Kind, counters: Mapping[str, int]
) -> tuple[int | None, int | None, int | None]:
    """An attempt's bytes read from HDFS, written to it, and shuffled."""
    if kind == "map":
        shuffled = counters.get("MAP_OUTPUT_MATERIALIZED_BYTES", counters.get("MAP_OUTPUT_BYTES"))
    else:
        shuffled = counters.get("REDUCE_SHUFFLE_BYTES")
    return counters.get("HDFS_BYTES_READ"), counters.get("HDFS_BYTES_WRITTEN"), shuffled


def shared_name(value: str | dict[str, str] | None) -> str | None:
    """One shared copy of a name that many attempts repeat."""
    text = value.get("string") if isinstance(value, dict) else value
    return sys.intern(text) if text and text != "UNKNOWN" else None


def _advance(
    before: Attempt | None,
    kind: Kind,
    outcome: Status | None,
    fields: Fields,
    counters: Mapping[str, int],
) -> Attempt:
    if outcome is None:
        start, locality = moment(fields.startTime), shared_name(fields.locality)
        speculative = shared_name(fields.avataar) == "SPECULATIVE"
        if before:
            return before._replace(start_ms=start, locality=locality, speculative=speculative)
        host = shared_name(fields.trackerName)
        return Attempt(
            fields.taskid, kind, None, start, None, None, None, host, None, locality, speculative
        )
    before = before or Attempt(fields.taskid, kind, None, None, None)
    if outcome != "SUCCEEDED" and (before.status == "SUCCEEDED" or before.revoked):
        return before._replace(status=outcome, revoked=True, revoked_ms=moment(fields.finishTime))
    return Attempt(
        before.task_id,
        kind,
        outcome,
        before.start_ms,
        moment(fields.finishTime),
        moment(fields.shuffleFinishTime),
        moment(fields.sortFinishTime),
        shared_name(fields.hostname) or before.host,
        shared_name(fields.rackname),
        before.locality,
        before.speculative,
        False,
        *byte_counts(kind, counters),
    )


def fold_events(events: Iterable[Event], problems: list[str], origin: str, form: str) -> JobRun:
    """`problems` is the list to which the reader of `events` adds the damage that it meets."""
    attempts: dict[str, Attempt] = {}
    job: dict[str, Fields] = {}
    masters: list[int] = []
    count = 0
    status = None
    for name, fields, counters in events:
        count += 1
        if change := _ATTEMPT_EVENTS.get(name):
            # Hadoop 0.21 logs a job's set-up and clean-up as maps and reducers.
            if fields.taskType in KINDS:
                key = fields.attemptId
                attempts[key] = _advance(attempts.get(key), *change, fields, counters)
                if len(attempts) > MAX_ATTEMPTS:
                    raise RackburstError(
                        f"{origin} has more than {MAX_ATTEMPTS:,} task attempts.",
                        "Give the history of a smaller run of the job.",
                    )
        elif name == "AM_STARTED":
            masters.append(fields.startTime)
        elif name in ("JOB_FINISHED", "JOB_FAILED", "JOB_KILLED", "JOB_ERROR"):
            job["end"] = fields
            status = "SUCCEEDED" if name == "JOB_FINISHED" else fields.jobStatus or name[4:]
        elif name in ("JOB_SUBMITTED", "JOB_INITED", "JOB_QUEUE_CHANGED"):
            if name == "JOB_SUBMITTED" and job.get(name, fields).jobid != fields.jobid:
                raise RackburstError(
                    f"{origin} holds the events of more than one job.",
                    "Keep each history in a file of its own, and give their folder.",
                )
            job[name] = fields
    job_id = next((fields.jobid for fields in job.values() if fields.jobid), None)
    if job_id is None:
        cause = problems[0] if problems else "It ends before the job's first event."
        raise RackburstError(f"{origin} holds no job. {cause}", FETCH_AGAIN)
    submitted, inited = job.get("JOB_SUBMITTED", Fields()), job.get("JOB_INITED", Fields())
    if status is None:
        problems.append("It has no end event: the file is cut short, or the job was still running.")
    if not submitted.jobid:
        problems.append("The event that names the job is missing.")
    if len(masters) > 1:
        problems.append(RESTARTED)
    if status == "SUCCEEDED":
        problems += missing_tasks(attempts.values(), inited.totalMaps, inited.totalReduces)
    return JobRun(
        job_id=job_id,
        name=submitted.jobName,
        status=status,
        attempts=tuple(attempts.values()),
        user=submitted.userName,
        queue=job.get("JOB_QUEUE_CHANGED", submitted).jobQueueName,
        submit_ms=moment(submitted.submitTime),
        master_start_ms=moment(masters[0]) if masters else None,
        launch_ms=moment(inited.launchTime),
        finish_ms=moment(job.get("end", Fields()).finishTime),
        uberized=inited.uberized,
        problems=tuple(problems),
        master_starts=len(masters),
        origin=origin,
        format=form,
        events=count,
    )


def missing_tasks(attempts: Iterable[Attempt], maps: int, reduces: int) -> list[str]:
    """What a successful job's record lacks, given the numbers of tasks that it declared."""
    timed: dict[Kind, set[str]] = {"map": set(), "reduce": set()}
    for attempt in attempts:
        if attempt.start_ms and attempt.finish_ms and attempt.start_ms <= attempt.finish_ms:
            timed[attempt.kind].add(attempt.task_id)
    return [
        f"Only {len(tasks)} of its {declared} {kind} tasks have a start and an end."
        for (kind, tasks), declared in zip(timed.items(), (maps, reduces), strict=True)
        if len(tasks) < declared
    ]
