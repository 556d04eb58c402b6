"""Time `rackburst history` on a large history, beside Hadoop's own reader and a general library.

    python -m tests.benchmarks.history_reading FOLDER [--tasks 100000] [--only rackburst]

The histories are made in FOLDER once, by repeating a real map's events with other figures.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

from rackburst.lab.jars import DEFAULT_HADOOP, classpath_jar
from tests.hadoop.made_histories import FIXTURES, encode, load, many_maps

FASTAVRO = """
import fastavro, json, sys
with open(sys.argv[1], "rb") as file:
    binary = file.readline() == b"Avro-Binary\\n"
    schema = fastavro.parse_schema(json.loads(file.readline()))
    while file.peek(1):
        if binary:
            fastavro.schemaless_reader(file, schema)
        elif line := file.readline().strip():
            json.loads(line)
"""


def measure(command):
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    return f"{seconds:6.2f} s {usage.ru_maxrss / 1024:6.0f} MiB" + (" FAILED" if status else "")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tasks", type=int, default=100_000)
    parser.add_argument("--only", nargs="*", choices=["rackburst", "hadoop", "library"])
    parser.add_argument("--forms", nargs="+", default=["Avro-Binary", "Avro-Json"])
    parser.add_argument("--template", type=Path, default=FIXTURES / "binary.jhist")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    for form in args.forms:
        # Hadoop's viewer insists on a name like its own.
        path = args.folder.resolve() / f"job_{args.tasks}_1-{form}.jhist"
        if not path.exists():
            schema, events = load(args.template)
            with path.open("wb") as file:
                file.writelines(encode(schema, many_maps(events, args.tasks), form))
        java = ["java", "-cp", classpath_jar(DEFAULT_HADOOP)]
        commands = {
            "rackburst": [sys.executable, "-m", "rackburst", "history", path, "--json"],
            "hadoop": [*java, "org.apache.hadoop.mapred.JobClient", "-history", path],
            "library": [sys.executable, "-c", FASTAVRO, path],
        }
        for name in commands if args.only is None else args.only:
            size = path.stat().st_size / 2**20
            print(f"{form:12} {size:5.0f} MiB  {name:10} {measure(commands[name])}", flush=True)


if __name__ == "__main__":
    main()
