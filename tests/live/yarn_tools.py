"""Small jobs in a lab, where their containers ran, and losing the cloud under them."""

import re
import time

from rackburst.hadoop.job_timeouts import MASTER_TIMEOUTS, QUICK_TIMEOUTS
from rackburst.lab import workload
from tests.live.staging_tools import python, script

TAG = "burst-me"
POINTS = workload.make_points(1, seed=3)[:2400]
GATE = """
import time
from rackburst.burst.gate import CLOSED, Gate, slots_of
from rackburst.checks.racks import sites_as_built
gate = Gate(cluster.resourcemanager, sites_as_built(config), "cloud")
"""
_GRANT = """
import time
from rackburst.burst.grant import Grant, publish_grant
from rackburst.hadoop.guard import guard_status
manager = cluster.resourcemanager.service
lease = str(time.time())
fields = {"user": "root", "racks": ["/off/a"], "expires": time.time() + 900} | given
publish_grant(cluster, Grant(lease=lease, **fields))
published = time.monotonic()
while guard_status(manager).lease != lease and time.monotonic() < published + 10:
    time.sleep(0.02)
print(time.monotonic() - published)
"""
_ATTEMPTS = """
import time
job = cluster.applications.job(given)
while not (state := job.read(finished=True)):
    time.sleep(0.5)
print(json.dumps([[a.is_map, a.host, a.state, a.start_ms, a.task_id] for a in state.attempts]))
"""
_MID_JOB = """
import time
while not (running := cluster.applications.find(states=["RUNNING"])):
    time.sleep(0.3)
job = cluster.applications.job(running[-1].id)
while not (summary := job.summary()) or summary.maps_completed < given:
    time.sleep(0.2)
"""
_RESCUE = """
from rackburst.burst.rescue import Rescue, Silence
from rackburst.errors import RackburstError
silence, rescue = Silence(), Rescue(gate, cluster.applications)
while True:
    began = time.time()
    try:
        lost = silence.silent(gate.nodes())
        print(began, rescue.advance(lost), "killed,", len(lost), "lost", flush=True)
    except RackburstError as error:
        print(began, error.cause, flush=True)
    time.sleep(1)
"""


def upload(lab):
    """Twelve small files, and so twelve maps."""
    workload.upload(lab, POINTS, "/points", 12)


def grant(lab, **fields):
    seconds = python(lab, _GRANT, {"tags": [TAG], **fields})
    print(f"The guard had the grant after {seconds:.2f} s")
    assert seconds < 10


def start_job(lab, pace=0, lab_options=None, **settings):
    """Gives a function that waits for the job, checks its result, and gives its application."""
    settings = {"job.tags": TAG, **{k.replace("_", "."): v for k, v in settings.items()}}
    options = {f"mapreduce.{key}": value for key, value in settings.items()} | QUICK_TIMEOUTS
    options |= {} if lab.spec.guard else MASTER_TIMEOUTS
    own = {"pace_seconds": pace, **(lab_options or {})}
    command = workload.kmeans_command("/points", f"/out-{time.time_ns()}", 1, **own)
    command[1:1] = [f"-D{key}={value}" for key, value in options.items()]
    process = lab.popen(command)

    def finish():
        output, errors = process.communicate(timeout=120)
        assert process.returncode == 0, errors
        result = workload.parse_iteration(output)
        assert result.centroids == workload.expected_centroids(POINTS, 1)
        return result.job_id.replace("job", "application")

    return finish


def containers(lab, application):
    """Each container's number and host, by the NodeManagers' own logs. Number 1 is a master."""
    started = re.compile(rf"Start request for container_(?:e\d+_)?{application[12:]}_(\d+)_(\d+)")
    return {
        (int(attempt), int(number)): host
        for host in lab.spec.names("worker") + lab.spec.names("cloud")
        for attempt, number in started.findall(lab.folder.log(f"{host}-nodemanager").read_text())
    }


def sites(hosts):
    return {"cloud" if host.startswith("cloud") else "onprem" for host in hosts}


def attempts(lab, application):
    keys = ("is_map", "host", "state", "start_ms", "task")
    return [dict(zip(keys, one, strict=True)) for one in python(lab, _ATTEMPTS, application)]


def start_rescuer(lab):
    with lab.folder.log("rescuer").open("a") as log:
        return lab.popen(script(GATE + _RESCUE), stdout=log, stderr=log)


def wait_for_maps(lab, count):
    python(lab, _MID_JOB, count)


def seconds_until_rerun(lab, application, lost_at):
    """From the loss until the first map that had been in the cloud starts again on-premise."""
    maps = [one for one in attempts(lab, application) if one["is_map"] and one["host"]]
    lost = {one["task"] for one in maps if one["host"].startswith("cloud")}
    again = [one for one in maps if one["task"] in lost and one["host"].startswith("worker")]
    assert lost
    assert {one["task"] for one in again} == lost
    starts = sorted(one["start_ms"] / 1000 - lost_at for one in again)
    print(f"{len(lost)} maps ran again, from {starts[0]:.0f} to {starts[-1]:.0f} s after the loss")
    return starts[0]
