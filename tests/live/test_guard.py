"""During a burst only the admitted job's tasks run in the cloud, and nobody hangs."""

import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from rackburst.lab.cluster import Lab
from rackburst.lab.jars import classpath_jar
from rackburst.lab.spec import DEFAULT_HADOOP, LabSpec
from tests.live import yarn_tools as yarn
from tests.live.conftest import OLDER_HADOOPS, java_for, skip_without
from tests.live.staging_tools import python
from tests.waiting import until

pytestmark = pytest.mark.slow

STATUS = """
import msgspec
from rackburst.hadoop.guard import guard_status
print(msgspec.json.encode(guard_status(cluster.resourcemanager.service)).decode())
"""
ACTIVE = """
from urllib.parse import urlsplit
from rackburst.hadoop.resourcemanager import is_active
manager = cluster.resourcemanager.service
print(json.dumps(next(urlsplit(url).hostname for url in manager.urls if is_active(manager, url))))
"""
# What the CapacityScheduler says that it did with each offer of a cloud node for a map.
CLOUD_OFFERS = """
while not (jobs := cluster.applications.find(states=["ACCEPTED", "RUNNING"])):
    time.sleep(0.1)
path, outcomes = f"/ws/v1/cluster/scheduler/app-activities/{jobs[0].id}", set()
def note(value, for_map=False):
    if isinstance(value, dict):
        for_map = for_map or str(value.get("requestPriority")) == "20"
        if for_map and str(value.get("nodeId")).startswith("cloud"):
            outcomes.add(value.get("diagnostic") or value["allocationState"])
        value = list(value.values())
    for each in value if isinstance(value, list) else ():
        note(each, for_map)
while not cluster.applications.get(jobs[0].id).finished:
    note(cluster.resourcemanager.service.get_json(path))
    time.sleep(0.3)
tell(sorted(outcomes))
"""
RESIZE_CLOUD = f"""{yarn.GATE}
from rackburst.hadoop.resourcemanager import Capacity
for node in gate.nodes():
    gate.set(node, Capacity(given, 8))
"""
STORE = """
from rackburst.hadoop.guard import store_grant
store_grant(service, given.encode())
"""


def guarded_lab(folder, **options):
    return Lab.start(folder, LabSpec(workers=2, cloud_workers=2, guard=True, **options))


@pytest.fixture(scope="module", params=["capacity", "fair"])
def lab(request, tmp_path_factory):
    with guarded_lab(tmp_path_factory.mktemp("guard"), scheduler=request.param) as lab:
        lab.start_cloud()
        yarn.upload(lab)
        yield lab


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("classes"), Path(__file__).with_name("Sleepers.java")
    jars = classpath_jar(DEFAULT_HADOOP)
    subprocess.run(
        ["javac", "--release=17", "-proc:none", "-cp", jars, "-d", folder, source], check=True
    )
    return folder


def sleepers(lab, classes, tag=yarn.TAG):
    """Run an application that is not MapReduce: its tasks' sites, its node count and headroom."""
    master = f"HADOOP_CLASSPATH={classes} {lab.folder.bin}/hadoop-java Sleepers"
    command = ["hadoop-java", "Sleepers", tag, master]
    done = lab.run(command, env={"HADOOP_CLASSPATH": str(classes)}, timeout=90)
    application, nodes, headroom_mb = done.stdout.split()
    hosts = yarn.containers(lab, application)
    assert hosts.pop((1, 1)).startswith("worker")
    return yarn.sites(hosts.values()), int(nodes), int(headroom_mb)


def wait_for_state(lab, word):
    until(lambda: python(lab, STATUS), lambda status: word in status["GrantState"])


def test_an_admitted_job_has_only_its_maps_in_the_cloud(lab):
    yarn.grant(lab)
    application = yarn.start_job(lab, job_reduces=4)()
    ran = yarn.attempts(lab, application)
    assert "cloud" in yarn.sites(one["host"] for one in ran if one["is_map"] and one["host"])
    assert yarn.sites(a["host"] for a in ran if not a["is_map"] and a["host"]) == {"onprem"}
    assert yarn.containers(lab, application)[1, 1].startswith("worker")


@pytest.mark.parametrize("site", ["cloud", "onprem"])
def test_a_reducer_follows_the_maps_if_the_cloud_has_room_for_it(lab, site):
    yarn.grant(lab, reducers=True)
    # Beside the ApplicationMaster, one such map fits on-premise and two in the cloud.
    finish = yarn.start_job(lab, 2, map_memory_mb=2048, job_reduce_slowstart_completedmaps=1)
    if site == "onprem":
        yarn.wait_for_maps(lab, 9)
        python(lab, RESIZE_CLOUD, 0)
    ran = yarn.attempts(lab, finish())
    python(lab, RESIZE_CLOUD, 2048)
    assert sum(one["host"].startswith("cloud") for one in ran if one["is_map"]) > 6
    assert yarn.sites(one["host"] for one in ran if not one["is_map"]) == {site}


