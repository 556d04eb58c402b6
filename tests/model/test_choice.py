import pytest
from hypothesis import given
from hypothesis import strategies as st

from rackburst.advice.answer import advise, predict
from rackburst.advice.profiles import typed_profile
from rackburst.advice.underway import replan
from rackburst.model.cost import Prices, bill, bill_nodes
from rackburst.model.question import Question
from rackburst.model.setup import Cloud, Setup
from rackburst.model.strategy import Strategy

MIB, GIB = 2**20, 2**30
JOB = {"maps": 64, "map_seconds": 60, "input_bytes": 8 * GIB, "slots": 8}
CLOUD = {"link": 12.5e6, "node_slots": 4}
PRICES = Prices(node_hour=1, gb_in=0, gb_out=0.1)


def advice(job=None, cloud=None, **question):
    asked = {"iterations": 10, "nodes": tuple(range(13)), "prices": PRICES} | question
    setup = Setup(cloud=Cloud(**CLOUD | (cloud or {})))
    return advise(typed_profile(**JOB | (job or {})), setup, Question(**asked))


def test_a_bill_rounds_up_and_names_what_has_no_price():
    hourly = Prices(node_hour=2, gb_out=0.5, billing_increment_seconds=3600)
    charge = bill(hourly, 3, 3601, GIB, 4 * GIB)
    assert (charge.node_hours, charge.cost, charge.unpriced) == (6, 14, ("traffic in",))
    assert bill(Prices(node_hour=6, billing_minimum_seconds=600), 1, 5, 0, 0).cost == 1
    assert bill(Prices(gb_in=1), 1, 5, GIB, 0).cost is None


@given(st.floats(0, 1e6), st.floats(0, 1e6), st.floats(1, 3600), st.floats(0, 3600))
def test_longer_is_never_cheaper(seconds, more, increment, minimum):
    prices = Prices(
        node_hour=1, billing_increment_seconds=increment, billing_minimum_seconds=minimum
    )
    shorter, longer = (bill(prices, 1, time, 0, 0).cost for time in (seconds, seconds + more))
    assert seconds / 3600 - 1e-9 <= shorter <= longer


def test_the_knee_takes_most_of_the_gain_for_less_than_the_fastest():
    answer = advice()
    chosen, fastest = answer.recommended, min(answer.frontier(), key=lambda each: each.seconds)
    assert answer.verdict == "burst"
    assert chosen.cost < fastest.cost
    stay = answer.on_premise_seconds
    assert stay - chosen.seconds > 0.6 * (stay - fastest.seconds)


def test_a_deadline_gets_the_cheapest_option_that_is_sure_to_meet_it():
    answer = advice(deadline_seconds=4000)
    sure = [each for each in answer.options if each.candidate and each.interval_seconds[1] <= 4000]
    assert answer.meets_deadline
    assert answer.recommended.cost == min(each.cost for each in sure) > 0
    assert advice(deadline_seconds=1e5).verdict == "stay"
    assert advice(deadline_seconds=10).meets_deadline is False


def test_a_budget_is_kept_and_counted_in_iterations():
    answer = advice(max_cost=2)
    assert 0 < answer.recommended.cost <= 2
    assert answer.budget_iterations >= 10
    assert "costs more than" in advice(max_cost=0.01).reason


@pytest.mark.parametrize(
    ("job", "cloud", "bottleneck"),
    [
        ({"slots": 64}, {}, "slots"),
        ({}, {"link": 1e4}, "link"),
        ({}, {"boot_seconds": 1e4}, "boot"),
        ({"reduces": 1, "reduce_seconds": 1e4}, {}, "overhead"),
        ({"reduces": 2, "shuffle_bytes": 100 * GIB}, {}, "shuffle"),
    ],
)
def test_staying_names_the_bottleneck(job, cloud, bottleneck):
    answer = advice(job, cloud)
    assert (answer.verdict, answer.bottleneck) == ("stay", bottleneck)
    assert answer.reason.startswith("Do not burst: ")
    assert answer.break_even_iterations is None or answer.break_even_iterations > 10


