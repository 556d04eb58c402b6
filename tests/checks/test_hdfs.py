from dataclasses import replace
from types import SimpleNamespace

import pytest

from rackburst.checks import hdfs_survey
from rackburst.checks.finding import Finding, refuse_on_errors
from rackburst.checks.hdfs import check_cloud_is_up, check_hdfs
from rackburst.checks.hdfs_files import Unfit, why_unfit
from rackburst.checks.hdfs_load import LOAD_KEY, check_lone_node
from rackburst.checks.hdfs_survey import HdfsSurvey, PolicySearch
from rackburst.errors import RackburstError
from rackburst.hadoop.namenode import StorageTotals
from rackburst.hadoop.settings import HadoopSettings
from rackburst.hadoop.webhdfs import FileStatus, Policy
from rackburst.placement.copies import Copies
from tests.placement.two_sites import CLOUD, CONFIG, ON_PREMISE, fleet, node

BY_TYPE = "dfs.namenode.redundancy.considerLoadByStorageType"
GOOD = HdfsSurvey(
    settings=HadoopSettings({BY_TYPE: "true"}),
    version="3.4.2",
    safe_mode=False,
    fleet=fleet(),
    storage_totals={"SSD": StorageTotals(CLOUD.capacity_bytes, 1)},
    storage_types={CLOUD.address: frozenset({"SSD"})},
    policies=PolicySearch([], 1, True),
)


def settings(key, value):
    return {"settings": HadoopSettings({BY_TYPE: "true", key: value})}


def nodes(*extra):
    return {"fleet": fleet(*ON_PREMISE, CLOUD, *extra)}


ONE_SSD_TOO_MANY = {"storage_totals": {"SSD": StorageTotals(1, 2)}}
ALL_DISK = {one.address: {"DISK"} for one in ON_PREMISE}
SILENT = {"storage_types": {CLOUD.address: None}}


@pytest.mark.parametrize(
    ("changes", "errors"),
    [
        ({}, []),
        (SILENT, []),
        ({"settings": HadoopSettings({"dfs.namenode.redundancy.considerLoad": "false"})}, []),
        (nodes(node("192.0.2.1", "/old/x", state="Decommissioned")), []),
        (ONE_SSD_TOO_MANY | {"storage_types": GOOD.storage_types | ALL_DISK}, []),
        ({"safe_mode": True}, ["safe-mode"]),
        (settings(BY_TYPE, "false"), ["consider-load"]),
        (settings("dfs.storage.policy.enabled", "false"), ["storage-policies"]),
        (settings("dfs.storage.default.policy", "one_ssd"), ["default-policy"]),
        (nodes(node("192.0.2.1", "/default-rack")), ["unknown-site"]),
        (nodes(node("10.8.0.2", "/on/a")), ["site-disagrees"]),
        (nodes(node("10.0.1.9", None)), ["version"]),
        ({"fleet": fleet(*ON_PREMISE[:2], CLOUD)}, ["one-rack"]),
        ({"storage_types": {CLOUD.address: {"SSD", "DISK"}}}, ["cloud-not-ssd"]),
        (SILENT | {"storage_totals": {}}, ["cloud-not-ssd"]),
        (ONE_SSD_TOO_MANY, ["ssd-on-premise"]),
        ({"policies": PolicySearch(["/hbase"], 9, True)}, ["ssd-policy"]),
        ({"fleet": fleet(*ON_PREMISE, replace(CLOUD, last_contact_seconds=60))}, ["no-cloud-node"]),
    ],
)
def test_preconditions(changes, errors):
    survey = replace(GOOD, **changes)
    findings = [*check_hdfs(survey), *check_cloud_is_up(survey)]
    assert [finding.check for finding in findings if finding.severity == "error"] == errors
    for finding in findings:
        assert all(f"{key}={value}" in finding.fix for key, value in finding.settings.items())


@pytest.mark.parametrize(
    ("more", "cloud_nodes", "blocks", "refused"),
    [
        ({}, 1, 101, True),
        ({}, 1, 100, False),
        ({}, 2, 101, False),
        ({LOAD_KEY: "false"}, 1, 101, False),
    ],
)
def test_a_lone_cloud_node_gets_little_where_load_is_weighed_by_type(
    more, cloud_nodes, blocks, refused
):
    found = check_lone_node(HadoopSettings({BY_TYPE: "true"} | more), cloud_nodes, blocks)
    assert [finding.settings for finding in found] == [{LOAD_KEY: "false"}] * refused


def test_an_unfinished_search_is_not_reported_as_clean():
    findings = check_hdfs(replace(GOOD, policies=PolicySearch([], 9, False)))
    assert "ssd-policy-unsearched" in [finding.check for finding in findings]


def test_every_error_is_told_at_once():
    findings = [Finding("", "error", f"cause {n}", f"fix {n}") for n in "ab"]
    with pytest.raises(RackburstError, match=r"(?s)cause a.*cause b.*fix a.*fix b"):
        refuse_on_errors(findings)


HEALTHY = Copies(on_premise=3, heard=3, racks=2)


@pytest.mark.parametrize(
    ("status", "copies", "reason"),
    [
        ({}, HEALTHY, None),
        ({"replication": 1}, Copies(on_premise=1, heard=1, racks=1), None),
        ({"encrypted": True}, HEALTHY, Unfit.ENCRYPTED),
        ({"erasure_coded": True}, HEALTHY, Unfit.ERASURE_CODED),
        ({"storage_policy": Policy.LAZY_PERSIST}, HEALTHY, Unfit.POLICY),
        ({}, HEALTHY._replace(heard=2), Unfit.UNDER_REPLICATED),
        ({}, Copies(on_premise=2, heard=2, racks=2, unknown_site=1), Unfit.UNDER_REPLICATED),
        ({}, HEALTHY._replace(not_on_disk=1), Unfit.NOT_ON_DISK),
        ({}, HEALTHY._replace(racks=1), Unfit.ONE_RACK),
    ],
)
def test_files(status, copies, reason):
    assert why_unfit(FileStatus("FILE", **{"replication": 3} | status), [HEALTHY, copies]) is reason


def test_a_node_that_joins_during_the_survey_is_not_taken_for_an_untagged_one(monkeypatch):
    totals = iter([{}, GOOD.storage_totals])
    namenode = SimpleNamespace(
        storage_totals=lambda: next(totals),
        info=lambda: SimpleNamespace(nodes=GOOD.fleet.nodes, version="3.5.0", safe_mode=False),
        settings=lambda: GOOD.settings,
        storage_types=lambda node: None,
    )
    monkeypatch.setattr(hdfs_survey, "search_policies", lambda *_: GOOD.policies)
    survey = hdfs_survey.survey_hdfs(SimpleNamespace(namenode=namenode, files=None), CONFIG)
    assert [found.check for found in check_hdfs(survey) if found.severity == "error"] == []
