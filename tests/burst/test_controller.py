"""The controller's decisions, and the gate's."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from rackburst.burst.controller import Seen, step
from rackburst.burst.gate import CloudManager
from rackburst.burst.gating import Front, Tail, front_of, held_memory, spread
from rackburst.burst.measuring import first_iteration
from rackburst.burst.state import Burst
from rackburst.hadoop.applications import Application
from rackburst.hadoop.resourcemanager import Capacity
from rackburst.model.cost import Prices
from rackburst.model.strategy import Strategy

BURST = Burst(
    phase="booting",
    site="cloud",
    iterations=3,
    strategy=Strategy("staged", 0.5),
    nodes=2,
    rented=True,
    began=0,
    expires=36_000,
    prices=Prices(node_hour=1.0),
)


def node(name, memory_mb=2048, containers=0):
    return CloudManager(name, name, Capacity(memory_mb, 8), containers)


def seen(**changes):
    return Seen(**{"now": 100, "guarded": True, "nodes": [node("a"), node("b")]} | changes)


def memory(decided):
    return {id: capacity.memory_mb for id, capacity in decided.capacities.items()}


def test_only_the_nodes_asked_for_are_opened():
    decided = step(BURST, seen(nodes=[node("c"), node("a"), node("b"), node("shut", 0)]))
    assert memory(decided) == {"a": 2048, "b": 2048, "c": 0}
    assert decided.burst.phase == "bursting" and decided.admit and decided.may_start


def test_a_nodes_capacity_is_remembered_from_before_it_was_closed():
    gated = replace(BURST, strategy=Strategy("gated", 0.5))
    first = step(gated, seen())
    assert memory(first) == {"a": 0, "b": 0}
    later = step(first.burst, seen(nodes=[node("a", 0), node("b", 0)], fronts=[Front(3, [])]))
    assert memory(later) == {"a": 2048, "b": 1024} and later.burst.gated == first.burst.gated


def test_only_the_gate_leaves_a_busy_node_its_memory():
    gated = replace(BURST, strategy=Strategy("gated", 0.5))
    busy = {"nodes": [node("a", containers=2), node("b")], "idle_slots_on_premise": 3}
    assert memory(step(gated, seen(**busy))) == {"a": 2047, "b": 0}
    assert memory(step(gated, seen(**busy, fronts=[Front(1, [])]))) == {"a": 2047, "b": 1024}
    assert memory(step(gated, seen(**busy, fronts=[Front(4, [])]))) == {"a": 2048, "b": 2048}
    assert memory(step(gated, seen(**busy, wary=True))) == {"a": 0, "b": 0}


@pytest.mark.parametrize(("let_in", "opened"), [(False, 0), (True, 3072)])
def test_the_gate_opens_for_the_reducers_that_the_plan_lets_in(let_in, opened):
    gated = replace(BURST, strategy=Strategy("gated", 0.5, cloud_reducers=let_in))
    assert sum(memory(step(gated, seen(fronts=[Front(0, [], reducers=3)]))).values()) == opened


def test_wait_holds_the_command_until_the_data_is_there_or_cannot_come():
    waiting = replace(BURST, strategy=Strategy("wait", 0.5, 0.8))
    assert not step(waiting, seen(arrived=0.7)).may_start
    assert not step(waiting, seen(nodes=[], hiring=True)).may_start
    assert step(waiting, seen(arrived=0.8)).may_start
    assert step(waiting, seen(arrived=0.1, stalled_seconds=1000)).may_start


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"now": 35_950}, "expire"),
        ({"failure": "The provider failed."}, "provider"),
        ({"lost": ["a", "b"]}, "lost"),
        ({"nodes": [], "absent_seconds": 121}, "lost"),
        ({"idle_seconds": 301}, "No job"),
        ({"pays": False}, "on-premise"),
    ],
)
def test_what_ends_a_burst(changes, words):
    decided = step(step(BURST, seen()).burst, seen(**changes))
    assert decided.burst.phase == "draining" and words in decided.burst.reason
    assert decided.may_start and not decided.admit


@pytest.mark.parametrize(
    "changes", [{"lost": ["a"]}, {"nodes": [], "absent_seconds": 45}, {"nodes": [], "hiring": True}]
)
def test_what_does_not(changes):
    assert step(step(BURST, seen()).burst, seen(**changes)).admit


def test_a_burst_whose_nodes_never_join_ends_with_the_hiring():
    assert step(BURST, seen(nodes=[], hiring=True)).admit
    assert "joined" in step(BURST, seen(nodes=[])).burst.reason


def test_a_forced_strategy_is_kept_though_it_does_not_pay():
    assert step(replace(BURST, forced=True), seen(pays=False)).admit


def test_unguarded_nodes_that_stay_up_are_kept_closed_once_they_do_not_pay():
    decided = step(replace(BURST, rented=False), seen(guarded=False, pays=False))
    assert decided.burst.phase == "holding" and memory(decided) == {"a": 0, "b": 0}
    assert decided.burst.bill(5000) == decided.burst.bill(100)


@given(st.floats(0.1, 15), st.sampled_from([1, 60, 3600]), st.integers(0, 35_000))
def test_giving_back_begins_while_the_cost_is_within_its_limit(limit, increment, now):
    prices = Prices(node_hour=1.0, billing_increment_seconds=increment)
    burst = replace(BURST, prices=prices, max_cost=limit)
    if step(burst, seen(now=now)).admit:
        assert burst.bill(now + burst.margin_seconds).cost <= limit


def test_the_gate_waits_for_the_front_to_reach_what_has_arrived():
    nothing, some = Tail(10, 4, 0), Tail(10, 4, 3)

    def opened(first_waiting, at_submission):
        front = front_of(range(first_waiting, 10), 10, at_submission, some)
        return sum(spread({"a": 4}, {"a": 0}, [front]).values())

    assert [opened(first, nothing) for first in (0, 5, 6, 8, 9)] == [0, 0, 3, 1, 0]
    assert opened(0, some) == 3


@given(st.lists(st.tuples(st.integers(1, 4), st.integers(0, 5)), max_size=5), st.integers(0, 30))
def test_no_more_slots_come_free_than_there_are_maps_for(nodes, offered):
    sizes = {str(index): size for index, (size, _) in enumerate(nodes)}
    running = {str(index): min(size, tasks) for index, (size, tasks) in enumerate(nodes)}
    slots = spread(sizes, running, [Front(offered, [])])
    free = sum(max(0, slots[name] - running[name]) for name in sizes)
    assert free == min(offered, sum(max(0, sizes[name] - running[name]) for name in sizes))
    assert all(slots[name] <= sizes[name] for name in sizes)
    refilled = sum(running[name] for name in sizes if slots[name] == running[name])
    assert free + refilled <= offered
    assert slots == sizes or offered < sum(sizes.values())


def test_a_map_that_has_a_container_is_not_offered_again():
    front = front_of(range(8), 8, Tail(8, 6, 2), Tail(8, 6, 2))
    assert [front.less(granted).offers(6) for granted in (0, 1, 2, 3)] == [2, 1, 0, 0]
    late = front_of(range(2, 8), 8, Tail(8, 6, 0), Tail(8, 6, 3))
    assert [late.less(granted).offers(6) for granted in (0, 1, 3)] == [3, 2, 0]


@given(st.dictionaries(st.text(max_size=2), st.integers(0, 8), max_size=9), st.integers(0, 5))
def test_shut_nodes_start_nothing_and_keep_no_slot_idle_on_premise(running, idle):
    held = held_memory(running, 1024, idle)
    lacking = sum(running.values()) * 1024 - sum(held.values())
    assert all(mb - running[name] * 1024 < 1024 for name, mb in held.items())
    refilled = [name for name, mb in held.items() if mb >= max(1, running[name]) * 1024]
    assert len(refilled) <= (idle == 1)
    if idle:
        assert lacking <= (idle - 1) * 1024
    else:
        assert all(mb < 1024 for mb in held.values())


@pytest.mark.parametrize(
    ("names", "span"),
    [
        (["step 1"], None),
        (["step 1", "step 2"], slice(0, 1)),
        (["prepare", "step 1", "step 2"], slice(1, 2)),
        (["grep-search", "grep-sort"], None),
        (["grep-search", "grep-sort", "grep-search"], slice(0, 2)),
        (["step 1 failed", "step 2", "step 3"], slice(1, 2)),
    ],
)
def test_the_first_iteration_ends_when_a_name_comes_again(names, span):
    jobs = [
        Application(
            id=name,
            user="",
            name=name.removesuffix(" failed"),
            state="FINISHED",
            final_status="FAILED" if "failed" in name else "SUCCEEDED",
        )
        for name in names
    ]
    assert first_iteration(jobs) == span
