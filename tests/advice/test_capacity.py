import json

import pytest

from rackburst.advice.capacity import (
    Containers,
    containers,
    map_slots,
    on_premise_nodes,
    queue_share,
)
from rackburst.advice.profiles import build_profile
from rackburst.config.schema import Config, Site
from rackburst.hadoop.resourcemanager import NodeManager
from rackburst.hadoop.settings import HadoopSettings
from tests.advice.made_runs import made_run


def node(rack="/on/a"):
    return NodeManager("n:1", "n", rack, "RUNNING", 2048, 6144, 1, 2)


def test_requests_round_up_and_the_history_outranks_the_client():
    job = build_profile([made_run(settings={"mapreduce.map.memory.mb": "1500"})]).main_job
    client = HadoopSettings({"mapreduce.map.memory.mb": "4096"})
    assert containers(job, client, HadoopSettings({})) == (2048, 2048, False)


def test_slots_leave_room_for_the_application_master():
    assert map_slots([node()] * 3, Containers(1024, 2048, False)) == 22
    assert map_slots([node()] * 3, Containers(1024, 2048, True)) == 8


def test_cloud_and_unknown_nodes_are_not_on_premise():
    config = Config([Site("here", {"/on/a": []}), Site("there", {"/off/a": []}, cloud=True)])
    assert on_premise_nodes([node(), node("/off/a"), node("/default-rack")], config) == [node()]


@pytest.mark.parametrize(("factor", "share"), [(1, 0.25), (2, 0.5), (9, 0.6), (-1, 0.6)])
def test_a_queue_is_bound_by_its_maximum_and_its_user_limit(factor, share):
    leaf = {
        "queueName": "etl",
        "absoluteCapacity": 25,
        "absoluteMaxCapacity": 60,
        "userLimitFactor": factor,
    }
    scheduler = {"queues": {"queue": [{"queueName": "batch", "queues": {"queue": leaf}}]}}
    assert queue_share(scheduler, "root.batch.etl") == share
    assert queue_share(scheduler, "other") == 1


def test_another_clusters_only_queue_is_the_whole_cluster(samples):
    reply = json.loads((samples / "rest/rm-scheduler-hdp2.1.json").read_text())
    assert queue_share(reply["scheduler"]["schedulerInfo"], None) == 1
