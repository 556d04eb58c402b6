from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rackburst.advice.answer import advise, predict
from rackburst.advice.profiles import build_profile, recurring_name
from rackburst.errors import RackburstError
from rackburst.hadoop.histories import read_runs
from rackburst.model.question import Question
from rackburst.model.setup import Setup
from tests.advice.made_runs import MIB, made_run, wall_seconds

lengths = st.lists(st.floats(3, 90), min_size=1, max_size=40)


def predicted(runs, **setup):
    return predict(build_profile(runs), Setup(**setup)).seconds


@given(lengths, lengths | st.just([]), st.integers(1, 12))
def test_a_run_predicts_itself(maps, reduces, slots):
    run = made_run(maps, reduces, slots=slots)
    assert predicted([run]) == pytest.approx(wall_seconds(run), abs=0.01)


@pytest.mark.parametrize("slots", [2, 7, 13, 40])
def test_a_run_predicts_other_slots(slots):
    maps = [10 + index * 7 % 5 for index in range(60)]
    actual = wall_seconds(made_run(maps, slots=slots))
    assert predicted([made_run(maps)], slots=slots) == pytest.approx(actual, rel=0.03)


@pytest.mark.parametrize("count", [1, 5, 20])
def test_ten_reducers_predict_another_number(count):
    def run(reducers):
        return made_run(reduces=[0.3 + 100 / reducers] * reducers, shuffle_bytes=80 * MIB)

    assert predicted([run(10)], reduces=count) == pytest.approx(wall_seconds(run(count)), rel=0.03)


def test_reducers_with_nothing_to_do_do_not_add_up():
    ten, one = (made_run(reduces=[1.5] * count, shuffle_bytes=900) for count in (10, 1))
    assert predicted([ten], reduces=1) == pytest.approx(wall_seconds(one), rel=0.03)


def test_queueing_is_reported_and_not_predicted():
    profile = build_profile([made_run(queued=600)])
    assert predict(profile, Setup()).seconds == pytest.approx(wall_seconds(made_run()))
    assert "10 min 00 s" in profile.notes[0]


def test_a_short_queue_shows_beside_a_run_without_one():
    runs = [made_run(), made_run(at=900, queued=20)]
    assert predicted(runs) == pytest.approx(wall_seconds(runs[0]))


def test_runs_pool_to_their_middle_and_ignore_an_outlier():
    runs = [made_run([seconds] * 20, at=900 * at) for at, seconds in enumerate((10, 25, 11))]
    assert predicted(runs) == pytest.approx(wall_seconds(runs[2]))
    assert predicted(runs[::2]) == pytest.approx(sum(map(wall_seconds, runs[::2])) / 2)


def test_the_same_run_given_twice_is_one_run():
    assert len(build_profile([made_run(), made_run()]).job_ids) == 1


def test_back_to_back_runs_show_the_gap_between_iterations():
    first = made_run()
    profile = build_profile([first, made_run(at=wall_seconds(first) + 7)])
    three = predict(profile, Setup(), iterations=3).seconds
    assert three == pytest.approx(3 * wall_seconds(first) + 14)


def test_a_search_and_its_sort_are_one_iteration():
    search = made_run(name="grep-search")
    sort = made_run([4], [1], name="grep-sort", at=wall_seconds(search) + 1, map_bytes=100)
    profile = build_profile([sort, search])
    assert profile.name == "grep-search + grep-sort"
    assert predict(profile, Setup()).seconds == pytest.approx(
        (sort.finish_ms - search.submit_ms) / 1000
    )


