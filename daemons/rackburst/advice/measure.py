"""One run of one job, measured."""

from collections import defaultdict
from collections.abc import Sequence
from math import ceil, inf
from statistics import correlation, fmean, linear_regression, median
from typing import NamedTuple

from rackburst.model.profile import (
    HEARTBEAT_SECONDS,
    INSTRUCTION_BYTES,
    MASTER_SECONDS,
    SLOT_GAP_SECONDS,
    TASK_START_SECONDS,
    JobProfile,
    Observed,
    Reducer,
    Spread,
)
from rackburst.model.run import Attempt, JobRun

# An ApplicationMaster that takes longer than this to start was waiting in a queue.
_QUEUED_AFTER_SECONDS = 30.0
# Assumed for a reducer that only ever waited for maps.
_FETCH_RATE = 50e6
_REDUCER_COMMIT_SECONDS = 0.3
_CLOCK_SLACK_SECONDS = 5.0
_LONGEST_LOCALISING_SECONDS = 5.0
_RAMP_LIMIT = "yarn.app.mapreduce.am.job.reduce.rampup.limit"
_MAP_MEMORY = "mapreduce.map.memory.mb"
_MASTER_MEMORY = "yarn.app.mapreduce.am.resource.mb"


class _Span(NamedTuple):
    start: float
    finish: float
    attempt: Attempt


class _Task(NamedTuple):
    winner: _Span
    # What failed attempts, and a straggler that was overtaken, added to it.
    lost_seconds: float

    @property
    def seconds(self) -> float:
        return self.winner.finish - self.winner.start


def measure(run: JobRun) -> JobProfile | None:
    """None when no map of the run was seen to finish."""
    spans = _spans(run)
    maps, reduces = _tasks(spans, "map"), _tasks(spans, "reduce")
    if not maps:
        return None
    first_start = min(span.start for span in spans)
    maps_end = max(task.winner.finish for task in maps)
    tasks_end = max([maps_end, *(task.winner.finish for task in reduces)])
    submitted = run.submit_ms / 1000 if run.submit_ms else first_start
    master, launch, queued = _start_up(run, submitted, first_start)
    weight = _in_map_slots(run, "mapreduce.reduce.memory.mb")
    slots, ramp, gap = _slot_use(spans, weight)
    extra, first_wave = _first_task_extra(maps, slots)
    shuffles = (_shuffled(task.winner) - task.winner.start for task in reduces)
    task_start = min(TASK_START_SECONDS, *(task.seconds for task in maps), *filter(None, shuffles))
    reducers, first_shuffle, later_shuffle = _reducers(reduces, maps_end, task_start)
    sizes = [task.winner.attempt.hdfs_read_bytes for task in maps]
    known = [size for size in sizes if size is not None]
    typical = fmean(known) if known else 0.0
    shuffled = _total(reduces, "shuffle_bytes") or _total(maps, "shuffle_bytes")
    limit = int(_setting(run, "mapreduce.job.running.map.limit", 0))
    return JobProfile(
        name=run.name,
        map_seconds=tuple(
            task.seconds + task.lost_seconds - extra * (task.winner.attempt.task_id in first_wave)
            for task in maps
        ),
        map_bytes=tuple(typical if size is None else size for size in sizes) if known else None,
        reducers=reducers,
        shuffle_bytes=shuffled if reduces else 0.0,
        output_bytes=_total(reduces or maps, "hdfs_written_bytes"),
        slots=slots,
        hosts=len({span.attempt.host for span in spans} - {None}) or None,
        slots_per_reducer=weight,
        slow_start=_slow_start(run, maps, reduces),
        reducer_ramp_limit=min(1.0, _setting(run, _RAMP_LIMIT, 0.5)),
        running_limit=1 if run.uberized else limit or None,
        master_slots=ceil(_in_map_slots(run, _MASTER_MEMORY)),
        locality_delay=_delays_for_locality(run) and not 0 < typical <= INSTRUCTION_BYTES,
        input_files=int(_setting(run, "mapreduce.input.fileinputformat.numinputfiles", 0)) or None,
        queue=run.queue,
        map_memory_mb=int(_setting(run, _MAP_MEMORY, 0)) or None,
        master_memory_mb=int(_setting(run, _MASTER_MEMORY, 0)) or None,
        first_task_seconds=extra,
        master_seconds=master,
        launch_seconds=launch,
        ramp_seconds=ramp,
        slot_gap_seconds=gap,
        task_start_seconds=task_start,
        reducer_fixed_seconds=_fixed_work(reduces, reducers),
        commit_seconds=max(0.0, run.finish_ms / 1000 - tasks_end) if run.finish_ms else 0.0,
        queue_seconds=queued,
        observed=Observed(maps_end - first_start, tasks_end - maps_end),
        maps=_spread([task.seconds for task in maps]),
        first_shuffle=_spread(first_shuffle),
        later_shuffle=_spread(later_shuffle or first_shuffle),
        reduces=_spread([task.winner.finish - _shuffled(task.winner) for task in reduces]),
    )


