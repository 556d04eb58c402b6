"""Plan, stage and release very many tiny files, on a real NameNode and real DataNodes."""

import json
import time
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from rackburst.lab.spec import LabSpec
from tests.benchmarks.many_blocks import SETTINGS, add_blocks
from tests.benchmarks.paced_lab import scratch_lab
from tests.benchmarks.trial import Trial
from tests.benchmarks.whole_process import measure
from tests.live.staging_tools import QUICK, python, script
from tests.waiting import until

PATH = "/many"
# By default three DataNodes copy two blocks a second, and one deletes 333.
_BRISK = {
    "dfs.namenode.replication.work.multiplier.per.iteration": "340",
    "dfs.namenode.replication.max-streams": "500",
    "dfs.namenode.replication.max-streams-hard-limit": "500",
    "dfs.namenode.reconstruction.pending.timeout-sec": "30",
    "dfs.block.invalidate.limit": "20000",
}
_SPEC = LabSpec(
    workers=2, cloud_workers=1, link="1Gbit", yarn=False, settings=SETTINGS | QUICK | _BRISK
)
_PLAN = """
from rackburst.burst.stager import Stager
tell(len(Stager(cluster, config).plan([given], 1).files))
"""
_IN_CLOUD = "tell(sum(n.blocks for n in hdfs.namenode.info().nodes if n.rack.startswith('/off')))"
_STATES = """
from collections import Counter
seen = Counter(f"{s.replication} {Policy(s.storage_policy).name}" for _, s in files.walk(given))
tell(seen)
"""


def cycle(count, lab):
    figures = {"files": count}

    def timed(step, command):
        figures[step], output = measure(command, lab.run)
        print(step, figures[step], flush=True)
        return json.loads(output)

    def cloud_blocks():
        return python(lab, _IN_CLOUD)

    add_blocks(lab, {PATH[1:]: (count, 1)})
    lab.start_cloud()
    assert timed("plan", script(_PLAN, PATH)) == count
    began = time.monotonic()
    assert timed("stage", ["rackburst", "stage", PATH, "--json"])["files"] == count
    until(cloud_blocks, lambda blocks: blocks >= count, seconds=900, every=2)
    figures["arrived_seconds"] = round(time.monotonic() - began, 1)
    (staged,) = timed("status", ["rackburst", "status", PATH, "--json"])["datasets"]
    assert staged["cloud_blocks"] == staged["on_premise_blocks"] == count, staged
    released = timed("release", ["rackburst", "release", "--json"])
    assert (released["files"], released["notes"]) == (count, []), released
    assert python(lab, _STATES, PATH) == {f"{_SPEC.workers} UNSET": count}
    until(cloud_blocks, lambda blocks: not blocks)
    return figures


class Place(NamedTuple):
    # A lab takes only one such namespace.
    files: int
    seconds: float = 15

    @contextmanager
    def open(self, work):
        with scratch_lab(_SPEC) as lab:
            yield lab


def trials(counts):
    return [Trial(f"files/{n}", 60 + n / 90, partial(cycle, n), Place(n)) for n in counts]
