"""The admission daemon on real Hadoop and ZooKeeper. Run with -s to see the times."""

import json
import signal
import time
from pathlib import Path

import pytest

from rackburst.lab import workload
from rackburst.lab.cluster import Lab
from rackburst.lab.spec import LabSpec
from tests.live.admission_tools import acting, daemon, kmeans, seconds, tagged, token_file
from tests.live.staging_tools import QUICK, look, python
from tests.waiting import until

pytestmark = pytest.mark.slow

BLOCKS = 10
POINTS = workload.make_points(BLOCKS, seed=1)
EXAMPLE = Path(__file__).parents[2] / "examples" / "burst.sh"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    spec = LabSpec(node_slots=1, link="48Mbit", guard=True, provider=True, settings=QUICK)
    with Lab.start(tmp_path_factory.mktemp("admission"), spec) as lab:
        lab.start_daemon("master", "zookeeper")
        workload.upload(lab, POINTS, "/points", BLOCKS)
        yield lab


@pytest.fixture(scope="module")
def on_premise(lab):
    """A tagged program under default settings: one iteration, and the start of another."""
    with daemon(lab) as advising:
        with lab.popen(kmeans("/default", 2, *tagged(6))) as program:
            first = workload.parse_iteration(program.stdout.readline())
            second = advising.wait_for("decided", verdict="burst")["application_id"]
            changed = lab.rented(), python(lab, 'tell(files.status("/rackburst") is not None)')
            lab.run(["yarn", "application", "-kill", second])
        advising.wait_for("decided", verdict="end")
        return first, advising.call("/decisions")[::-1], changed


def restored(lab):
    files = look(lab, "/points").values()
    return not lab.rented() and {(f["replication"], f["policy"]) for f in files} <= {
        (3, "UNSET"),
        (3, "HOT"),
    }


def test_by_default_a_tagged_job_gets_a_decision_and_nothing_changes(lab, on_premise):
    first, decisions, changed = on_premise
    assert [each["verdict"] for each in decisions] == [
        "noticed",
        "measure",
        "noticed",
        "burst",
        "end",
    ]
    assert decisions[1]["application_id"] == first.job_id.replace("job", "application")
    assert decisions[3]["plan"]["iterations"] == 5 and "Nothing is done" in decisions[3]["reason"]
    assert changed == ([], False) and restored(lab)


def test_a_tagged_job_is_burst_and_released_though_two_leaders_fail(lab, on_premise, tmp_path):
    env = acting(lab, tmp_path, "cooldown_seconds = 0", 'zookeeper = "master:2181"')
    rented, operator = set(), token_file(lab, tmp_path, "root")

    def watch(condition):
        def observe():
            rented.update(node["id"] for node in lab.machine.ask("rented"))
            return condition()

        return until(observe, bool, 200)

    with daemon(lab, "one", 9781, env) as one:
        one.wait_for("leading")
        with daemon(lab, "two", 9782, env) as two:
            program = workload.run_kmeans(lab, kmeans("/burst", 4, *tagged(4)))
            one.wait_for("decided", verdict="burst")
            watch(lab.rented)
            assert two.call("/resume", {}, operator)["cause"] == "This daemon is not the leader."
            frozen = one.send(signal.SIGSTOP)
            after_freeze = two.wait_for("resumed the burst")["at"] - frozen
            thawed = one.send(signal.SIGCONT)
            one.wait_for("no longer leading")
            watch(lambda: len(two.said("decided", verdict="burst")) >= 2)
            assert not one.said("decided", since=thawed)
            killed = two.send(signal.SIGKILL)
            after_kill = one.wait_for("resumed the burst")["at"] - killed
        ended = watch(lambda: one.said("decided", verdict="end"))[0]
        done = list(program)
        (burst,) = [each for each in one.call("/bursts") if each["lease"]]
        spent = one.call("/status")["spent_today"]

    print(f"\nTakeover: {after_freeze:.1f} s after a freeze, {after_kill:.1f} s after a kill")
    print("On-premise iteration:", seconds([on_premise[0]]), "Burst:", seconds(done))
    print([seconds([each]) for each in done], burst["plan"], ended["reason"])
    print(f"Released {ended['at'] - done[-1].finish_ms / 1000:.1f} s after the last job")
    assert done[-1].centroids == workload.expected_centroids(POINTS, 4)
    assert max(after_freeze, after_kill) < 15
    assert len(rented) == burst["plan"]["cloud_nodes"] == len(rentals(lab))
    assert seconds(done) < 0.9 * 4 * seconds([on_premise[0]])
    assert spent == burst["cost"] > 0 and restored(lab)


