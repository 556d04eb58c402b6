"""Rank the recurring jobs among many runs by what a burst would gain."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import median_low

from msgspec import Struct
from msgspec.structs import replace

from rackburst.advice.answer import advise
from rackburst.advice.profiles import SAME_SIZE, build_profile, in_order, recurring_name, streaks
from rackburst.errors import RackburstError
from rackburst.model.question import MAX_ITERATIONS, Question, Verdict
from rackburst.model.run import JobRun
from rackburst.model.setup import Setup


class Prospect(Struct, frozen=True, kw_only=True):
    job: str
    user: str | None
    runs: int
    maps: int
    # The usual number of runs in a row, unless the question gave one.
    iterations: int
    verdict: Verdict
    reason: str
    cloud_nodes: int = 0
    # For one burst, and for all the runs seen. None when the runs allow no advice.
    on_premise_seconds: float | None = None
    seconds: float | None = None
    cost: float | None = None
    cost_complete: bool = False
    total_saved_seconds: float | None = None


def rank_jobs(
    runs: Sequence[JobRun], setup: Setup, question: Question, iterations: int | None = None
) -> list[Prospect]:
    """The greatest gain first. Without `iterations`, each job repeats as its runs did."""
    prospects = [
        _prospect(group, setup, question, iterations)
        for group in _same_jobs(runs)
        if len(group) > 1
    ]
    return sorted(prospects, key=lambda each: (-(each.total_saved_seconds or 0), -each.runs))


def _maps(run: JobRun) -> int:
    return len({attempt.task_id for attempt in run.attempts if attempt.kind == "map"})


def _same_jobs(runs: Sequence[JobRun]) -> Iterator[list[JobRun]]:
    """Runs with one name and user, and about one size. Nameless runs cannot be told apart."""
    named = defaultdict(list)
    for run in in_order([run for run in runs if run.name.strip()]):
        named[recurring_name(run.name), run.user].append((_maps(run), run))
    for sized in named.values():
        sized.sort(key=lambda each: -each[0])
        while sized:
            alike = [run for maps, run in sized if maps * SAME_SIZE >= sized[0][0]]
            yield in_order(alike)
            sized = sized[len(alike) :]


def _prospect(
    runs: list[JobRun], setup: Setup, question: Question, iterations: int | None
) -> Prospect:
    iterations = iterations or min(median_low(streaks(runs)), MAX_ITERATIONS)
    unsure = Prospect(
        job=runs[-1].name,
        user=runs[-1].user,
        runs=len(runs),
        maps=_maps(runs[-1]),
        iterations=iterations,
        verdict="unsure",
        reason="",
    )
    try:
        asked = replace(question, iterations=iterations, compare=False)
        advice = advise(build_profile(runs), setup, asked)
    except RackburstError as error:
        return replace(unsure, reason=error.cause)
    if advice.verdict == "unsure":
        return replace(unsure, reason=advice.reason)
    chosen = advice.recommended
    saved = (advice.on_premise_seconds - chosen.seconds) * len(runs) / iterations
    return replace(
        unsure,
        verdict=advice.verdict,
        reason=advice.reason,
        cloud_nodes=chosen.cloud_nodes,
        on_premise_seconds=advice.on_premise_seconds,
        seconds=chosen.seconds,
        cost=chosen.cost,
        cost_complete=chosen.cost_complete,
        total_saved_seconds=round(saved, 3),
    )
