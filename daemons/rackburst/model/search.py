"""The best share and wait for each strategy."""

from collections.abc import Iterator
from math import inf

from msgspec.structs import replace

from rackburst.model.question import Question
from rackburst.model.simulator import Course, Simulator
from rackburst.model.strategy import Kind, Strategy

# A more involved plan must be this much faster, or as fast with this much less traffic.
_MARGIN = 0.005
_LESS_TRAFFIC = 0.8
# Losing a cloud node costs a reducer its whole shuffle, so one goes there only for a clear gain.
_REDUCERS_MARGIN = 0.03
# Cheapest to simulate first, so that the others can be given up early.
_SEARCH_ORDER: tuple[Kind, ...] = ("remote", "wait", "gated", "staged", "two-rack")


def best_course(
    simulator: Simulator,
    question: Question,
    nodes: int,
    kinds: tuple[Kind, ...],
    finely: bool = False,
) -> Course | None:
    """The fastest way to use `nodes` with any of `kinds`."""
    best = None
    natural = simulator.natural_share(nodes) if question.share is None else question.share
    for kind in _SEARCH_ORDER:
        if kind in kinds:
            for strategy in _candidates(question, kind, natural, finely):
                limit = best.seconds * (1 + _MARGIN) if best else inf
                course = simulator.run(nodes, strategy, question.iterations, limit)
                if course and (not best or _is_better(course, best)):
                    best = course
    return best


def with_cloud_reducers_if_faster(simulator: Simulator, nodes: int, course: Course) -> Course:
    """Reducers that wait on-premise for the cloud's maps hold slots that other maps could use."""
    let_in = replace(course.strategy, cloud_reducers=True)
    changes = simulator.has_reducers(let_in) and not simulator.has_reducers(course.strategy)
    if not changes or simulator.reducers_part_of_slots < _REDUCERS_MARGIN:
        return course
    other = simulator.run(nodes, let_in, len(course.steps))
    return other if other and other.seconds < course.seconds * (1 - _REDUCERS_MARGIN) else course


def _is_better(course: Course, best: Course) -> bool:
    if abs(course.seconds / best.seconds - 1) > _MARGIN:
        return course.seconds < best.seconds
    return course.bytes_in < _LESS_TRAFFIC * best.bytes_in


def _candidates(question: Question, kind: Kind, natural: float, finely: bool) -> Iterator[Strategy]:
    if kind in ("remote", "two-rack"):
        yield Strategy(kind, float(kind == "two-rack"))
        return
    if not natural and kind not in question.strategies[:1]:
        return
    # The link can feed part of the cloud's share as it is read, with nothing staged for it.
    parts = (1.0, 0.75, 0.5, 0.25, 1.2) if finely else (1.0, 0.5)
    shares = [min(1.0, natural * part) for part in parts] if question.share is None else [natural]
    if kind == "gated":
        # A gated slot with nothing staged for it stays shut, so it gets no smaller share.
        shares = [share for share in shares if share >= shares[0]]
    waits = [question.wait or 0.0] if kind == "wait" else [0.0]
    if kind == "wait" and question.wait is None:
        # A share given without a wait means all of it, as with `stage --wait`.
        waits = [1.0] if question.share else [1.0, 0.75, 0.5, 0.25] if finely else [1.0, 0.5]
    for wait in waits:
        for share in shares if wait in (0, 1) else shares[:1]:
            yield Strategy(kind, share, wait)
