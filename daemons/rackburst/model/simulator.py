"""A whole burst: boot, staging, and iteration after iteration."""

from functools import cached_property
from math import ceil, floor, inf
from statistics import fmean
from typing import NamedTuple

from msgspec.structs import replace

from rackburst.model.conditions import Conditions
from rackburst.model.gate import PASS_SECONDS
from rackburst.model.job import JobModel, JobResult
from rackburst.model.link import Link
from rackburst.model.map_phase import Cluster
from rackburst.model.profile import Profile
from rackburst.model.reuse import changed_for
from rackburst.model.setup import Setup
from rackburst.model.slow_start import ask_delay
from rackburst.model.strategy import STAY, Strategy

# Above this many tasks, slots are simulated in groups.
EXACT_TASKS = 400
_QUICK_EXACT_TASKS = 64
# In a long run, slow staging is simulated at this many points and interpolated between them.
_STAGING_POINTS = 6
_SHORT_RUN = 12
_DRAWS_ON_PREMISE = 12
# A part of an iteration, and the steps in which the chance of a landing is counted.
_NOTICEABLE = 0.05
_ODDS = 16


class Step(NamedTuple):
    """One iteration. Staged bytes include what was in the cloud before the burst."""

    seconds: float
    cloud_maps: float
    # Remote reads, shuffle and output, without staging.
    bytes_in: float
    bytes_out: float
    # Of `seconds`, over what Hadoop leaves to chance.
    variance: float
    staged_before: float
    # At the next submission.
    staged_after: float
    # Whether data was being staged; and when that ended, if it did so in this iteration.
    moving: bool = False
    staging_ended: float | None = None


class Course(NamedTuple):
    """What happens from the moment that nodes are asked for."""

    strategy: Strategy
    wait_seconds: float
    steps: list[Step]
    seconds: float
    # How many bytes staging sent, and over what time.
    staging_bytes: float
    staging_span: tuple[float, float] | None

    @property
    def bytes_in(self) -> float:
        return self.staging_bytes + sum(step.bytes_in for step in self.steps)

    @property
    def bytes_out(self) -> float:
        return sum(step.bytes_out for step in self.steps)


class _Start(NamedTuple):
    """How things stand when an iteration is submitted. Times count from then."""

    staged: float
    target: float
    boot: float = 0.0
    begins: float = 0.0


