"""One whole burst in a lab, made with the commands that an operator would type."""

import json
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from rackburst.errors import RackburstError
from rackburst.lab import workload
from rackburst.lab.cluster import Lab
from rackburst.lab.spec import LabSpec
from rackburst.store.outcomes import Outcome, save_outcome
from rackburst.units import format_bytes

SPEC = LabSpec(link="16Mbit")
_INPUT = "/points"
_FILES = 8
_BLOCKS = 16
_PACE_SECONDS = 15
_BURST_ITERATIONS = 3


class DemoResult(Struct, frozen=True, kw_only=True):
    """The times are those of the iterations after the first."""

    predicted_seconds: float
    actual_seconds: float
    # The measured first iteration, times the number of the others.
    on_premise_seconds: float
    iterations: int
    cloud_nodes: int
    share: float
    link_bytes: int
    release_link_bytes: int
    paced: bool = True


class Demo:
    """`step` names what is under way, and `show` prints what has come of it."""

    def __init__(self, lab: Lab, step: Callable[[str], object], show: Callable[[str], object]):
        self._lab, self._step, self._show = lab, step, show
        self._points = workload.make_points(_BLOCKS, seed=1)

    def run(self) -> DemoResult:
        lab = self._lab
        self._step("Writing the input")
        workload.upload(lab, self._points, _INPUT, _FILES)
        self._show(
            f"Hadoop {SPEC.hadoop} is up with {SPEC.workers} workers. KMeans will read "
            f"{_BLOCKS} blocks, paced at {_PACE_SECONDS} s a map."
        )
        (first,) = self._iterate("/results/on-premise", 1, None)

        self._step("Asking for advice")
        question = ["advise", "--history", first.job_id, "--input", _INPUT]
        question += ["--iterations", str(_BURST_ITERATIONS), "--nodes", f"0-{SPEC.cloud_workers}"]
        self._type(*question)
        option = self._staged_option(question)
        nodes, share = option["cloud_nodes"], option["share"]
        self._show(
            f"Prediction: {option['seconds']:.1f} s for the next {_BURST_ITERATIONS} iterations "
            f"with {nodes} cloud nodes, staging {share:.0%} of the input."
        )

        self._step(f"Starting {nodes} cloud nodes")
        lab.start_cloud(nodes)
        before = sum(lab.link_bytes())
        burst = self._iterate("/results/burst", _BURST_ITERATIONS, first, share)
        self._type("status", _INPUT)
        staged = sum(lab.link_bytes())
        self._step("Releasing")
        self._type("release")
        released = sum(lab.link_bytes())
        lab.stop_cloud()
        self._show(
            f"The link carried {format_bytes(staged - before)} during the burst, "
            f"and {format_bytes(released - staged)} during the release."
        )
        self._check(burst[-1])
        outcome = Outcome(
            job_name=workload.PACED_JOB_NAME,
            strategy=option["strategy"],
            cloud_nodes=nodes,
            iterations=_BURST_ITERATIONS,
            predicted_seconds=option["seconds"],
            actual_seconds=(burst[-1].finish_ms - burst[0].submit_ms) / 1000,
            finished_at_ms=burst[-1].finish_ms,
            paced=True,
        )
        # A home folder that cannot be written should not cost the user the demo's result.
        with suppress(OSError, RackburstError):
            save_outcome(outcome)
        return DemoResult(
            predicted_seconds=outcome.predicted_seconds,
            actual_seconds=outcome.actual_seconds,
            on_premise_seconds=_BURST_ITERATIONS * (first.finish_ms - first.submit_ms) / 1000,
            iterations=_BURST_ITERATIONS,
            cloud_nodes=nodes,
            share=share,
            link_bytes=staged - before,
            release_link_bytes=released - staged,
        )

    def _type(self, *arguments: str) -> None:
        output = self._lab.run(["rackburst", *arguments]).stdout
        self._show(f"\n$ rackburst {' '.join(arguments)}\n{output}")

    def _staged_option(self, question: list[str]) -> dict[str, Any]:
        answer = self._lab.run(["rackburst", *question, "--strategy", "staged", "--json"])
        advice = json.loads(answer.stdout)
        # Where the advice is to stay, the demo still has a burst to show.
        return dict(
            advice["recommended"] if advice["verdict"] == "burst" else advice["options"][-1]
        )

    def _iterate(
        self, output: str, count: int, start: workload.Iteration | None, share: float = 0
    ) -> list[workload.Iteration]:
        where = "with the cloud" if start else "on-premise"
        self._step(f"Running KMeans {where}")
        command = workload.kmeans_command(_INPUT, output, count, start, pace_seconds=_PACE_SECONDS)
        running = workload.run_kmeans(self._lab, command)
        if share:
            self._type("stage", _INPUT, "--share", str(share))
        done = []
        for number, iteration in enumerate(running, 2 if start else 1):
            seconds = (iteration.finish_ms - iteration.submit_ms) / 1000
            self._show(f"Iteration {number}, {where}: {seconds:.1f} s (paced)")
            done.append(iteration)
        return done

    def _check(self, last: workload.Iteration) -> None:
        if last.centroids != workload.expected_centroids(self._points, 1 + _BURST_ITERATIONS):
            raise RackburstError(
                "The burst's centroids differ from those computed without Hadoop.",
                "Report this as a bug, with the demo's output.",
            )
        self._show("The centroids equal those computed with NumPy alone.")


def run_demo(step: Callable[[str], object], show: Callable[[str], object]) -> DemoResult:
    with (
        tempfile.TemporaryDirectory(prefix="rackburst-demo-") as folder,
        Lab.start(Path(folder), SPEC, step) as lab,
    ):
        return Demo(lab, step, show).run()
