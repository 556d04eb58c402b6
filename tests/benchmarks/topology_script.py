"""Time 100 look-ups by the topology script, beside bare Python and a conventional script.

Run: python tests/benchmarks/topology_script.py
"""

import random
import statistics
import subprocess
import sys
import tempfile
import time
from ipaddress import IPv4Address
from pathlib import Path

from rackburst.config.schema import Config, Site
from rackburst.topology.build import write_topology
from rackburst.topology.rackmap import make_rack_map
from rackburst.topology.resolve import resolve_nothing

# The built script prefers the system's interpreter, so its rivals get the same one.
PYTHON = "/usr/bin/python3" if Path("/usr/bin/python3").exists() else sys.executable
ROUNDS = 40
CONVENTIONAL = """
import sys
with open(sys.argv[0] + ".data") as file:
    racks = dict(line.split() for line in file)
print(*(racks.get(host, "/default/rack") for host in sys.argv[1:]))
"""


def output(command):
    return subprocess.run(command, capture_output=True, check=True, env={}).stdout


def median_milliseconds(commands):
    """Take turns, so that a slow moment of the machine falls on all alike."""
    times = {name: [] for name in commands}
    for _ in range(ROUNDS):
        for name, command in commands.items():
            start = time.perf_counter()
            output(command)
            times[name].append(time.perf_counter() - start)
    return {name: 1000 * statistics.median(taken) for name, taken in times.items()}


def compare(count, folder):
    racks = {}
    for number in range(count):
        hosts = [str(IPv4Address("10.0.0.1") + number), f"worker{number}.example"]
        racks.setdefault(f"/on/r{number // 40}", []).extend(hosts)
    cloud = Site("cloud", {"/off/a": ["10.8.0.0/16"]}, cloud=True)
    rack_map = make_rack_map(Config([Site("onprem", racks), cloud]), resolve_nothing)
    script = write_topology(rack_map, folder)
    rival = folder / "conventional.py"
    rival.write_text(CONVENTIONAL)
    rows = [(host, rack) for rack, hosts in racks.items() for host in hosts]
    Path(f"{rival}.data").write_text("".join(f"{host} {rack}\n" for host, rack in rows))
    asked, expected = zip(*random.Random(1).sample(rows, 100), strict=True)
    commands = {
        "python -IS -c pass": [PYTHON, "-IS", "-c", "pass"],
        "rackburst, listed hosts": [script, *asked],
        "rackburst, by subnet": [script, *(f"10.8.1.{n}" for n in range(100))],
        "rackburst, unknown hosts": [script, *(f"10.9.1.{n}" for n in range(100))],
        "conventional": [PYTHON, "-IS", rival, *asked],
    }
    for name in ("rackburst, listed hosts", "conventional"):
        assert output(commands[name]).decode().split() == list(expected)
    medians = median_milliseconds(commands)
    print(f"{count:,} hosts, each by name and address")
    for name, median in medians.items():
        print(f"  {name:26} {median:6.1f} ms {median / medians['python -IS -c pass']:6.2f}x")


if __name__ == "__main__":
    for host_count in (5_000, 50_000):
        with tempfile.TemporaryDirectory() as scratch:
            compare(host_count, Path(scratch))
