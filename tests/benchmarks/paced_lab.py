"""A lab that holds the paced KMeans's input, and times its runs from their histories."""

import json
import tempfile
from contextlib import contextmanager
from pathlib import Path

from rackburst.hadoop.histories import read_runs
from rackburst.lab import workload
from rackburst.lab.cluster import Lab

INPUT = "/points"


@contextmanager
def scratch_lab(spec):
    with tempfile.TemporaryDirectory() as folder, Lab.start(Path(folder), spec) as lab:
        yield lab


@contextmanager
def warm_lab(spec, points, files):
    with scratch_lab(spec) as lab:
        workload.upload(lab, points, INPUT, files)
        # A real cluster's daemons are warm; a new lab's first job is not typical.
        lab.run(workload.kmeans_command(f"{INPUT}/part-00000", "/out/warm-up", 1))
        yield lab


def finishes(runs):
    """In seconds after the first submission."""
    return [(run.finish_ms - runs[0].submit_ms) / 1000 for run in runs]


class PacedLab:
    """Histories are fetched into `out`."""

    def __init__(self, lab, out):
        self.lab, self.out = lab, out

    def ask(self, *arguments):
        return json.loads(self.lab.run(["rackburst", *arguments, "--json"]).stdout)

    def start_cloud(self, count=None):
        """HDFS would start to fill a second rack while the nodes boot, ahead of the clock."""
        self.lab.run(["hdfs", "dfsadmin", "-safemode", "enter"])
        self.lab.start_cloud(count)
        self.lab.run(["hdfs", "dfsadmin", "-safemode", "leave"])

    def runs(self, iterations):
        # Fetching takes CPU, so it waits for the last iteration.
        return [self._fetch(iteration.job_id) for iteration in list(iterations)]

    def finish(self, iterations):
        """The jobs' ids, and the seconds from the first submission to the last finish."""
        runs = self.runs(iterations)
        return [run.job_id for run in runs], finishes(runs)[-1]

    def _fetch(self, job_id):
        fetch = ["hdfs", "dfs", "-get", "-f", f"/mr-history/{{tmp/*,done/*/*/*/*}}/{job_id}*"]
        # The history server may be moving the files just now.
        if self.lab.run([*fetch, self.out], check=False).returncode:
            self.lab.run([*fetch, self.out])
        return read_runs(str(self.history(job_id)))[0]

    def history(self, job_id):
        return next(self.out.glob(f"{job_id}*.jhist"))

    def through_run(self, flags, command, after=lambda iterations: None, env=None):
        """The summary of `rackburst run`, and the iterations. `after` is called as each ends."""
        words = ["rackburst", "run", "--input", INPUT, "--json", *flags, "--", *command]
        process, iterations = self.lab.popen(words, env=env), []
        for line in process.stderr:
            if line.startswith("{"):
                iterations.append(workload.parse_iteration(line))
                after(iterations)
            else:
                print(line, end="", flush=True)
        output = process.communicate()[0]
        assert not process.returncode, output
        return json.loads(output), iterations
