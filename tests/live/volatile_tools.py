"""Kill cloud workers under a job, and tell from the maps' own words what was computed twice."""

import re
import time
from itertools import cycle

from rackburst.lab.launchers import daemon_command

HEARTBEAT_LIMIT = {
    "yarn.nm.liveness-monitor.expiry-interval-ms": "20000",
    "rackburst.guard.silence": "20s",
}
_SAID = re.compile(r"kmeans (computing|computed) (task_\w+) (\d+)\n")


class Computations:
    """What each map printed in its container, kept when the node's disk goes."""

    def __init__(self, lab):
        self._lab, self._said = lab, set()
        self._before = self._collect().copy()

    def _collect(self):
        for output in self._lab.folder.root.glob("disks/*/userlogs/*/*/stdout"):
            host = output.parents[3].name
            found = _SAID.findall(output.read_text())
            self._said |= {(event, task, int(ms), host) for event, task, ms in found}
        return self._said

    def of(self, event):
        """As (task, time in ms, host)."""
        return [said[1:] for said in self._collect() - self._before if said[0] == event]

    def cloud_hosts_with_output(self):
        """Those that computed a map whose end an ApplicationMaster has heard of."""
        maps = [(task, host) for task, _, host in self.of("computed") if host.startswith("cloud")]
        logs = self._lab.folder.root.glob("disks/worker*/userlogs/*/*_000001/syslog")
        said = "".join(log.read_text() for log in logs) if maps else ""
        return {h for task, h in maps if f"Task succeeded with attempt attempt{task[4:]}" in said}

    def tally(self, attempts):
        """`attempts` are from Hadoop's history, which says when a map had finished."""
        done = [a for a in attempts if a["status"] == "SUCCEEDED" or a["revoked"]]
        finished = {}
        for attempt in sorted(done, key=lambda a: -a["finish_ms"]):
            finished[attempt["task_id"]] = attempt["finish_ms"]
        begun = self.of("computing")
        return {
            "computations": len(begun),
            "finished_and_lost": sum(a["revoked"] for a in attempts),
            "finished_and_computed_again": sum(
                ms > finished.get(task, ms) for task, ms, _ in begun
            ),
            "failed_attempts": sum(a["status"] == "FAILED" for a in attempts),
        }


def kill(lab, computations, host):
    """As a Spot machine goes: without a word, and with its disk."""
    lab.machine.ask("cut_power", [host])
    computations.of("computed")
    lab.machine.ask("destroy", host)


def boot(lab, host):
    """Does not wait for the daemons."""
    lab.folder.disk(host).mkdir(parents=True, exist_ok=True)
    for _, daemon in lab.worker_daemons([host]):
        command = daemon_command(lab.folder, lab.spec, host, daemon, {})
        lab.machine.ask("start", f"{host}-{daemon}", host, command, lab.machine.environment())


def await_cloud_output(computations, over):
    """Until a cloud map's output is there to be lost. `over` waits, and says if the job ended."""
    while not computations.cloud_hosts_with_output():
        if over(0.5):
            return


def churn(lab, computations, over, every):
    """Kill and replace the cloud workers in turn. Gives the number of kills."""
    await_cloud_output(computations, over)
    first = computations.cloud_hosts_with_output()
    hosts = sorted(lab.spec.names("cloud"), key=lambda host: host not in first)
    kills, due = 0, time.monotonic()
    for host in cycle(hosts):
        if over(max(0, due - time.monotonic())):
            break
        kill(lab, computations, host)
        boot(lab, host)
        kills, due = kills + 1, due + every
    return kills


def outage(lab, computations, over, seconds=25):
    """Cut the cloud off. Gives the time in ms at which the link was mended."""
    await_cloud_output(computations, over)
    lab.cut_link()
    try:
        over(seconds)
    finally:
        lab.mend_link()
    return time.time() * 1000


def waiter(process, most_seconds):
    """Gives an `over` for the functions above, which also gives up after so long."""
    deadline = time.monotonic() + most_seconds

    def over(seconds):
        until = min(deadline, time.monotonic() + seconds)
        while process.poll() is None and time.monotonic() < until:
            time.sleep(0.1)
        return process.poll() is not None or time.monotonic() >= deadline

    return over