def _spans(run: JobRun) -> list[_Span]:
    spans = [
        _Span(attempt.start_ms / 1000, attempt.finish_ms / 1000, attempt)
        for attempt in run.attempts
        if attempt.start_ms and attempt.finish_ms and attempt.finish_ms >= attempt.start_ms
    ]
    earliest = (run.submit_ms or 0) / 1000 - _CLOCK_SLACK_SECONDS
    latest = (run.finish_ms or inf) / 1000 + _CLOCK_SLACK_SECONDS
    within = [span for span in spans if earliest <= span.start <= latest]
    if not within:
        return spans
    # A node with a wrong clock still shows how long its task took.
    first = min(span.start for span in within)
    return within + [
        _Span(first, first + span.finish - span.start, span.attempt)
        for span in spans
        if not earliest <= span.start <= latest and span.attempt.status == "SUCCEEDED"
    ]


def _first_task_extra(maps: Sequence[_Task], slots: int) -> tuple[float, set[str]]:
    """How much longer the first wave took than the second on as much data, and its tasks."""
    by_start = sorted(maps, key=lambda task: task.winner.start)
    first, second = by_start[:slots], by_start[slots : 2 * slots]
    if len(second) < slots or _total(first, "hdfs_read_bytes") > 1.05 * _total(
        second, "hdfs_read_bytes"
    ):
        return 0.0, set()
    extra = median(task.seconds for task in first) - median(task.seconds for task in second)
    extra = min(extra, _LONGEST_LOCALISING_SECONDS, *(task.seconds / 2 for task in first))
    return max(0.0, extra), {task.winner.attempt.task_id for task in first}


def _setting(run: JobRun, key: str, default: float) -> float:
    try:
        value = float(run.settings.get(key, default))
    except ValueError:
        return default
    return value if 0 <= value < 1e9 else default


def _spread(seconds: Sequence[float]) -> Spread:
    return Spread(fmean(seconds), max(seconds)) if seconds else Spread()


def _total(tasks: Sequence[_Task], counter: str) -> float:
    return float(sum(getattr(task.winner.attempt, counter) or 0 for task in tasks))


def _tasks(spans: Sequence[_Span], kind: str) -> list[_Task]:
    """The tasks that succeeded, in the order of their splits or partitions."""
    attempts = defaultdict(list)
    for span in spans:
        if span.attempt.kind == kind:
            attempts[span.attempt.task_id].append(span)
    tasks = []
    for task_id in sorted(attempts, key=lambda name: (len(name), name)):
        tries = attempts[task_id]
        won = [s for s in tries if s.attempt.status == "SUCCEEDED" and not s.attempt.revoked]
        if not won:
            continue
        winner = won[-1]
        lost = sum(
            min(span.finish, winner.start) - span.start
            for span in tries
            # A reducer that was pre-empted had only been waiting.
            if span.start < winner.start and (kind == "map" or span.attempt.status == "FAILED")
        )
        tasks.append(_Task(winner, lost))
    return tasks


def _start_up(run: JobRun, submitted: float, first_task: float) -> tuple[float, float, float]:
    """Seconds to the ApplicationMaster's start, from there to the first task, and in a queue."""
    started = (run.master_start_ms or run.launch_ms or 0) / 1000
    first_task = max(first_task, submitted)
    if not submitted <= started <= first_task:
        started = submitted
    waits = [started - submitted, first_task - started]
    master, launch = (MASTER_SECONDS if wait > _QUEUED_AFTER_SECONDS else wait for wait in waits)
    return master, launch, max(0.0, sum(waits) - master - launch)


def _in_map_slots(run: JobRun, memory_key: str) -> float:
    """A container's size, as the number of maps that would fit in it."""
    step = _setting(run, "yarn.scheduler.minimum-allocation-mb", 1024) or 1024
    map_mb = _setting(run, _MAP_MEMORY, 1024) or 1024
    return max(1.0, ceil(_setting(run, memory_key, map_mb) / step) / ceil(map_mb / step))


