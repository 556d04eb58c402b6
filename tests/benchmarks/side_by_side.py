"""On-premise, `two-rack`, `remote`, rackburst's own choice and the limit, on paced jobs."""

import json
from contextlib import contextmanager
from functools import partial
from itertools import count, product
from statistics import fmean
from typing import NamedTuple

from msgspec.structs import replace

from rackburst.advice import Cloud, Setup, Strategy, predict, typed_profile
from rackburst.lab import workload
from rackburst.lab.spec import BLOCK_BYTES, LabSpec
from rackburst.units import parse_rate
from tests.benchmarks.paced_lab import INPUT, PacedLab, finishes, warm_lab
from tests.benchmarks.trial import Trial
from tests.live.staging_tools import configured

WORKERS = 3
# A map costs 1.6 to 5 CPU seconds, as the host allows. With more slots, two cores fall behind.
NODE_SLOTS = 1
WAYS = ("on-premise", "two-rack", "remote", "rackburst", "limit")
BURSTS = WAYS[1:4]
_REPEATS = 2
_UNSHAPED = "1Gbit"


class Job(NamedTuple):
    name: str
    blocks: int
    files: int
    pace_seconds: float
    # The whole input crosses the faster link in about one on-premise iteration.
    faster_mbit: float
    reducers: int = 1
    shuffled: float = 0
    # The part of the maps that must end before a reducer takes a slot.
    slow_start: float = 0.05


class Size(NamedTuple):
    headline: Job
    headline_iterations: int
    # The other cases are many, so their jobs are small.
    job: Job
    iterations: int
    cloud_nodes: tuple[int, ...]
    calibration: str


_HEADLINE = Job("headline", 22, 11, 12, 5, slow_start=1)
FULL = Size(_HEADLINE, 10, Job("kmeans", 8, 8, 8, 6), 3, (3, 6), "20s")
SMOKE = Size(Job("headline", 3, 3, 1, 16), 1, Job("kmeans", 3, 3, 1, 16), 1, (1,), "5s")


class Case(NamedTuple):
    job: Job
    nodes: int
    link: str
    iterations: int

    @property
    def rate(self):
        return f"{self.job.faster_mbit / (1 if self.link == 'faster' else 4):g}Mbit"

    def name(self, way):
        """The baselines do not depend on the link, so cases share them."""
        depth = {"profile": 1, "on-premise": 1, "limit": 2}.get(way, 3)
        return "/".join([*(self.job.name, str(self.nodes), self.link)[:depth], way])


def cases(size):
    """The headline comes first, in place of the small job's own case."""
    jobs = size.job, size.job._replace(name="shuffle", reducers=2, shuffled=0.5)
    first, *others = (
        Case(job, nodes, link, size.iterations)
        for link, nodes, job in product(("faster", "slower"), size.cloud_nodes, jobs)
    )
    return [first._replace(job=size.headline, iterations=size.headline_iterations), *others]


def repeats(case):
    return [f"{case.name('rackburst')}/{number}" for number in range(2, _REPEATS + 1)]


class Place(NamedTuple):
    spec: LabSpec
    blocks: int
    files: int
    # Two racks leave a cluster changed, so each such run has a lab of its own.
    only_for: str = ""
    seconds: float = 35

    @contextmanager
    def open(self, work):
        points = workload.make_points(self.blocks, seed=1)
        with warm_lab(self.spec, points, self.files) as lab:
            yield Runs(lab, work, points)


