"""The figures that `rackburst history` prints for one run."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from rackburst.model.run import Attempt, JobRun

Span = tuple[int, int]


def summarise(run: JobRun) -> dict[str, Any]:
    maps = [attempt for attempt in run.attempts if attempt.kind == "map"]
    won = [attempt for attempt in maps if attempt.status == "SUCCEEDED"]
    won_spans, all_spans = _spans(won), _spans(maps)
    lengths = [finish - start for start, finish in won_spans]
    ends = Counter((attempt.kind, attempt.status) for attempt in run.attempts)
    return {
        "source": run.origin,
        "format": run.format,
        "job_id": run.job_id,
        "job_name": run.name,
        "user": run.user,
        "queue": run.queue,
        "status": run.status,
        "successful_maps": len({attempt.task_id for attempt in won}),
        "successful_reduces": len(
            {a.task_id for a in run.attempts if a.kind == "reduce" and a.status == "SUCCEEDED"}
        ),
        "mean_map_seconds": round(sum(lengths) / len(lengths) / 1000, 3) if lengths else None,
        "max_map_seconds": max(lengths) / 1000 if lengths else None,
        "peak_concurrent_maps": _peak(won_spans),
        "map_phase_span_seconds": _extent(won_spans),
        "queue_seconds": _between(run.submit_ms, run.master_start_ms),
        "job_wall_seconds": _between(run.launch_ms, run.finish_ms),
        "peak_concurrent_maps_all_attempts": _peak(all_spans),
        "map_phase_span_seconds_all_attempts": _extent(all_spans),
        "successful_map_attempts": len(won),
        "failed_map_attempts": ends["map", "FAILED"],
        "killed_map_attempts": ends["map", "KILLED"],
        "failed_reduce_attempts": ends["reduce", "FAILED"],
        "killed_reduce_attempts": ends["reduce", "KILLED"],
        "attempts_revoked_after_success": sum(attempt.revoked for attempt in run.attempts),
        "tasks_with_overlapping_attempts": _overlapping_tasks(run.attempts),
        "am_starts": run.master_starts,
        "map_hosts": len({attempt.host for attempt in won if attempt.host}),
        "uberized": run.uberized,
        "events": run.events,
        "problems": list(run.problems),
    }


def _between(start_ms: int | None, finish_ms: int | None) -> float | None:
    return None if start_ms is None or finish_ms is None else (finish_ms - start_ms) / 1000


def _spans(attempts: Iterable[Attempt]) -> list[Span]:
    return [
        (attempt.start_ms, attempt.revoked_ms or attempt.finish_ms)
        for attempt in attempts
        if attempt.start_ms is not None and attempt.finish_ms is not None
    ]


def _extent(spans: Sequence[Span]) -> float | None:
    if not spans:
        return None
    return _between(min(start for start, _ in spans), max(finish for _, finish in spans))


def _peak(spans: Sequence[Span]) -> int:
    """The most that run at once. One that ends as another starts does not overlap it."""
    changes = [(start, 1) for start, _ in spans] + [(finish, -1) for _, finish in spans]
    running = peak = 0
    for _, change in sorted(changes):
        running += change
        peak = max(peak, running)
    return peak


def _overlapping_tasks(attempts: Sequence[Attempt]) -> int:
    by_task = defaultdict(list)
    for attempt in attempts:
        by_task[attempt.task_id].append(attempt)
    return sum(len(tries) > 1 and _peak(_spans(tries)) > 1 for tries in by_task.values())
