"""Runs from a plain first-come scheduler, for cases that no recorded history has."""

import json
from heapq import heappop, heappush

from rackburst.model.run import Attempt, JobRun

EPOCH_MS = 1_700_000_000_000
MIB = 2**20


def made_run(
    maps=(10.0,) * 20,
    reduces=(),
    *,
    slots=5,
    at=0.0,
    queued=0.0,
    name="sum",
    map_bytes=4 * MIB,
    shuffle_bytes=0,
    **fields,
):
    """Tasks start 6 s after submission, a slot turns round in 1 s, and reducers follow the maps."""

    def ms(seconds):
        return EPOCH_MS + round(1000 * (at + seconds))

    job_id = f"job_1_{round(at):04}"
    attempts, end = [], queued + 5
    for kind, lengths in (("map", maps), ("reduce", reduces)):
        free = [(end + 1, slot) for slot in range(slots)]
        for index, seconds in enumerate(lengths):
            start, slot = heappop(free)
            is_map = kind == "map"
            finish = start + seconds + (0 if is_map else 2)
            heappush(free, (finish + 1, slot))
            end = max(end, finish)
            attempts.append(
                Attempt(
                    f"task_{job_id[4:]}_{kind[0]}_{index:06}",
                    kind,
                    "SUCCEEDED",
                    ms(start),
                    ms(finish),
                    shuffle_finish_ms=None if is_map else ms(start + 2),
                    host=f"worker{slot // 2}",
                    hdfs_read_bytes=map_bytes if is_map else 0,
                    shuffle_bytes=shuffle_bytes // len(lengths),
                )
            )
    fields = {"status": "SUCCEEDED", "attempts": tuple(attempts)} | fields
    times = {"submit_ms": ms(0), "launch_ms": ms(queued + 3), "finish_ms": ms(end + 0.5)}
    return JobRun(job_id=job_id, name=name, user="ann", **times | fields)


def wall_seconds(run):
    return (run.finish_ms - run.submit_ms) / 1000


def write_trace(path, runs):
    """Write `runs` as Rumen would."""

    def tasks(run, kind):
        return [
            {
                "taskID": attempt.task_id,
                "attempts": [
                    {
                        "result": "SUCCESS",
                        "hostName": f"/on/{attempt.host}",
                        "startTime": attempt.start_ms,
                        "finishTime": attempt.finish_ms,
                        "shuffleFinished": attempt.shuffle_finish_ms or -1,
                        "hdfsBytesRead": attempt.hdfs_read_bytes,
                        "reduceShuffleBytes": attempt.shuffle_bytes,
                    }
                ],
            }
            for attempt in run.attempts
            if attempt.kind == kind
        ]

    jobs = (
        {
            "jobID": run.job_id,
            "jobName": run.name,
            "user": run.user,
            "outcome": "SUCCESS" if run.status == "SUCCEEDED" else run.status,
            "submitTime": run.submit_ms,
            "launchTime": run.launch_ms,
            "finishTime": run.finish_ms,
            "mapTasks": tasks(run, "map"),
            "reduceTasks": tasks(run, "reduce"),
        }
        for run in runs
    )
    path.write_text("\n".join(map(json.dumps, jobs)))
    return path