def test_cloud_nodes_without_data_are_never_made_to_wait(tmp_path):
    on_heartbeats = {"yarn.scheduler.capacity.schedule-asynchronously.enable": "false"}
    with guarded_lab(tmp_path, settings=on_heartbeats) as lab:
        lab.start_cloud()
        yarn.upload(lab)
        yarn.grant(lab)
        finish = yarn.start_job(lab, pace=3)
        outcomes = python(lab, CLOUD_OFFERS)
        finish()
    assert outcomes == ["ALLOCATED"]


def test_another_users_job_with_the_tag_and_more_reducers_than_slots_stays_and_ends(lab):
    yarn.grant(lab, user="alice")
    application = yarn.start_job(lab, job_reduces=5)()
    assert yarn.sites(yarn.containers(lab, application).values()) == {"onprem"}


def test_an_application_is_told_only_of_the_nodes_that_it_may_use(lab, classes):
    yarn.grant(lab)
    sites, nodes, _ = sleepers(lab, classes)
    assert ("cloud" in sites, nodes) == (True, 4)
    sites, nodes, headroom_mb = sleepers(lab, classes, tag="other")
    assert (sites, nodes) == ({"onprem"}, 2)
    assert headroom_mb <= 3 * 1024


def test_masters_leave_room_for_tasks_though_the_cloud_doubles_their_share(lab, classes):
    with ThreadPoolExecutor() as pool:
        found = pool.map(lambda _: sleepers(lab, classes, tag="other")[0], range(5))
        assert list(found) == 5 * [{"onprem"}]


def test_a_bad_grant_closes_the_cloud(lab, classes):
    yarn.grant(lab, expires=time.time() + 4)
    wait_for_state(lab, "expired")
    assert sleepers(lab, classes)[0] == {"onprem"}

    yarn.grant(lab)
    python(lab, STORE, '{"version": 1, "user": "root", "tags": ["burst-me"], "racks": ["/off/a"')
    wait_for_state(lab, "damaged")
    assert sleepers(lab, classes)[0] == {"onprem"}

    yarn.grant(lab)
    python(lab, 'webhdfs("PUT", "/rackburst-grant", "SETPERMISSION", permission="777")')
    wait_for_state(lab, "anyone may write")
    found = json.loads(lab.run(["rackburst", "doctor", "--json"], check=False).stdout)
    python(lab, 'webhdfs("PUT", "/rackburst-grant", "SETPERMISSION", permission="775")')
    assert [one["check"] for one in found["findings"] if one["severity"] != "note"] == [
        "guard-folder"
    ]

    withdraw = "from rackburst.burst.grant import withdraw_grant as w; w(cluster); w(cluster)"
    python(lab, withdraw)
    wait_for_state(lab, "absent")


def test_the_guard_alone_gets_a_job_going_after_the_cloud_is_lost(lab):
    yarn.grant(lab)
    finish = yarn.start_job(lab, pace=5, job_reduce_slowstart_completedmaps=0.5)
    yarn.wait_for_maps(lab, 7)
    lost_at = time.time()
    if lab.spec.scheduler == "capacity":
        lab.cut_link()
    else:
        lab.cut_cloud_power()
    application = finish()
    print(f"The job ended {time.time() - lost_at:.0f} s after the loss")
    assert yarn.seconds_until_rerun(lab, application, lost_at) < 60


@pytest.mark.parametrize("version", OLDER_HADOOPS)
def test_other_versions_of_hadoop(tmp_path, classes, version):
    with java_for(version), guarded_lab(tmp_path, hadoop=version) as lab:
        lab.start_cloud()
        assert lab.run(["rackburst", "doctor"], check=False).returncode == 0
        yarn.grant(lab)
        assert "cloud" in sleepers(lab, classes)[0]
        assert sleepers(lab, classes, tag="other")[:2] == ({"onprem"}, 2)
        python(lab, yarn.GATE + "[gate.set(node, CLOSED) for node in gate.nodes()]")
        assert sleepers(lab, classes)[0] == {"onprem"}


def test_kerberos_tls_include_lists_and_a_failover(tmp_path):
    pytest.importorskip("gssapi")
    skip_without("krb5kdc", "kinit")
    with guarded_lab(tmp_path, kerberos=True, tls=True, ha=True, include_lists=True) as lab:
        lab.start_cloud()
        yarn.upload(lab)
        found = json.loads(lab.run(["rackburst", "doctor", "--json"], check=False).stdout)
        assert found["clean"], found
        yarn.grant(lab)
        python(lab, yarn.GATE + "gate.set(min(gate.nodes()), CLOSED)")
        time.sleep(2)  # Long enough for a heartbeat.

        active = python(lab, ACTIVE)
        lab.kill_daemon(active, "resourcemanager")
        capacities = yarn.GATE + "print([node.capacity.memory_mb for node in sorted(gate.nodes())])"
        # The closed node must not be shut down for being too small. It comes back open.
        until(lambda: python(lab, capacities), lambda seen: seen == [2048, 2048], seconds=120)
        python(lab, yarn.GATE + "gate.set(min(gate.nodes()), CLOSED)")
        wait_for_state(lab, "valid")
        hosts = yarn.containers(lab, yarn.start_job(lab)())
        assert hosts[1, 1].startswith("worker")
        assert {host for host in hosts.values() if host.startswith("cloud")} == {"cloud2"}
