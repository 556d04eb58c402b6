"""Time status, stage and release as whole processes, in a lab, on many one-block files.

usage: python tests/benchmarks/staging.py FILES...
"""

import sys
import tempfile
import time
from pathlib import Path

from rackburst.lab.cluster import Lab
from rackburst.lab.spec import LabSpec

_MEASURE = """\
import resource, subprocess, sys, time
began = time.monotonic()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.monotonic() - began, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


def compare(lab, commands, runs=1):
    """Print each command's best run. They take turns, so that noise hits them alike."""
    results = {name: [] for name in commands}
    for _ in range(runs):
        for name, command in commands.items():
            output = lab.run(["python", "-c", _MEASURE, *command]).stdout
            results[name].append([float(word) for word in output.split()])
    for name, measured in results.items():
        print(
            "  {:10} {:7.2f} s {:7.2f} CPU s {:5.0f} MiB".format(name, *min(measured)), flush=True
        )


def main(counts):
    with tempfile.TemporaryDirectory() as scratch:
        spec = LabSpec(workers=2, cloud_workers=1, yarn=False, settings={"dfs.replication": "1"})
        with Lab.start(Path(scratch, "lab"), spec) as lab:
            lab.start_cloud()
            for count in counts:
                local, path = Path(scratch, str(count)), f"/files-{count}"
                local.mkdir()
                for number in range(count):
                    (local / f"part-{number:06}").write_bytes(b"x")
                began = time.monotonic()
                lab.run(["hdfs", "dfs", "-put", "-d", "-t", "48", local, path])
                print(f"{count:,} files, written in {time.monotonic() - began:.0f} s", flush=True)
                fsck = ["hdfs", "fsck", path, "-files", "-blocks", "-racks"]
                compare(lab, {"status": ["rackburst", "status", path], "hdfs fsck": fsck}, runs=5)
                compare(lab, {"stage": ["rackburst", "stage", path]})
                compare(lab, {"release": ["rackburst", "release"]})


if __name__ == "__main__":
    main([int(count) for count in sys.argv[1:]] or [100, 10_000])
