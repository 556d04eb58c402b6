"""Run Hadoop's TestDFSIO with the `hadoop` command."""

import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from rackburst.errors import RackburstError
from rackburst.hadoop.dfsio import DfsioResult, read_results

_JAR_FIX = "Give hadoop-mapreduce-client-jobclient-VERSION-tests.jar with --jar."


def hadoop_command() -> str:
    if found := shutil.which("hadoop"):
        return found
    raise RackburstError(
        "TestDFSIO needs the `hadoop` command, which is not on the PATH.",
        "Calibrate on a host that has Hadoop's client, or use --import with a log made there.",
    )


@dataclass(frozen=True)
class DfsioJob:
    # TestDFSIO deletes what is in this folder.
    folder: str
    files: int
    file_bytes: int
    # Otherwise its tasks are threads of one process on this host.
    on_yarn: bool
    jar: Path | None = None

    def run(self, mode: str) -> DfsioResult:
        settings = {
            "test.build.data": self.folder,
            "mapreduce.framework.name": "yarn" if self.on_yarn else "local",
            "mapreduce.local.map.tasks.maximum": min(self.files, os.cpu_count() or 1),
            "mapreduce.map.speculative": "false",
            "mapreduce.task.io.sort.mb": 4,
            "mapreduce.client.completion.pollinterval": 200,
        }
        classpath = filter(None, [self.jar, os.environ.get("HADOOP_CLASSPATH")])
        with tempfile.TemporaryDirectory() as scratch:
            log = Path(scratch, "results.log")
            # For a run on this host. The default folder belongs to whoever used it first.
            settings["mapreduce.jobtracker.staging.root.dir"] = scratch
            command = [hadoop_command(), "org.apache.hadoop.fs.TestDFSIO"]
            command += [f"-D{key}={value}" for key, value in settings.items()]
            command += [f"-{mode}", "-nrFiles", str(self.files), "-size", f"{self.file_bytes}B"]
            done = subprocess.run(
                [*command, "-resFile", str(log)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
                env=os.environ | {"HADOOP_CLASSPATH": ":".join(map(str, classpath))},
                # Ctrl-C would end only the client, and leave the job writing after our clean-up.
                start_new_session=True,
            )
            if done.returncode or not log.exists():
                lines = [line for line in done.stdout.splitlines() if not line[:1].isspace()]
                raise RackburstError(
                    "TestDFSIO failed:\n" + "\n".join(lines[-5:]),
                    _JAR_FIX if "main class" in done.stdout else "Check that you can run jobs.",
                )
            return read_results(log)[-1]