def test_break_even_is_where_the_burst_starts_to_pay():
    def gain(iterations):
        answer = advice(
            iterations=iterations, nodes=(4,), strategies=("wait",), share=0.7, cloud={"link": 4e6}
        )
        burst = next(each for each in answer.options if each.strategy == "wait")
        return 1 - burst.seconds / answer.on_premise_seconds, answer.break_even_iterations

    count = gain(10)[1]
    assert gain(count - 1)[0] < 0.05 <= gain(count)[0]


def test_the_advised_strategy_can_be_predicted_again():
    answer = advice(nodes=(4,))
    again = predict(typed_profile(**JOB), Setup(cloud=Cloud(**CLOUD)), 4, answer.strategy, 10)
    assert again.seconds == answer.recommended.seconds


def test_each_node_is_billed_for_its_own_time():
    prices = Prices(node_hour=1, gb_in=2, billing_increment_seconds=3600)
    charge = bill_nodes(prices, [1, 3601], GIB, 1)
    assert (charge.node_hours, charge.cost, charge.unpriced) == (3, 5, ("traffic out",))


def test_two_rack_is_advised_only_when_asked_for():
    listed = {each.strategy: each.candidate for each in advice(nodes=(4,)).options}
    assert [kind for kind, candidate in listed.items() if not candidate] == ["two-rack"]
    assert listed["gated"]
    assert advice(nodes=(4,), strategies=("two-rack",)).strategy.kind == "two-rack"


@pytest.mark.parametrize(
    ("reduces", "output", "let_in"), [(2, MIB, False), (48, MIB, True), (48, 400 * GIB, False)]
)
def test_the_guard_lets_reducers_in_only_for_a_gain(reduces, output, let_in):
    job = {"reduces": reduces, "reduce_seconds": 60, "output_bytes": output}
    burst = advice(job, {"guarded": True}, nodes=(4,)).frontier()[-1]
    assert burst.plan.cloud_reducers == let_in


@pytest.mark.parametrize("maps", [32, 640])
def test_under_the_guard_a_lone_reducer_follows_most_of_the_maps(maps):
    job = typed_profile(**JOB | {"maps": maps, "slots": 4}, reduces=1, shuffle_bytes=8 * GIB)
    setup = Setup(cloud=Cloud(**CLOUD, guarded=True))
    burst = predict(job, setup, 3, Strategy("wait", 1, 1, cloud_reducers=True), 1)
    assert burst.link_bytes_out < GIB


def test_quick_advice_predicts_nearly_the_same():
    job = {"maps": 300, "slots": 20, "input_bytes": 30 * GIB}
    quick, full = (advice(job, nodes=tuple(range(33)), quick=each) for each in (True, False))
    chosen = quick.recommended
    same = next(each for each in full.frontier() if each.cloud_nodes == chosen.cloud_nodes)
    assert chosen.seconds == pytest.approx(same.seconds, rel=0.08)
    assert quick.frontier()[-1].seconds == pytest.approx(full.frontier()[-1].seconds, rel=0.08)


def test_a_burst_under_way_neither_boots_nor_waits_nor_stages_again():
    setup = Setup(cloud=Cloud(**CLOUD, boot_seconds=1e4))
    plan = {"nodes": 2, "strategy": Strategy("wait", 0.5, 1), "iterations": 3}
    prices = Prices(node_hour=1, billing_minimum_seconds=1e5)
    outlook = replan(typed_profile(**JOB), setup, staged=0.25, prices=prices, **plan)
    assert outlook.pays
    assert (outlook.burst.wait_seconds, outlook.burst.staging_bytes) == (0, 2 * GIB)
    assert outlook.burst.cost == pytest.approx(2 * outlook.burst.seconds / 3600, abs=0.001)
    assert not replan(
        typed_profile(**JOB | {"slots": 64}), setup, staged=0, prices=prices, **plan
    ).pays


def test_a_job_that_scales_well_is_not_held_back_by_a_chance_knee():
    job = {"maps": 300, "slots": 20, "input_bytes": 30e9}
    for quick in (False, True):
        answer = advice(job, {"guarded": True}, nodes=tuple(range(9)), prices=Prices(), quick=quick)
        assert answer.recommended.cloud_nodes >= 5
