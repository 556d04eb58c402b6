import pytest
from hypothesis import given
from hypothesis import strategies as st

from rackburst.advice.answer import advise, predict
from rackburst.advice.profiles import typed_profile
from rackburst.model.cost import Prices, bill
from rackburst.model.question import Question
from rackburst.model.setup import Cloud, Setup

GIB = 2**30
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