def _mean(steps: list[Step]) -> Step:
    seconds, cloud_maps, bytes_in, bytes_out = map(fmean, list(zip(*steps, strict=True))[:4])
    variance = fmean((step.seconds - seconds) ** 2 for step in steps)
    middle = sorted(steps, key=lambda step: (step.staged_after, step.seconds))[len(steps) // 2]
    return Step(seconds, cloud_maps, bytes_in, bytes_out, variance, *middle[5:])


class Simulator:
    def __init__(self, profile: Profile, setup: Setup, draws: int = 1, quick: bool = False) -> None:
        """Each iteration of a burst is the mean of `draws` simulations, each with its own luck."""
        self.conditions = Conditions(profile, setup)
        self._draws = draws
        self._dataset = setup.dataset
        if not setup.dataset.files:
            self._dataset = replace(setup.dataset, files=profile.main_job.input_files)
        self._profile, self._setup = profile, setup
        self._models: dict[bool, list[JobModel]] = {}
        self._steady: dict[tuple[int, float, bool, str], Step] = {}
        self._main = profile.jobs.index(profile.main_job)
        exact_tasks = _QUICK_EXACT_TASKS if quick else EXACT_TASKS
        self._small = all(
            len(job.map_seconds) + (setup.reduces or len(job.reducers)) <= exact_tasks
            for job in profile.jobs
        )
        self.reducers_part_of_slots = max(
            ((job is profile.main_job and setup.reduces) or len(job.reducers))
            * job.slots_per_reducer
            / self.conditions.slots_for(job, 0)[0]
            for job in profile.jobs
        )
        self.input_bytes = profile.main_job.input_bytes
        self._reads_data = profile.main_job.reads_data
        self.staged_already = self.whole_files(setup.dataset.staged) if setup.dataset.staged else 0

    def whole_files(self, share: float) -> float:
        """The bytes that staging `share` of the input really moves."""
        splits = self._jobs(self._small)[self._main].splits()
        return splits.whole_files(share * self.input_bytes)

    def has_reducers(self, strategy: Strategy) -> bool:
        """Whether reducers may take cloud slots."""
        cloud = self._setup.cloud
        return cloud.runs_reducers and (strategy.cloud_reducers or not cloud.guarded)

    def natural_share(self, nodes: int) -> float:
        """The part of the input that the cloud would read if all of it were there."""
        if not self._reads_data:
            return 0.0
        read = self._jobs(self._small)[self._main].profile.input_bytes or inf
        # Without the gate, the ApplicationMaster may take one of the cloud's slots.
        results = (
            self._job(self._main, nodes, way, Link(self.conditions.network(), inf, 0, 0), 0, 0)
            for way in (Strategy("staged"), Strategy("gated"))
        )
        return max(result.cloud_bytes for result in results) / read

    def run(
        self, nodes: int, strategy: Strategy, iterations: int, give_up: float = inf
    ) -> Course | None:
        """Simulate a burst. None as soon as it is clear that it takes longer than `give_up`."""
        conditions, between = self.conditions, self.conditions.between_jobs_seconds
        staged = before = self.staged_already if nodes else 0.0
        target = max(staged, self.whole_files(strategy.share)) if nodes else 0.0
        network = conditions.network(strategy.kind == "two-rack")
        boot = self._setup.cloud.boot_seconds if nodes else 0.0
        begins = boot + conditions.staging_delay_seconds
        now, ended = 0.0, None
        if strategy.wait:
            now = boot
            if (awaited := target * strategy.wait) > staged:
                now = begins + (awaited - staged) / network.staging_rate
                staged, ended = awaited, now if awaited >= target else None
                # Whoever waits needs one more pass to see the data, and to finish its files.
                now += PASS_SECONDS
        wait = now

        steps: list[Step] = []
        fastest = self._settled(nodes, strategy, target).seconds if give_up < inf else 0.0
        while left := iterations - len(steps):
            if now + left * (fastest + between) - between > give_up:
                return None
            if staged >= target and now >= boot:
                steps += [step := self._settled(nodes, strategy, staged)] * left
                now += left * (step.seconds + between)
                break
            if now < boot:
                alone = self._settled(0, STAY, staged)
                early = min(left, int((boot - now) / ((alone.seconds + between) or inf)))
                if early:
                    steps += [alone] * early
                    now += early * (alone.seconds + between)
                    continue
            step = self._iterate(nodes, strategy, _Start(staged, target, boot - now, begins - now))
            batch = [step]
            if iterations > _SHORT_RUN and now >= begins and step.staging_ended is None:
                batch = self._stretch(step, nodes, strategy, target, left)
            for step in batch:
                if step.staging_ended is not None:
                    ended = now + step.staging_ended
                now += step.seconds + between
            steps += batch
            staged = step.staged_after
        seconds = now - between
        span = (begins, min(ended or seconds, seconds)) if staged > before else None
        copied = (staged - before) * (conditions.dilution if strategy.kind == "two-rack" else 1)
        strategy = replace(strategy, share=self._share(strategy, target))
        return Course(strategy, wait, steps, seconds, copied, span)

    def _share(self, strategy: Strategy, target: float) -> float:
        return min(1.0, target / self.input_bytes) if strategy.share and target else 0.0

    def _stretch(
        self, first: Step, nodes: int, strategy: Strategy, target: float, left: int
    ) -> list[Step]:
        """While staging crawls, let one iteration in the middle stand for several."""
        staged, gain = first.staged_before, first.staged_after - first.staged_before
        stride = min(target / _STAGING_POINTS, target - staged - gain)
        count = min(left - 1, int(stride / gain) if gain > 0 else left)
        if count < 2:
            return [first]
        middle = self._iterate(nodes, strategy, _Start(staged + gain * (count + 1) / 2, target))
        gain, staged = middle.staged_after - middle.staged_before, first.staged_after
        count = min(count, ceil((target - staged) / gain) - 1)
        return [first] + [
            Step(*middle[:5], staged + gain * index, staged + gain * (index + 1), True)
            for index in range(count)
        ]

    def _settled(self, nodes: int, strategy: Strategy, staged: float) -> Step:
        kind = strategy.kind
        key = (
            nodes,
            staged,
            self.has_reducers(strategy),
            kind if kind in ("gated", "two-rack") else "",
        )
        if key not in self._steady:
            self._steady[key] = self._iterate(nodes, strategy, _Start(staged, staged))
        return self._steady[key]

    def _iterate(self, nodes: int, strategy: Strategy, start: _Start) -> Step:
        if nodes and not self._small and self._one_reducer_counts and self.has_reducers(strategy):
            return self._over_landings(nodes, strategy, start)
        draws = (self._draws if nodes else _DRAWS_ON_PREMISE) if self._small else 1
        steps = [
            self._draw(nodes, strategy, start, (index + 0.5) / draws) for index in range(draws)
        ]
        return _mean(steps) if draws > 1 else steps[0]

    @cached_property
    def _one_reducer_counts(self) -> bool:
        """Whether a single reducer more behind the link would show in an iteration's time."""
        job = self._jobs(False)[self._main].profile
        if not job.reducers:
            return False
        crossing = job.shuffle_bytes / len(job.reducers) / self.conditions.rate_in
        return crossing > _NOTICEABLE * self._settled(0, STAY, 0).seconds

    def _over_landings(self, nodes: int, strategy: Strategy, start: _Start) -> Step:
        """Reducers land in the cloud as often as maps do, but only in whole numbers."""
        none = self._draw(nodes, strategy, start, 0.5, landing=0)
        maps = sum(len(model.profile.map_seconds) for model in self._jobs(False))
        reducers = len(self._jobs(False)[self._main].profile.reducers)
        due = reducers * none.cloud_maps / maps
        if self._setup.cloud.guarded and 2 * none.cloud_maps > maps:
            # The guard leaves the premises no more than their part.
            due = max(due, floor(due + 0.5))
        fewer, chance = divmod(round(_ODDS * due), _ODDS)
        steps = [self._draw(nodes, strategy, start, 0.5, fewer) if fewer else none] * (
            _ODDS - chance
        )
        if chance:
            steps += [self._draw(nodes, strategy, start, 0.5, fewer + 1)] * chance
        return _mean(steps)

    def _draw(
        self, nodes: int, strategy: Strategy, start: _Start, luck: float, landing: int | None = None
    ) -> Step:
        network = self.conditions.network(strategy.kind == "two-rack")
        staged, ended = start.staged, None
        now = cloud_maps = bytes_in = bytes_out = 0.0
        for index in range(len(self._profile.jobs)):
            link = Link(network, staged, start.target, start.begins - now, self.staged_already)
            lands = landing if index == self._main else None
            result = self._job(index, nodes, strategy, link, start.boot - now, luck, lands)
            seconds = result.seconds + self.conditions.between_jobs_seconds
            link.advance(seconds)
            if link.staging_ended is not None:
                ended = now + link.staging_ended
            now += seconds
            staged = link.staged
            cloud_maps += result.cloud_maps
            bytes_in += link.bytes_in + min(nodes, result.cloud_maps) * self._dataset.job_file_bytes
            bytes_out += link.bytes_out
        seconds = now - self.conditions.between_jobs_seconds
        moving = staged > start.staged
        return Step(
            seconds, cloud_maps, bytes_in, bytes_out, 0, start.staged, staged, moving, ended
        )

    def _job(
        self,
        index: int,
        nodes: int,
        strategy: Strategy,
        link: Link,
        boot: float,
        luck: float,
        landing: int | None = None,
    ) -> JobResult:
        """`luck` is between 0 and 1."""
        # Staying on-premise is simulated once, so it can afford every detail.
        exact = self._small or not nodes
        model, cloud, conditions = self._jobs(exact)[index], self._setup.cloud, self.conditions
        job, gated = model.profile, strategy.kind == "gated"
        on_premise, in_cloud = conditions.slots_for(job, nodes)
        # The ApplicationMaster goes to whichever node reports first, and frees its slots here.
        may_move = cloud.runs_masters and not (cloud.guarded or gated) and boot <= 0
        fits = job.master_slots <= min(conditions.node_slots, in_cloud)
        if may_move and fits and luck < nodes / (nodes + conditions.hosts):
            on_premise, in_cloud = on_premise + job.master_slots, in_cloud - job.master_slots
        readers = min(nodes, len(job.map_seconds))
        if link.staged < link.target:
            readers += link.network.staging_streams
        cluster = Cluster(
            on_premise=on_premise,
            cloud=in_cloud,
            on_premise_nodes=conditions.hosts,
            cloud_nodes=min(nodes, in_cloud),
            cloud_ready=boot,
            cloud_setup=self._dataset.job_file_bytes * readers / conditions.rate_in,
            cloud_speed=cloud.node_speed,
            cloud_reducers=self.has_reducers(strategy),
            gated=gated,
            in_listing_order=strategy.kind != "two-rack",
            alpha=conditions.map_slowdown,
            exact=exact,
            seed=int(luck * 2**20) + index,
            # A stride through the draws keeps this apart from the ApplicationMaster's place.
            ask_seconds=ask_delay(job, luck * 7 % 1),
            landing=landing,
            guarded=cloud.guarded,
        )
        result = model.run(cluster, link, model.splits(strategy.kind == "two-rack"), link.arrived())
        if exact:
            return result
        return result._replace(seconds=result.seconds * self._grouping_corrections[index])

    @cached_property
    def _grouping_corrections(self) -> list[float]:
        """For each job, so that the error of grouping slots is not taken for a burst's gain."""

        def on_premise(model: JobModel, exact: bool) -> float:
            slots, _ = self.conditions.slots_for(model.profile, 0)
            cluster = Cluster(slots, exact=exact, ask_seconds=ask_delay(model.profile, 0.5))
            link = Link(self.conditions.network(), 0, 0, 0)
            return model.run(cluster, link, model.splits(), 0).seconds or 1.0

        return [
            on_premise(detailed, True) / on_premise(grouped, False)
            for detailed, grouped in zip(self._jobs(True), self._jobs(False), strict=True)
        ]

    def _jobs(self, exact: bool) -> list[JobModel]:
        if exact not in self._models:
            main = self._profile.main_job
            self._models[exact] = [
                JobModel(
                    job,
                    self._setup.reduces if job is main else None,
                    self._dataset if self._profile.reads_input(job) else None,
                    exact,
                    changed_for(self._profile, job, self._setup.changed),
                )
                for job in self._profile.jobs
            ]
        return self._models[exact]