class Runs(PacedLab):
    def __init__(self, lab, out, points):
        super().__init__(lab, out)
        self._points, self._numbers = points, count(1)

    def plain(self, case):
        """With no rackburst at all. The guard keeps it off any cloud nodes that are up."""
        return self._timed(list(workload.run_kmeans(self.lab, self._kmeans(case))))

    def profile(self, case):
        figures = self.plain(case)
        (self.out / f"{case.job.name}.profile").write_text(self.history(*figures["jobs"]).name)
        return figures

    def calibrate(self, duration):
        self.lab.set_link(parse_rate(self.lab.spec.link))
        self.lab.start_daemon("cloud1", "datanode")
        calibration = self.ask("calibrate", "--duration", duration)
        (self.out / "calibration.json").write_text(json.dumps(calibration))
        return {"calibration": calibration}

    def burst(self, case, way):
        lab, out = self.lab, self.out
        lab.set_link(parse_rate(case.rate))
        self.start_cloud(case.nodes)
        flags = [f"--iterations={case.iterations}", f"--nodes={case.nodes}"]
        flags += [f"--history={out / (out / f'{case.job.name}.profile').read_text()}"]
        flags += [f"--calibration={out / 'calibration.json'}"]
        flags += [f"--strategy={way}"] * (way != "rackburst")
        counted = [sum(lab.link_bytes())]

        def after(iterations):
            if len(iterations) == case.iterations:
                counted.append(sum(lab.link_bytes()))
                # Giving back is counted in bytes, and not waited for at the link's pace.
                lab.set_link(parse_rate(_UNSHAPED))

        env = configured(lab, lab.folder.disk("client"), link=case.rate)
        summary, iterations = self.through_run(flags, self._kmeans(case), after, env)
        assert summary["released"]
        counted.append(sum(lab.link_bytes()))
        figures = self._timed(iterations)
        return figures | {
            **{key: summary[key] for key in ("strategy", "cloud_nodes", "share")},
            # The histories do not show a wait before the first submission.
            "seconds": summary["actual_seconds"],
            "predicted_seconds": summary["predicted_seconds"],
            "link_bytes": counted[1] - counted[0],
            "release_link_bytes": counted[2] - counted[1],
        }

    def _kmeans(self, case):
        job, target = case.job, f"/out/{next(self._numbers)}"
        options = {"pace_seconds": job.pace_seconds, "shuffle_share": job.shuffled}
        command = workload.kmeans_command(INPUT, target, case.iterations, **options)
        command[1:1] = [
            f"-Dmapreduce.job.reduces={job.reducers}",
            f"-Dmapreduce.job.reduce.slowstart.completedmaps={job.slow_start}",
        ]
        return command

    def _timed(self, iterations):
        assert iterations[-1].centroids == workload.expected_centroids(
            self._points, len(iterations)
        )
        runs = self.runs(iterations)
        ends = finishes(runs)
        # These never wait for the link, so a mean far above the pace shows a lack of CPU.
        on_premise = fmean(
            (each.finish_ms - each.start_ms) / 1000
            for run in runs
            for each in run.attempts
            if (each.kind, each.status) == ("map", "SUCCEEDED") and each.host.startswith("worker")
        )
        return {
            "seconds": ends[-1],
            "jobs": [run.job_id for run in runs],
            "finishes": ends,
            "map_seconds": on_premise,
        }


def _estimate(case, way):
    job, in_cloud = case.job, case.nodes * NODE_SLOTS
    slots = WORKERS * NODE_SLOTS - 1 + in_cloud * (way == "limit")
    profile = typed_profile(
        maps=job.blocks,
        map_seconds=job.pace_seconds,
        input_bytes=job.blocks * BLOCK_BYTES,
        slots=slots,
        reduces=job.reducers,
        shuffle_bytes=job.shuffled * job.blocks * BLOCK_BYTES,
    )
    profile = replace(profile, jobs=(replace(profile.main_job, slow_start=job.slow_start),))
    cloud = Cloud(link=parse_rate(case.rate), node_slots=NODE_SLOTS, guarded=way != "two-rack")
    strategy = {
        "two-rack": Strategy("two-rack", 1),
        "remote": Strategy("remote"),
        "rackburst": Strategy("gated", in_cloud / (slots + in_cloud)),
    }.get(way, Strategy("stay"))
    setup = Setup(cloud=cloud, between_jobs_seconds=0)
    return predict(profile, setup, case.nodes, strategy, case.iterations).seconds


def _place(size, case, way):
    job = case.job
    common = {"node_slots": NODE_SLOTS, "link": case._replace(link="faster").rate}
    place = partial(Place, blocks=job.blocks, files=job.files)
    if way == "limit":
        # Every node has every block, so no map waits for a local slot.
        everywhere = {"dfs.replication": str(workers := WORKERS + case.nodes)}
        return place(LabSpec(**common, workers=workers, cloud_workers=0, settings=everywhere))
    common |= {"workers": WORKERS, "cloud_workers": max(size.cloud_nodes)}
    if way == "two-rack":
        prompt = {"dfs.namenode.decommission.interval": "1"}
        return place(LabSpec(**common, two_rack=True, settings=prompt), only_for=case.name(way))
    return place(LabSpec(**common, guard=True))


def _trial(size, case, way):
    place = _place(size, case, way)
    if way == "calibration":
        return Trial(way, 80, partial(Runs.calibrate, duration=size.calibration), place)
    if way == "profile":
        case = case._replace(iterations=1)
    plain = Runs.profile if way == "profile" else Runs.plain
    method = partial(Runs.burst, way=way) if way in BURSTS else plain
    return Trial(case.name(way), _estimate(case, way), partial(method, case=case), place)


def _part(size, some_cases, ways):
    """In few labs. The guarded one is first, with what predictions need, and only gains nodes."""
    ways = ("profile", "calibration", *ways)
    trials = (_trial(size, case, way) for case in some_cases for way in ways)
    unique = {trial.name: trial for trial in trials}.values()
    places = [trial.place for trial in unique]
    return sorted(unique, key=lambda trial: places.index(trial.place))


def parts(size):
    headline, *others = cases(size)
    *needed, own = _part(size, [headline], ["rackburst"])
    return {
        "headline": _part(size, [headline], ["rackburst", "limit"]),
        "alternatives": _part(size, [headline], ["on-premise", "remote", "two-rack"]),
        "spread": [*needed, *(own._replace(name=name) for name in repeats(headline))],
        **{
            f"{link}-link": _part(size, [case for case in others if case.link == link], WAYS)
            for link in ("faster", "slower")
        },
    }
