"""Pick one option, and say over how many iterations it holds."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from rackburst.model.options import Options
from rackburst.model.question import MAX_ITERATIONS, Option, Question
from rackburst.model.search import best_course, with_cloud_reducers_if_faster
from rackburst.model.simulator import Course

# A smaller gain is within the error of the prediction, and not worth renting anything for.
WORTHWHILE_GAIN = 0.05
BREAK_EVEN_HORIZON = 1_000
# Options this close to the fastest count as equally fast.
_TIE = 1.01
# In parts of the on-premise time: options this close to the knee are as good a buy.
_AS_HIGH = 0.03

Basis = Literal[
    "knee", "budget", "deadline", "tight deadline", "missed deadline", "no gain", "too dear"
]


class Choice(NamedTuple):
    option: Option
    basis: Basis


def choose(stay: Option, bursts: Sequence[Option], question: Question) -> Choice:
    faster = [option for option in bursts if option.candidate and option.seconds < stay.seconds]
    limit = question.max_cost
    affordable = [option for option in faster if limit is None or _spend(option) <= limit]
    if (deadline := question.deadline_seconds) is not None:
        if sure := [each for each in (stay, *affordable) if each.interval_seconds[1] <= deadline]:
            return Choice(min(sure, key=_spend), "deadline")
        if likely := [each for each in (stay, *affordable) if each.seconds <= deadline]:
            return Choice(_fastest(likely), "tight deadline")
    paying = [option for option in affordable if gain(stay, option) >= WORTHWHILE_GAIN]
    if deadline is not None:
        return Choice(_fastest(paying or [stay]), "missed deadline")
    if not paying:
        dear = any(gain(stay, option) >= WORTHWHILE_GAIN for option in faster)
        return Choice(stay, "too dear" if dear else "no gain")
    if limit is not None:
        return Choice(_fastest(paying), "budget")
    return Choice(_knee(stay, paying), "knee")


def gain(stay: Option, option: Option) -> float:
    """The part of the on-premise time that `option` saves."""
    return 1 - option.seconds / stay.seconds if stay.seconds else 0.0


def _spend(option: Option) -> float:
    return option.cost or option.node_hours * (option.cost is None)


def _fastest(options: Sequence[Option]) -> Option:
    best = min(option.seconds for option in options)
    close = [option for option in options if option.seconds <= best * _TIE]
    return min(close, key=lambda option: (_spend(option), option.node_hours))


def _knee(stay: Option, paying: Sequence[Option]) -> Option:
    """The option furthest above the line from staying to the fastest burst."""
    fastest = _fastest(paying)
    if not _spend(fastest):
        return fastest
    worth = gain(stay, fastest) / _spend(fastest)
    heights = [gain(stay, option) - worth * _spend(option) for option in paying]
    # A job that scales well has no knee, and whole waves alone would pick one.
    level = max(heights) - _AS_HIGH
    return _fastest([each for each, height in zip(paying, heights, strict=True) if height >= level])


def break_even_iterations(options: Options, chosen: Option) -> int | None:
    """The fewest iterations from which this many nodes gain enough to be advised."""
    between = options.conditions.between_jobs_seconds
    on_premise = options.stay.iterations[0].seconds + between
    simulator, question, nodes = options.simulator, options.question, chosen.cloud_nodes
    horizon = replace(
        question, nodes=(nodes,), iterations=max(BREAK_EVEN_HORIZON, question.iterations)
    )
    found = (best_course(simulator, horizon, nodes, (kind,)) for kind in question.strategies)
    courses = [each and with_cloud_reducers_if_faster(simulator, nodes, each) for each in found]
    courses.append(simulator.run(nodes, chosen.plan, horizon.iterations))
    counts = []
    for course in filter(None, courses):
        lead, last_behind = -course.wait_seconds, 0
        for count, step in enumerate(course.steps, 1):
            lead += on_premise - step.seconds - between
            if lead < WORTHWHILE_GAIN * (count * on_premise - between):
                last_behind = count
        if last_behind < horizon.iterations:
            counts.append(last_behind + 1)
    # The iterations asked about were simulated with more care, and have the last word.
    if gain(options.stay, chosen) >= WORTHWHILE_GAIN:
        return min([question.iterations, *counts])
    return max(question.iterations + 1, min(counts)) if counts else None


def iterations_for_budget(options: Options, chosen: Option, budget: float) -> int:
    """How many iterations of `chosen` the budget pays for, up to the limit on iterations."""

    def too_dear(iterations: int) -> bool:
        course: Course | None = options.simulator.run(chosen.cloud_nodes, chosen.plan, iterations)
        assert course
        return (options.bill(chosen.cloud_nodes, course).cost or 0.0) > budget

    return bisect_left(range(1, MAX_ITERATIONS + 1), True, key=too_dear)
