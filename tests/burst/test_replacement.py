"""Lost nodes: the bill, the decision to replace them, and what keeps a job alive meanwhile."""

from collections import deque
from math import ceil
from types import SimpleNamespace

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from rackburst.burst.attempts import is_endangered
from rackburst.burst.controller import step
from rackburst.burst.hiring import Count
from rackburst.burst.providers import Node
from rackburst.burst.replacement import SEATS_AN_ORDER, Prospects, decide, recount
from rackburst.burst.staffing import Staffing
from rackburst.burst.state import Burst, Shunned
from rackburst.hadoop.job_timeouts import blacklist_limit
from rackburst.hadoop.jobs import JobState, TaskAttempt
from rackburst.model.cost import Prices
from tests.burst.test_controller import BURST, memory, node, seen

SHORT = recount(BURST, [0], now=100)


def test_each_machine_is_billed_for_its_own_time():
    assert (SHORT.nodes, SHORT.vacancies) == (1, 1)
    whole = recount(replace(SHORT, orders=(160,)), [0, SEATS_AN_ORDER], now=170)
    assert (whole.nodes, whole.vacancies, whole.replaced) == (2, 0, 1)
    assert whole.bill(1000).node_hours * 3600 == pytest.approx(1000 + 100 + 840)
    resumed = msgspec.json.decode(msgspec.json.encode(whole), type=Burst)
    assert recount(resumed, [0, SEATS_AN_ORDER], now=500) == whole
    again = recount(resumed, [0], now=500)
    assert again.bill(1000).node_hours * 3600 == pytest.approx(1000 + 100 + 340)


def test_a_node_that_never_joined_leaves_no_gap():
    assert recount(BURST, [0], now=600, unwanted=1).vacancies == 0


@pytest.mark.parametrize(
    ("burst", "prospects", "words"),
    [
        (SHORT, {"seconds_left": 80}, "would end"),
        (replace(SHORT, iterations_done=3), {}, "would end"),
        (SHORT, {"helps": False}, "quicker"),
        (SHORT, {"now": 35_900}, "expire"),
        (replace(SHORT, fruitless=4), {}, "finished a map"),
        (replace(SHORT, max_cost=10.05), {}, "cost"),
    ],
)
def test_why_a_node_is_not_replaced(burst, prospects, words):
    decision = decide(burst, Prospects(**{"now": 100, "ready_seconds": 90} | prospects))
    assert not decision.nodes and words in decision.why_not


def test_a_forced_strategy_gets_its_nodes_whatever_the_model_says():
    assert decide(replace(SHORT, forced=True), Prospects(100, helps=False))[:2] == (1, 36_000)


@given(
    st.floats(10, 25),
    st.sampled_from([1, 60, 3600]),
    st.floats(100, 35_000),
    st.integers(0, 2**35),
)
def test_the_cost_limit_holds_if_every_machine_runs_until_it_expires(limit, increment, now, size):
    prices = Prices(node_hour=1.0, gb_in=0.05, billing_increment_seconds=increment)
    burst = replace(SHORT, prices=prices, max_cost=limit)
    nodes, expires, *_ = decide(burst, Prospects(now, node_bytes=size))
    if nodes:
        held = (*burst.returned_early, ceil(expires) - now)
        after = replace(burst, returned_early=held, staged_bytes=size)
        assert expires <= burst.expires and after.bill(burst.expires).cost <= limit


