import tomllib
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rackburst.checks.proposal import propose
from rackburst.checks.racks import check_labels
from rackburst.checks.split_cost import chance_of_one_rack
from rackburst.checks.survey import Daemon, Worker
from rackburst.config.render import render_config
from rackburst.config.validate import validate
from rackburst.errors import RackburstError
from rackburst.topology.rackmap import make_rack_map
from rackburst.topology.resolve import resolve_nothing
from rackburst.topology.script import rack_finder


def namenode(*racks):
    workers = [Worker(f"w{n}", f"10.0.0.{n}", rack) for n, rack in enumerate(racks, 8)]
    return Daemon("NameNode", "http://nn:9870", "ns", workers=workers)


def proposed(*daemons, others=(), resolver=resolve_nothing, **options):
    def in_cloud(worker):
        return worker.address.startswith("10.8.")

    return propose(list(daemons), in_cloud, others, resolver, **options)


def test_one_rack_is_halved_in_the_order_of_addresses():
    proposal = proposed(namenode(*["/default-rack"] * 3), others=["10.0.0.1", "10.0.0.10"])
    assert (proposal.change, proposal.cloud_rack) == ("split", "/cloud/a")
    assert proposal.racks == {
        "/onprem/a": ["10.0.0.8", "w8", "10.0.0.9", "w9", "10.0.0.1"],
        "/onprem/b": ["10.0.0.10", "w10"],
    }


@pytest.mark.parametrize(
    ("live", "keep", "labels"),
    [
        (["/dc/r1", "/dc/r1"], False, ["/dc/r1-a", "/dc/r1-b"]),
        (["/r1", "/r2"], False, ["/onprem/r1", "/onprem/r2"]),
        (["/r1", "/r2"], True, ["/r1", "/r2"]),
        (["/dc/r1", "/dc/r2"], False, ["/dc/r1", "/dc/r2"]),
        (["/default", "/default"], True, ["/default"]),
        (["/default-rack"], False, ["/default-rack"]),
    ],
)
def test_labels_change_no_more_than_they_must(live, keep, labels):
    assert list(proposed(namenode(*live), keep_racks=keep).racks) == labels


def test_cloud_and_unmapped_nodes_never_become_on_premise():
    daemon = namenode("/on/a", "/on/b", "/unmapped/unmapped")
    daemon.workers.append(Worker("c1", "10.8.0.1", "/off/a"))
    proposal = proposed(daemon, others=["10.8.0.9"])
    assert proposal.racks == {"/on/a": ["10.0.0.8", "w8"], "/on/b": ["10.0.0.9", "w9"]}
    assert proposal.cloud_rack == "/off/a"


def test_a_host_that_only_computes_gets_a_rack_of_the_right_depth():
    workers = [Worker("w9", "10.0.0.9", "/default-rack"), Worker("n", "10.0.5.1", "/default-rack")]
    manager = Daemon("ResourceManager", "http://rm:8088", workers=workers)
    assert proposed(namenode("/on/a", "/on/b"), manager).racks == {
        "/on/a": ["10.0.0.8", "w8", "10.0.5.1", "n"],
        "/on/b": ["10.0.0.9", "w9"],
    }


def test_a_name_that_leads_to_another_rack_is_left_out():
    proposal = proposed(namenode("/on/a", "/on/b"), resolver=lambda names: {"w8": ["10.0.0.9"]})
    assert proposal.racks["/on/a"] == ["10.0.0.8"]


def test_a_vendor_map_is_linked_only_if_hadoop_agrees_with_it(tmp_path):
    stale, current = tmp_path / "stale", tmp_path / "current"
    stale.write_text("10.0.0.8 /on/a\n10.0.0.9 /on/a\n")
    current.write_text("10.0.0.8 /on/a\n10.0.0.9 /on/b\n10.0.0.7 /on/c\n")
    proposal = proposed(namenode("/on/a", "/on/b"), vendor_maps=[tmp_path / "no", stale, current])
    assert proposal.linked_maps == [str(current)]
    assert proposal.racks == {"/on/a": [], "/on/b": [], "/on/c": []}


def test_a_cluster_without_datanodes_is_refused():
    with pytest.raises(RackburstError, match="No on-premise DataNode"):
        proposed(namenode())


@given(
    st.sampled_from([["/default-rack"], ["/a", "/b", "/cloud"], ["/x/a", "/x/b", "/y/a"]]).flatmap(
        lambda labels: st.lists(st.sampled_from(labels), min_size=2, max_size=9)
    )
)
def test_any_proposal_builds_into_a_map_that_can_be_fenced(live):
    daemon = namenode(*live)
    proposal = proposed(daemon)
    text = render_config(proposal.racks, cloud_hosts=["10.8.0.0/16"])
    config = validate(tomllib.loads(text))
    find = rack_finder(make_rack_map(config, resolve_nothing))
    new = [find(worker.address) for worker in daemon.workers]
    assert all(config.site_of_rack(rack).name == "onprem" for rack in new)
    assert len(set(new)) == max(2, len(set(live)))
    assert not list(check_labels(config))


@given(st.integers(1, 5), st.integers(1, 5), st.integers(2, 4))
def test_the_chance_of_a_move_matches_a_count_of_all_placements(first, second, replication):
    nodes = "a" * first + "b" * second
    placements = list(combinations(nodes, min(replication, len(nodes))))
    share = sum(len(set(placement)) == 1 for placement in placements) / len(placements)
    assert chance_of_one_rack([first, second], replication) == pytest.approx(share)
    assert chance_of_one_rack([first, second], 1) == 0
