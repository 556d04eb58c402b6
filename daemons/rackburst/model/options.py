"""Simulated bursts, priced and set beside the published bounds."""

from itertools import groupby
from math import sqrt

from rackburst.model.bounds import map_bounds, reduce_bounds, usable_map_slots
from rackburst.model.cost import Bill, bill
from rackburst.model.interval import half_width, interval
from rackburst.model.profile import JobProfile, Profile
from rackburst.model.question import Iteration, Option, Question
from rackburst.model.reduce_phase import with_reducers
from rackburst.model.reuse import changed_for, incremental
from rackburst.model.search import best_course, with_cloud_reducers_if_faster
from rackburst.model.setup import Setup
from rackburst.model.simulator import Course, Simulator
from rackburst.model.strategy import KINDS, STAY, Kind, Strategy

# A longer sweep lists the fastest strategy at each node count, and all of them at one.
DETAILED_NODE_COUNTS = 8
_MOST_DRAWS = 32
_TASKS_DRAWN = 4000


class Options:
    def __init__(self, profile: Profile, setup: Setup, question: Question) -> None:
        self.profile, self.setup, self.question = profile, setup, question
        # Searching takes one draw of luck. What it finds gets as many as the question affords.
        self.simulator = self._averaging = Simulator(profile, setup, quick=question.quick)
        tasks = sum(len(job.map_seconds) + len(job.reducers) for job in profile.jobs)
        counts = len(set(question.nodes) - {0})
        self.detailed = counts <= DETAILED_NODE_COUNTS and not question.quick
        draws = min(_MOST_DRAWS, _TASKS_DRAWN // (tasks * max(1, counts)))
        if self.detailed and draws > 1:
            self._averaging = Simulator(profile, setup, draws)
        self.conditions = self.simulator.conditions
        # With only the maps that run.
        self.main_job = self._as_run(profile.main_job)
        self._jobs = [
            (
                self._as_run(job),
                job.input_bytes / len(job.map_seconds) if profile.reads_input(job) else None,
            )
            for job in profile.jobs
        ]
        self.stay = self.pinned(0, STAY)

    def pinned(self, nodes: int, strategy: Strategy) -> Option:
        course = self._averaging.run(nodes, strategy, self.question.iterations)
        assert course
        return self._option(nodes, course)

    def best(self, nodes: int, kinds: tuple[Kind, ...]) -> Option | None:
        course = best_course(self.simulator, self.question, nodes, kinds, self.detailed)
        if course and self._averaging is not self.simulator:
            course = self._averaging.run(nodes, course.strategy, self.question.iterations)
        if not course:
            return None
        return self._option(nodes, with_cloud_reducers_if_faster(self._averaging, nodes, course))

    def each_strategy(self, nodes: int) -> list[Option]:
        kinds = KINDS if self.question.compare else self.question.strategies
        return [option for kind in kinds if (option := self.best(nodes, (kind,)))]

    def bill(self, nodes: int, course: Course) -> Bill:
        rented = course.seconds + self.setup.cloud.drain_seconds
        return bill(self.question.prices, nodes, rented, course.bytes_in, course.bytes_out)

    def _as_run(self, job: JobProfile) -> JobProfile:
        changed = changed_for(self.profile, job, self.setup.changed)
        if job is self.profile.main_job and self.setup.reduces:
            job = with_reducers(job, self.setup.reduces)
        return job if changed is None else incremental(job, changed).job

    def _option(self, nodes: int, course: Course) -> Option:
        iterations, low, high = self._published(nodes, course)
        charge, strategy = self.bill(nodes, course), course.strategy
        chance = sqrt(sum(step.variance for step in course.steps)) / (course.seconds or 1)
        half = half_width(self.profile, self.setup, nodes, chance)
        shortest, longest = interval(course.seconds, half)
        bytes_in, bytes_out = round(course.bytes_in), round(course.bytes_out)
        span = course.staging_span
        return Option(
            cloud_nodes=nodes,
            strategy=strategy.kind,
            share=strategy.share,
            wait=strategy.wait,
            cloud_reducers=nodes > 0 and self.simulator.has_reducers(strategy),
            candidate=not nodes or strategy.kind in self.question.strategies,
            seconds=round(course.seconds, 3),
            interval_seconds=(round(shortest, 3), round(longest, 3)),
            bounds_seconds=(round(low, 4), round(high, 4)),
            wait_seconds=round(course.wait_seconds, 3),
            staging_seconds=span and (round(span[0], 3), round(span[1], 3)),
            node_hours=round(charge.node_hours, 6),
            cost=charge.cost and round(charge.cost, 6),
            cost_complete=not charge.unpriced,
            unpriced=charge.unpriced,
            link_bytes=bytes_in + bytes_out,
            link_bytes_in=bytes_in,
            link_bytes_out=bytes_out,
            staging_bytes=round(course.staging_bytes),
            iterations=iterations,
        )

    def _published(self, nodes: int, course: Course) -> tuple[list[Iteration], float, float]:
        """α and k_Mi of each iteration, and the bounds that follow from them."""
        iterations: list[Iteration] = []
        main = self.profile.jobs.index(self.profile.main_job) if len(self._jobs) > 1 else 0
        repeats = [(step, len(list(same))) for step, same in groupby(course.steps)]
        alphas = [self.conditions.alpha if step.moving else 1.0 for step, _ in repeats]
        low = high = 0.0
        for index, (job, bytes_per_map) in enumerate(self._jobs):
            on_premise, cloud = self.conditions.slots_for(job, nodes)
            reduce_low, reduce_high = reduce_bounds(job, on_premise)
            for (step, count), alpha in zip(repeats, alphas, strict=True):
                slots: float = on_premise
                if bytes_per_map is not None:
                    slots = usable_map_slots(
                        on_premise, on_premise + cloud, step.staged_before, bytes_per_map
                    )
                map_low, map_high = map_bounds(job, slots, alpha)
                low += count * (map_low + reduce_low)
                high += count * (map_high + reduce_high)
                if index == main:
                    staged = int(step.staged_before)
                    seconds = int(step.seconds * 1000 + 0.5) / 1000
                    iterations += [
                        Iteration(seconds, alpha, slots, round(step.cloud_maps, 1), staged)
                    ] * count
        return (iterations, 0.0, 0.0) if self.setup.changed == 0 else (iterations, low, high)
