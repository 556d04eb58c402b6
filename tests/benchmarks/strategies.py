"""`gated` beside `two-rack`: python -m tests.benchmarks.strategies OUT [PART ...]

Every run is paced. `fenced` comes first, since it leaves the profile and the calibration in OUT.
"""

import argparse
import json
from contextlib import contextmanager
from pathlib import Path

from rackburst.lab import workload
from rackburst.lab.spec import BLOCK_BYTES, LabSpec
from rackburst.units import parse_rate
from tests.benchmarks.paced_lab import INPUT, PacedLab, warm_lab
from tests.live.staging_tools import put

PARTS = ("fenced", "two-rack", "two-rack-crowded")
FILES, BLOCKS, ITERATIONS, PACE_SECONDS = 9, 18, 4, 10
# Copying the whole input takes about as long as an on-premise iteration.
LINK = "8Mbit"
POINTS = workload.make_points(BLOCKS, seed=1)


@contextmanager
def open_bench(out, *, crowded, two_rack=False):
    spec = LabSpec(workers=4, node_slots=1, link=LINK, two_rack=two_rack, guard=not two_rack)
    with warm_lab(spec, POINTS, FILES) as lab:
        if crowded:
            put(
                lab,
                "/other",
                {f"file-{n}": BLOCKS * BLOCK_BYTES // FILES for n in range(3 * FILES)},
            )
        yield PacedLab(lab, out)


def kmeans(name, iterations=ITERATIONS):
    return workload.kmeans_command(INPUT, f"/out/{name}", iterations, pace_seconds=PACE_SECONDS)


def record(out, name, **figures):
    with (out / "runs.jsonl").open("a") as file:
        print(json.dumps({"name": name, **figures}), file=file)
    print(name, figures, flush=True)


def profile(bench):
    ids, seconds = bench.finish(workload.run_kmeans(bench.lab, kmeans("on-premise", 1)))
    record(bench.out, "on-premise", actual_seconds=seconds)
    return bench.history(*ids)


def burst(bench, name, strategy):
    lab, out = bench.lab, bench.out
    flags = ["--iterations", ITERATIONS, "--strategy", strategy]
    flags += ["--history", (out / "profile").read_text(), "--calibration", out / "calibration.json"]
    before = sum(lab.link_bytes())
    summary, iterations = bench.through_run(flags, kmeans(name))
    crossed = sum(lab.link_bytes()) - before
    assert iterations[-1].centroids == workload.expected_centroids(POINTS, ITERATIONS)
    # Timed from the histories, as the plain runs are.
    ids, summary["actual_seconds"] = bench.finish(iterations)
    each = [(one.finish_ms - one.submit_ms) / 1000 for one in iterations]
    record(out, name, **summary, link_bytes=crossed, iteration_seconds=each, job_ids=ids)


def fenced(out):
    with open_bench(out, crowded=True) as bench:
        lab = bench.lab
        (out / "profile").write_text(str(profile(bench)))
        lab.start_cloud()
        calibration = bench.ask("calibrate", "--duration", "20s")
        (out / "calibration.json").write_text(json.dumps(calibration))
        burst(bench, "gated", "gated")
        lab.set_link(parse_rate("1Gbit"))
        lab.folder.config.write_text(lab.folder.config.read_text().replace(LINK, "1Gbit"))
        bench.ask("stage", INPUT, "--wait")
        # Only `run` gets a job past the guard. With every block in the cloud, nothing is remote.
        flags = ["--iterations", ITERATIONS, "--strategy", "remote"]
        seconds = bench.finish(bench.through_run(flags, kmeans("limit"))[1])[1]
        record(out, "limit", actual_seconds=seconds)


def two_rack(out, name):
    with open_bench(out, crowded=name.endswith("crowded"), two_rack=True) as bench:
        bench.start_cloud()
        burst(bench, name, "two-rack")


def summarise(out):
    lines = (out / "runs.jsonl").read_text().splitlines()
    rows = {row["name"]: row for row in map(json.loads, lines)}
    for name, row in rows.items():
        if "strategy" in row:
            actual = row["actual_seconds"]
            print(
                f"{name}: {actual:.1f} s, {actual - rows['limit']['actual_seconds']:.1f} s lost to "
                f"the link, predicted {row['predicted_seconds'] / actual - 1:+.1%}, "
                f"{row['link_bytes'] / 2**20:.1f} MiB, given back in {row['release_seconds']} s"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("parts", nargs="*", default=PARTS, metavar="|".join(PARTS))
    args = parser.parse_args()
    out = args.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    for part in args.parts:
        fenced(out) if part == "fenced" else two_rack(out, part)
    summarise(out)


if __name__ == "__main__":
    main()