def rentals(lab):
    """Each start of a cloud NodeManager, as the ResourceManager saw it."""
    log = lab.folder.log("master-resourcemanager").read_text().splitlines()
    return [line for line in log if "NodeManager from node cloud" in line and "registered" in line]


def test_a_tenant_bursts_only_what_it_may_read_and_others_wait_their_turn(lab, tmp_path):
    python(
        lab,
        """
        files.write("/private/open", b"x"), files.write("/private/closed", b"x")
        webhdfs("PUT", "/private/closed", "SETPERMISSION", permission="600")
        staging = "/tmp/hadoop-yarn/staging"
        for folder in ("/alice", "/tmp", "/tmp/hadoop-yarn", staging, "/mr-history"):
            files.make_folder(folder), webhdfs("PUT", folder, "SETPERMISSION", permission="1777")
        """,
    )
    alice, bob = (token_file(lab, tmp_path, user) for user in ("alice", "bob"))
    typed = [
        "--maps",
        "10",
        "--map-seconds",
        "60",
        "--slots",
        "2",
        "--input-size",
        "40MiB",
        "--nodes",
        "2",
    ]
    tenant = {"HADOOP_USER_NAME": "alice", "RACKBURST_TOKEN_FILE": str(alice)}
    tenant |= {"RACKBURST_CONFIG": "", "RACKBURST_SERVER": "http://127.0.0.1:9780"}

    def run(path, iterations, *more):
        flags = ["--input", path, "--iterations", iterations, *typed, *more, "--json"]
        return ["rackburst", "run", "--server", "127.0.0.1", *flags, "--"]

    with daemon(lab, env=acting(lab, tmp_path, "cooldown_seconds = 2")) as server:
        server.wait_for("leading")
        refused = lab.run([*run("/private", 5), "true"], env=tenant, check=False)
        assert "'alice' may not read all of '/private'" in refused.stderr and not lab.rented()

        staging = run("/points", 2, "--strategy", "wait")
        # On Java 25, Hadoop 3.5.0 would make the job's folders as the NodeManager's user.
        as_alice = "-Dyarn.app.mapreduce.am.env=HADOOP_USER_NAME=alice"
        job = lab.popen([*staging, *kmeans("/alice/out", 1, as_alice, pace=3)], env=tenant)
        server.wait_for("decided", verdict="burst", user="alice")
        as_bob = tenant | {"HADOOP_USER_NAME": "bob", "RACKBURST_TOKEN_FILE": str(bob)}
        short = json.loads(lab.run([*run("/points", 1), "true"], env=as_bob).stdout)
        wait = tmp_path / "bob is done"
        until_done = ["sh", "-c", 'while [ ! -e "$0" ]; do sleep 0.5; done', wait]
        long = lab.popen([*run("/points", 50), *until_done], env=as_bob)
        assert "number 1 in line" in server.wait_for("decided", verdict="wait")["reason"]
        example = lab.run([EXAMPLE, "/points", 3, "sh", "-c", "echo $RACKBURST_TAG"], env=tenant)

        until(
            lambda: look(lab, "/points").values(), lambda files: any(f["cloud"][0] for f in files)
        )
        output, errors = job.communicate(timeout=150)
        server.wait_for("decided", verdict="burst", user="bob", since=time.time() - 5)
        wait.touch()
        long.communicate(timeout=100)
    assert job.returncode == 0 == long.returncode, errors
    burst = json.loads(output)["burst"]
    assert (burst["state"], burst["jobs_done"]) == ("ended", 1) and burst["cost"] > 0
    attempts = python(lab, _RACKS, server.said("decided", user="alice")[-1]["application_id"])
    assert "/off/a" in attempts
    assert short["burst"]["lease"] is None
    assert example.stdout.startswith("rackburst-") and "measured" in example.stderr
    assert restored(lab)


_RACKS = "tell([each.rack for each in cluster.applications.job(given).read(True).attempts])"
