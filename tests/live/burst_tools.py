"""Run bursts in a lab, and see what they did without the product's controller."""

import json
import re
import time
from itertools import count

from rackburst.lab import workload
from tests.live.staging_tools import look, python, rackburst
from tests.waiting import until

INPUT = "/points"
_NUMBERS = count()
_YARN = """
manager = cluster.resourcemanager
print(json.dumps({n.host: [n.capacity.memory_mb, n.containers] for n in manager.nodes()}))
"""
_ATTEMPTS = """
from rackburst.hadoop.histories import read_runs
runs = [read_runs(job)[0] for job in given]
print(json.dumps([a._asdict() for run in runs for a in run.attempts]))
"""
# The controller dies just after it has journalled that phase.
_DYING = """
import os, signal, sys
from rackburst.burst.lease import Lease
from rackburst.cli.main import main
commit = Lease.commit
def commit_and_die(self, *arguments, **options):
    commit(self, *arguments, **options)
    if self.burst and self.burst.phase == sys.argv[1] and (self.entries or "boot" in sys.argv[1]):
        os.kill(os.getpid(), signal.SIGKILL)
Lease.commit = commit_and_die
sys.exit(main(sys.argv[2:]))
"""


class Bursts:
    """A lab with an input of one-block files."""

    def __init__(self, lab, blocks=8, path=INPUT):
        self.lab, self.path, self.lost = lab, path, False
        self.points = workload.make_points(blocks, seed=7)
        workload.upload(lab, self.points, path, blocks)
        self.before = until(
            lambda: look(lab, path),
            lambda seen: all(len(file["on"][0]) == file["replication"] for file in seen.values()),
        )

    def kmeans(self, iterations=1, **options):
        target = f"/out/run-{next(_NUMBERS)}"
        return workload.kmeans_command(self.path, target, iterations, **options)

    def start(self, flags, command, iterations=1, dies_in=None):
        program = ["python", "-c", _DYING, dies_in] if dies_in else ["rackburst"]
        flags = ["--input", self.path, "--iterations", iterations, *flags.split()]
        return Started(self, [*program, "run", "--json", *flags, "--", *command])

    def yarn(self):
        """Each node's memory, and its containers."""
        return python(self.lab, _YARN)

    def wait_for_cloud_tasks(self):
        def in_cloud():
            return sum(n for host, (_, n) in self.yarn().items() if host.startswith("cloud"))

        until(in_cloud, bool, seconds=120)

    def assert_given_back(self):
        assert self.lab.rented() == []
        assert rackburst(self.lab, "release")["lease"] is None
        seen = look(self.lab, self.path)
        if self.lost:
            # HDFS lists a dead node's surplus replicas for ten minutes, or until it is back.
            self.lost = seen != self.before
            seen = {name: file | {"cloud": [0]} for name, file in seen.items()}
        assert seen == self.before


class Started:
    def __init__(self, bursts, command):
        self._bursts = bursts
        self._log = bursts.lab.folder.log(f"run-{next(_NUMBERS)}")
        self._output = self._log.with_suffix(".json")
        with self._log.open("w") as errors, self._output.open("w") as output:
            self.process = bursts.lab.popen(command, stdout=output, stderr=errors)

    @property
    def said(self):
        return self._log.read_text()

    @property
    def iterations(self):
        return list(map(workload.parse_iteration, re.findall(r'\{"job_id.*\}', self.said)))

    def wait_for(self, text):
        until(lambda: self.said, lambda said: text in said, seconds=180)

    def end(self, status=0):
        ended = self.process.wait(200)
        print(re.sub(r', "centroids.*', "", self.said))
        assert ended == status and "Traceback" not in self.said
        return json.loads(self._output.read_text() or "null")

    def assert_right(self, iterations=1):
        """The job may outlive `run`."""
        done = until(lambda: self.iterations, lambda done: len(done) == iterations, seconds=240)
        assert done[-1].centroids == workload.expected_centroids(self._bursts.points, iterations)

    def attempts(self):
        return python(self._bursts.lab, _ATTEMPTS, [each.job_id for each in self.iterations])

    def cloud_attempts(self, status="SUCCEEDED"):
        found = self.attempts()
        return [a for a in found if (a["host"] or "").startswith("cloud") and a["status"] == status]


def lose_the_cloud(bursts, run, lose):
    """Once it has both finished and running maps."""
    bursts.wait_for_cloud_tasks()
    time.sleep(12)
    lost_ms = time.time() * 1000
    lose()
    bursts.lost = True
    run.end()
    run.assert_right()
    attempts = run.attempts()
    hit = {a["task_id"] for a in attempts if (a["host"] or "").startswith("cloud")}
    kept = [a for a in attempts if a["status"] == "SUCCEEDED" and not a["revoked"]]
    again = [a["start_ms"] for a in kept if a["task_id"] in hit and a["start_ms"] > lost_ms]
    assert again
    seconds = (max(again) - lost_ms) / 1000
    print(f"Lost tasks: {len(again)}. The last ran again after {seconds:.1f} s.")
    # Left to itself, Hadoop takes four minutes at the least.
    assert seconds < 120