class Cloud:
    """Stands for the hiring thread, with a provider that gives what it is asked for."""

    under_way, takes_orders = False, True

    def __init__(self):
        self.counts, self.notes, self.kept, self.hosts = deque(), deque(), set(), {}
        self.machines, self.now, self.rented = [], 0, 0
        self.staffing = Staffing(self, [], lambda: self.now)
        self.order(BURST, 2, 0, first=True)
        self.burst = self.staffing.count(BURST)

    def order(self, burst, nodes, _, first=False):
        for seat in range(nodes):
            number, self.rented = SEATS_AN_ORDER * len(burst.orders) + seat, self.rented + 1
            self.machines.append(
                Node(id=str(number), cluster="", lease="", number=number, expires=0)
            )
            self.hosts[str(number)] = f"host{number}"
        self.counts.append(Count(list(self.machines), self.now, first=first))

    def dismiss(self, ids):
        if ids:
            self.machines = [one for one in self.machines if one.id not in ids]
            self.counts.append(Count(list(self.machines), self.now))

    def passes(self, seconds, answering, working=False):
        for _ in range(seconds):
            self.now += 1
            hosts = [self.hosts[one.id] for one in self.machines]
            silent = [] if answering else hosts
            burst = self.staffing.count(self.burst)
            self.staffing.review([node(host) for host in hosts], silent, silent, ())
            worked = dict.fromkeys(hosts, self.now) if working else {}
            self.burst = self.staffing.plan(burst, worked, lambda _: Prospects(self.now))
            self.staffing.place_order(self.burst)
            assert len(self.machines) <= 2


def test_a_short_outage_is_waited_out():
    cloud = Cloud()
    cloud.passes(25, answering=False)
    assert cloud.staffing.expects_nodes(cloud.burst)
    cloud.passes(100, answering=True)
    assert cloud.rented == 2 and len(cloud.machines) == 2


def test_renting_stops_when_every_node_dies():
    cloud = Cloud()
    cloud.passes(1000, answering=False)
    assert (cloud.rented, cloud.machines) == (6, [])
    assert not cloud.staffing.expects_nodes(cloud.burst)


def test_nodes_that_work_before_they_die_go_on_being_replaced():
    cloud = Cloud()
    for _ in range(5):
        cloud.passes(35, answering=False)
        cloud.passes(60, answering=True, working=True)
    assert cloud.burst.replaced == 10 and cloud.burst.nodes == 2


def test_a_burst_waits_for_nodes_that_may_come():
    bursting = step(BURST, seen()).burst
    assert step(bursting, seen(lost=["a", "b"], hopeful=True)).admit


def test_a_spare_node_takes_the_place_of_one_that_is_shunned():
    burst = replace(BURST, rented=False, shunned=(Shunned("a", "Slow."),))
    nodes = [node("a"), node("b"), node("c")]
    assert memory(step(burst, seen(nodes=nodes))) == {"a": 0, "b": 2048, "c": 2048}
    assert set(memory(step(burst, seen(nodes=nodes, wary=True))).values()) == {0}


@pytest.mark.parametrize(
    ("kind", "attempts", "endangered"),
    [
        ("m", "FAILED:/off RUNNING:/off", False),
        ("m", "KILLED:/off KILLED:/off FAILED:/off", False),
        ("m", "FAILED:/on FAILED:/on", False),
        ("m", "FAILED:/off FAILED:/off", True),
        ("m", "FAILED:/off FAILED:/off SUCCEEDED:/off", True),
        ("m", "FAILED:/off FAILED:/off RUNNING:/on", False),
        ("r", "FAILED:/on FAILED:/on RUNNING:/on", True),
        ("r", "FAILED:/on FAILED:/on SUCCEEDED:/on", False),
    ],
)
def test_when_a_task_cannot_afford_another_loss(kind, attempts, endangered):
    listed = [
        TaskAttempt(id=f"attempt_{kind}_0_{n}", state=state, rack=rack, node_http_address="h:1")
        for n, (state, rack) in enumerate(one.split(":") for one in attempts.split())
    ]
    assert is_endangered(JobState(SimpleNamespace(), [], listed, [], 0), ["/off"]) == endangered


@given(st.integers(1, 500), st.integers(0, 99))
def test_a_blacklist_is_dropped_before_it_holds_every_on_premise_node(on_premise, times):
    cloud = on_premise * times
    percent = next(iter(blacklist_limit(on_premise, cloud).values()), 33)
    assert 100 * on_premise // (on_premise + cloud) >= percent
