"""The gate and the rescue, on a cluster without the guard."""

import time

import pytest

from rackburst.lab.cluster import Lab
from rackburst.lab.spec import LabSpec
from tests.live import yarn_tools as yarn
from tests.live.staging_tools import python
from tests.waiting import until

pytestmark = pytest.mark.slow

MEMORY = (
    yarn.GATE + "print(json.dumps(sorted([n.host, n.capacity.memory_mb] for n in gate.nodes())))"
)
RESIZE = """
from rackburst.hadoop.resourcemanager import Capacity
for node in cluster.resourcemanager.nodes():
    cluster.resourcemanager.resize(node.id, Capacity(given[node.host], 8))
"""
HOLD = """
from rackburst.burst.gating import held_memory
from rackburst.hadoop.resourcemanager import Capacity
while sum(node.containers for node in gate.nodes()) < 4:
    time.sleep(0.2)
while cluster.applications.find(states=["RUNNING"]):
    nodes, free_mb = gate.look()
    running = {node.id: node.containers for node in nodes}
    held = held_memory(running, 1024, sum(mb // 1024 for mb in free_mb))
    for node in nodes:
        gate.set(node, Capacity(held.get(node.id, 0), 8))
    time.sleep(0.5)
print(0)
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Its cloud ends up dead, so the tests run in this order."""
    quick_to_return = {"yarn.resourcemanager.connect.retry-interval.ms": "1000"}
    spec = LabSpec(workers=2, cloud_workers=2, settings=quick_to_return)
    with Lab.start(tmp_path_factory.mktemp("gate"), spec) as lab:
        lab.start_cloud()
        yarn.upload(lab)
        yarn.start_rescuer(lab)
        yield lab


def wait_for_memory(lab, expected):
    until(lambda: python(lab, MEMORY), lambda seen: seen == expected)


def start_with_master_on(lab, site, pace=5, **options):
    others = lab.spec.names("cloud" if site == "worker" else "worker")
    full = dict.fromkeys(lab.spec.names("cloud") + lab.spec.names("worker"), 2048)
    python(lab, RESIZE, full | dict.fromkeys(others, 0))
    finish = yarn.start_job(lab, pace=pace, **options)
    yarn.wait_for_maps(lab, 0)
    python(lab, RESIZE, full)
    return finish


def test_a_closed_node_does_not_outlast_the_resourcemanager_and_a_narrowed_one_does(lab):
    python(
        lab,
        yarn.GATE
        + "for slots, node in enumerate(sorted(gate.nodes())):\n"
        + "    gate.set(node, slots_of(node.capacity, slots, 1024))",
    )
    wait_for_memory(lab, [["cloud1", 0], ["cloud2", 1024]])
    time.sleep(2)  # A NodeManager hears of its capacity with its next heartbeat.
    lab.kill_daemon("master", "resourcemanager")
    lab.start_daemon("master", "resourcemanager")
    until(lambda: lab.machine.ask("running"), lambda names: "cloud1-nodemanager" not in names)
    lab.start_daemon("cloud1", "nodemanager")
    wait_for_memory(lab, [["cloud1", 2048], ["cloud2", 1024]])


def test_tasks_on_shut_nodes_keep_no_slot_idle_on_premise(lab):
    slow_cloud = {"slow_hosts": "cloud1,cloud2", "slowness": 12}
    options = {"map_speculative": "false", "job_reduce_slowstart_completedmaps": 1}
    finish = start_with_master_on(lab, "worker", pace=4, lab_options=slow_cloud, **options)
    python(lab, yarn.GATE + HOLD)
    maps = [one for one in yarn.attempts(lab, finish()) if one["is_map"]]
    in_cloud = [one["start_ms"] for one in maps if one["host"].startswith("cloud")]
    assert len(in_cloud) == 4
    assert max(one["start_ms"] for one in maps) < min(in_cloud) + 48_000


def test_a_job_goes_on_after_the_link_is_cut(lab):
    finish = start_with_master_on(lab, "worker", job_reduce_slowstart_completedmaps=0.5)
    yarn.wait_for_maps(lab, 7)
    lost_at = time.time()
    lab.cut_link()
    application = finish()
    print(f"The job ended {time.time() - lost_at:.0f} s after the loss")
    assert yarn.seconds_until_rerun(lab, application, lost_at) < 60
    assert {memory_mb for _, memory_mb in python(lab, MEMORY)} == {0}
    lab.mend_link()


def test_a_job_goes_on_after_its_master_is_killed_with_the_cloud(lab):
    # The rescuer must have seen that the nodes answer again.
    until(lab.folder.log("rescuer").read_text, lambda log: " 0 lost" in log[-40:])
    finish = start_with_master_on(lab, "cloud")
    yarn.wait_for_maps(lab, 7)
    lost_at = time.time()
    lab.cut_cloud_power()
    application = finish()
    print(f"The job ended {time.time() - lost_at:.0f} s after the loss")
    hosts = yarn.containers(lab, application)
    assert yarn.sites([hosts[1, 1]]) == {"cloud"}
    assert yarn.sites(host for (attempt, _), host in hosts.items() if attempt == 2) == {"onprem"}
    starts = [one["start_ms"] / 1000 - lost_at for one in yarn.attempts(lab, application)]
    print(f"Tasks started at {sorted(round(start) for start in starts)} s")
    assert any(15 < start < 60 for start in starts)
