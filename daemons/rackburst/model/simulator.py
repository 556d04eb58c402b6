"""A whole burst: boot, staging, and iteration after iteration."""

from math import ceil, inf
from typing import NamedTuple

from rackburst.model.conditions import Conditions
from rackburst.model.job import JobModel, JobResult
from rackburst.model.link import Link
from rackburst.model.map_phase import Cluster
from rackburst.model.profile import Profile
from rackburst.model.setup import Setup
from rackburst.model.strategy import Strategy

# Above this many tasks, slots are simulated in groups.
EXACT_TASKS = 400
# In a long run, slow staging is simulated at this many points and interpolated between them.
_STAGING_POINTS = 6
_SHORT_RUN = 12


class Step(NamedTuple):
    """One iteration. Staged bytes include what was in the cloud before the burst."""

    seconds: float
    cloud_maps: float
    # Remote reads, shuffle and output, without staging.
    bytes_in: float
    bytes_out: float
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


class Simulator:
    def __init__(self, profile: Profile, setup: Setup) -> None:
        self.conditions = Conditions(profile, setup)
        self._profile, self._setup = profile, setup
        self._models: dict[bool, list[JobModel]] = {}
        self._steady: dict[tuple[int, float, bool, bool], Step] = {}
        self._main = profile.jobs.index(profile.main_job)
        self._small = all(
            len(job.map_seconds) + (setup.reduces or len(job.reducers)) <= EXACT_TASKS
            for job in profile.jobs
        )
        self.input_bytes = profile.main_job.input_bytes
        self.staged_already = self.whole_files(setup.dataset.staged) if setup.dataset.staged else 0

    def whole_files(self, share: float) -> float:
        """The bytes that staging `share` of the input really moves."""
        splits = self._jobs(self._small)[self._main].splits()
        return splits.whole_files(share * self.input_bytes)

    def natural_share(self, nodes: int) -> float:
        """The part of the input that the cloud would read if all of it were there."""
        if not self.input_bytes:
            return 0.0
        link = Link(self.conditions.network(), inf, 0, 0)
        return (
            self._job(self._main, nodes, Strategy("staged"), link, 0).cloud_bytes / self.input_bytes
        )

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
            step = self._iterate(nodes, strategy, staged, target, boot - now, begins - now)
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
        strategy = Strategy(strategy.kind, self._share(strategy, target), strategy.wait)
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
        middle = self._iterate(nodes, strategy, staged + gain * (count + 1) / 2, inf, 0, 0)
        gain, staged = middle.staged_after - middle.staged_before, first.staged_after
        count = min(count, ceil((target - staged) / gain) - 1)
        return [first] + [
            Step(*middle[:4], staged + gain * index, staged + gain * (index + 1), True)
            for index in range(count)
        ]

    def _settled(self, nodes: int, strategy: Strategy, staged: float) -> Step:
        key = (nodes, staged, strategy.kind == "gated", strategy.kind == "two-rack")
        if key not in self._steady:
            self._steady[key] = self._iterate(nodes, strategy, staged, staged, 0, 0)
        return self._steady[key]

    def _iterate(
        self,
        nodes: int,
        strategy: Strategy,
        staged: float,
        target: float,
        boot: float,
        begins: float,
    ) -> Step:
        """One iteration, with `boot` and `begins` counted from its submission."""
        network = self.conditions.network(strategy.kind == "two-rack")
        before, ended = staged, None
        now = cloud_maps = bytes_in = bytes_out = 0.0
        for index in range(len(self._profile.jobs)):
            link = Link(network, staged, target, begins - now, self.staged_already)
            result = self._job(index, nodes, strategy, link, boot - now)
            seconds = result.seconds + self.conditions.between_jobs_seconds
            link.advance(seconds)
            if link.staging_ended is not None:
                ended = now + link.staging_ended
            now += seconds
            staged = link.staged
            cloud_maps += result.cloud_maps
            bytes_in += link.bytes_in
            bytes_out += link.bytes_out
        seconds = now - self.conditions.between_jobs_seconds
        return Step(
            seconds, cloud_maps, bytes_in, bytes_out, before, staged, staged > before, ended
        )

    def _job(
        self, index: int, nodes: int, strategy: Strategy, link: Link, boot: float
    ) -> JobResult:
        # Staying on-premise is simulated once, so it can afford every detail.
        exact = self._small or not nodes
        model, cloud = self._jobs(exact)[index], self._setup.cloud
        cluster = Cluster(
            *self.conditions.slots_for(model.profile, nodes),
            boot,
            cloud.node_speed,
            cloud.runs_reducers,
            strategy.kind == "gated",
            self.conditions.map_slowdown,
            exact,
        )
        return model.run(cluster, link, model.splits(strategy.kind == "two-rack"), link.arrived())

    def _jobs(self, exact: bool) -> list[JobModel]:
        if exact not in self._models:
            main = self._profile.main_job
            self._models[exact] = [
                JobModel(
                    job,
                    self._setup.reduces if job is main else None,
                    self._setup.dataset if self._profile.reads_input(job) else None,
                    exact,
                )
                for job in self._profile.jobs
            ]
        return self._models[exact]