def test_a_failed_attempt_costs_its_time_and_a_killed_duplicate_does_not():
    run = made_run()
    last = run.attempts[-1]
    duplicate = last._replace(status="KILLED", speculative=True, start_ms=last.start_ms + 2000)
    failure = last._replace(status="FAILED", start_ms=last.start_ms - 9000, finish_ms=last.start_ms)
    with_duplicate, with_failure = (
        build_profile([replace(run, attempts=(*run.attempts, extra))]).main_job
        for extra in (duplicate, failure)
    )
    assert with_duplicate.map_seconds[-1] == pytest.approx(10)
    assert with_failure.map_seconds[-1] == pytest.approx(19)
    assert with_failure.maps.longest == pytest.approx(10)


def test_a_node_with_a_wrong_clock_does_not_stretch_the_job():
    run = made_run()
    first = run.attempts[0]
    early = first._replace(start_ms=first.start_ms - 120_000, finish_ms=first.finish_ms - 120_000)
    skewed = replace(run, attempts=(early, *run.attempts[1:]))
    assert predicted([skewed]) == pytest.approx(wall_seconds(run))


def test_a_truncated_history_gives_times_and_no_verdict():
    run = made_run()
    cut = replace(run, attempts=run.attempts[:12], status=None, finish_ms=None, problems=("Cut.",))
    advice = advise(build_profile([cut]), Setup(), Question(iterations=10))
    assert (advice.verdict, advice.confident) == ("unsure", False)
    assert advice.recommended.cloud_nodes == 0
    assert advice.options[0].interval_seconds[1] >= 2 * advice.options[0].seconds
    assert build_profile([cut, run]).evidence == build_profile([run, cut]).evidence == "complete"


@pytest.mark.parametrize(
    ("runs", "cause"),
    [
        ([made_run(status="FAILED")], "ended as FAILED"),
        ([made_run(), made_run(name="sort", at=900)], "different jobs"),
        ([made_run(), made_run([10] * 200, at=900)], "look like different jobs"),
        ([made_run([])], "has no maps"),
    ],
)
def test_unusable_histories_are_refused(runs, cause):
    with pytest.raises(RackburstError, match=cause):
        build_profile(runs)


def test_iterations_of_mahout_are_one_job():
    name = "Cluster Iterator running iteration {0} over priorPath: /out/clusters-{0}"
    assert recurring_name(name.format(1)) == recurring_name(name.format(12)[:46])


def test_other_clusters_runs_predict_themselves(samples):
    runs = [
        run
        for source in ("jhist/binary", "jhist/hadoop-tests", "rumen/folder-input-trace.json.gz")
        for run in read_runs(samples / source, lambda _: None)
        if run.status == "SUCCEEDED"
    ]
    assert len(runs) > 20
    for run in runs:
        profile = build_profile([run])
        seconds = predict(profile, Setup()).seconds + profile.main_job.queue_seconds
        assert seconds == pytest.approx(wall_seconds(run), rel=0.01), run.job_id


def test_two_runs_of_another_clusters_job_bracket_the_third(samples):
    runs = read_runs(samples / "jhist/repeat-pi")
    for unseen in runs:
        option = predict(build_profile([run for run in runs if run is not unseen]), Setup())
        low, high = option.interval_seconds
        assert low <= wall_seconds(unseen) <= high
        assert high - low <= 0.2 * option.seconds


def test_a_wave_lost_to_a_reducer_is_not_taken_for_slow_maps():
    # The reducer takes the fifth slot just after the first wave, so 22 maps need six waves.
    run = made_run([10, 10, 10, 10, 10.2], [1], shuffle_bytes=MIB)
    *first_wave, reducer = run.attempts
    later = made_run([10] * 17, slots=4, at=11).attempts
    later = [each._replace(task_id=f"{each.task_id}0") for each in later]
    end = later[-1].finish_ms
    reducer = reducer._replace(shuffle_finish_ms=end + 500, finish_ms=end + 1000)
    run = replace(run, attempts=(*first_wave, *later, reducer), finish_ms=end + 1500)
    assert predicted([run]) == pytest.approx(wall_seconds(run))
    assert predicted([run], slots=1) == pytest.approx(6 + 22 * 11 + 3, rel=0.02)