def _delays_for_locality(run: JobRun) -> bool:
    scheduler = run.settings.get("yarn.resourcemanager.scheduler.class", "CapacityScheduler")
    delay = run.settings.get("yarn.scheduler.capacity.node-locality-delay")
    return scheduler.endswith("CapacityScheduler") and delay not in ("-1", "0")


def _slot_use(spans: Sequence[_Span], reducer_weight: float) -> tuple[int, float, float]:
    """The peak of slots in use, the time that the first wave took to start, and the slot gap."""
    starts: list[float] = []
    finishes: list[float] = []
    for span in spans:
        held = 1 if span.attempt.kind == "map" else round(reducer_weight)
        starts += [span.start] * held
        finishes += [span.finish] * held
    starts.sort()
    finishes.sort()
    slots = ended = 0
    for index, start in enumerate(starts):
        while ended < index and finishes[ended] <= start:
            ended += 1
        slots = max(slots, index + 1 - ended)
    map_starts = [span.start for span in spans if span.attempt.kind == "map"]
    last_map = max(map_starts)
    first_wave = [start for start in starts[:slots] if start <= last_map]
    ramp = 2 * (fmean(first_wave) - starts[0]) if first_wave else 0.0
    # The n-th task to end frees the slot of the n-th task that had to wait.
    gaps = [
        start - finish
        for start, finish in zip(starts[slots:], finishes, strict=False)
        if start <= last_map
    ]
    return slots, ramp, max(0.0, fmean(gaps)) if gaps else SLOT_GAP_SECONDS


def _slow_start(run: JobRun, maps: Sequence[_Task], reduces: Sequence[_Task]) -> float:
    seen = 0.05
    if reduces and len(maps) > 1:
        first = min(task.winner.start for task in reduces)
        if first >= max(task.winner.finish for task in maps):
            seen = 1.0
    return min(1.0, _setting(run, "mapreduce.job.reduce.slowstart.completedmaps", seen))


def _shuffled(span: _Span) -> float:
    moment = (span.attempt.shuffle_finish_ms or 0) / 1000
    return min(max(moment, span.start), span.finish)


def _reducers(
    tasks: Sequence[_Task], maps_end: float, task_start: float
) -> tuple[tuple[Reducer, ...], list[float], list[float]]:
    """The reducers, and the published shuffle times of the first wave and of the later ones."""
    ends = [max(_shuffled(task.winner), min(maps_end, task.winner.finish)) for task in tasks]
    running = [task.winner.start + task_start for task in tasks]
    sizes = [task.winner.attempt.shuffle_bytes or 0 for task in tasks]
    unhindered = [index for index, start in enumerate(running) if start >= maps_end]
    copying = sum(ends[index] - running[index] for index in unhindered)
    copied = sum(sizes[index] for index in unhindered)
    rate = copied / copying if copied and copying > 0 else _FETCH_RATE
    reducers, first_wave, later = [], [], []
    first_end = min((task.winner.finish for task in tasks), default=0.0)
    for task, end, start, size in zip(tasks, ends, running, sizes, strict=True):
        fetch, lag = end - start, max(0.0, end - maps_end)
        if start >= maps_end:
            lag = min(lag, HEARTBEAT_SECONDS)
        else:
            fetch = min(fetch, size / rate)
        reducers.append(Reducer(max(0.0, fetch), lag, task.winner.finish - end + task.lost_seconds))
        if task.winner.start < first_end:
            first_wave.append(max(0.0, _shuffled(task.winner) - max(maps_end, task.winner.start)))
        else:
            later.append(_shuffled(task.winner) - task.winner.start)
    return tuple(reducers), first_wave, later


def _fixed_work(tasks: Sequence[_Task], reducers: Sequence[Reducer]) -> float:
    """The time of a reducer with no input: fitted where partitions differ enough to show it."""
    sizes = [task.winner.attempt.shuffle_bytes or 0 for task in tasks]
    work = [reducer.work_seconds for reducer in reducers]
    if not work:
        return 0.0
    uneven = len(work) > 3 and max(sizes) > 2 * min(sizes) and len(set(work)) > 1
    if uneven and correlation(sizes, work) > 0.8:
        return min(max(0.0, linear_regression(sizes, work).intercept), *work)
    # Reading a small input cannot be what took the time.
    small = all(task.winner.attempt.shuffle_bytes is not None for task in tasks) and (
        median(sizes) < 2**16
    )
    return min(work) if small else min(_REDUCER_COMMIT_SECONDS, *work)
