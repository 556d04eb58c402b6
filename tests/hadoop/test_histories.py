"""Job histories from files. The fixtures are the lab's own."""

import gzip
import io
import json
import shutil
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rackburst.errors import RackburstError
from rackburst.hadoop.histories import avro_binary, content, events, read_runs
from rackburst.hadoop.histories.content import read_content
from rackburst.hadoop.histories.job_settings import schedule_settings
from rackburst.hadoop.settings import HadoopSettings
from rackburst.model.run_summary import summarise
from tests.hadoop.made_histories import FIXTURES, encode, load, many_maps, with_attempts

SCHEMA, EVENTS = load(FIXTURES / "binary.jhist")
FORMS = ["Avro-Binary", "Avro-Json"]
WHOLE = {
    "Avro-Binary": (FIXTURES / "binary.jhist").read_bytes(),
    "Avro-Json": (FIXTURES / "json.jhist").read_bytes(),
}
each_form = pytest.mark.parametrize("form", FORMS)


def read(data):
    (run,) = read_content(io.BytesIO(data), "history", pytest.fail)
    return run


def read_events(made, form):
    return read(b"".join(encode(SCHEMA, made, form)))


@each_form
def test_a_lab_job(form):
    run = read(WHOLE[form])
    assert (run.format, run.name, run.status, run.problems) == (form, "kmeans", "SUCCEEDED", ())
    assert run.submit_ms < run.master_start_ms < run.launch_ms < run.finish_ms
    *maps, reducer = run.attempts
    assert [attempt.kind for attempt in run.attempts] == ["map"] * 3 + ["reduce"]
    assert all(2**22 <= each.hdfs_read_bytes < 2**22 + 2**12 for each in maps)
    assert all(each.host.startswith("worker") and each.rack.startswith("/on/") for each in maps)
    assert reducer.shuffle_bytes == sum(each.shuffle_bytes for each in maps)
    assert reducer.start_ms < reducer.shuffle_finish_ms <= reducer.sort_finish_ms


def test_a_failed_lab_job():
    summary = summarise(read_runs(FIXTURES / "failed.jhist")[0])
    assert (summary["status"], summary["problems"]) == ("FAILED", [])
    assert (
        summary["successful_maps"],
        summary["failed_map_attempts"],
        summary["killed_map_attempts"],
    ) == (0, 3, 1)


def test_learned_counter_layouts_give_what_a_general_reader_gives(monkeypatch):
    # Small pieces put the ends of reads everywhere in an event.
    monkeypatch.setattr(avro_binary, "_CHUNK_BYTES", 997)
    binary, text = (
        read_events(many_maps(load(FIXTURES / "binary.jhist")[1], 300), f) for f in FORMS
    )
    assert binary == replace(text, format="Avro-Binary")
    assert len({attempt.hdfs_read_bytes for attempt in binary.attempts}) > 200


@each_form
def test_failed_speculative_and_revoked_attempts(form):
    made = with_attempts(
        EVENTS,
        [
            (0, 0, 10, ["FAILED"]),
            (0, 10, 20, ["FINISHED"]),
            (1, 0, 31, ["KILLED"]),
            (1, 20, 30, ["FINISHED"]),
            (2, 0, 5, ["FINISHED", "KILLED"]),
            (2, 40, 46, ["FINISHED"]),
            (3, None, 9, ["KILLED"]),
            (3, 50, None, []),
        ],
    )
    run = read_events(made, form)
    expected = {
        "successful_maps": 3,
        "mean_map_seconds": 8.667,
        "max_map_seconds": 10,
        "peak_concurrent_maps": 1,
        "map_phase_span_seconds": 36,
        "peak_concurrent_maps_all_attempts": 3,
        "map_phase_span_seconds_all_attempts": 46,
        "failed_map_attempts": 1,
        "killed_map_attempts": 3,
        "attempts_revoked_after_success": 1,
        "tasks_with_overlapping_attempts": 1,
    }
    assert expected.items() <= summarise(run).items()
    assert [each.revoked for each in run.attempts].index(True) == 4


spans = st.lists(st.tuples(st.integers(0, 20), st.integers(1, 9)), min_size=1, max_size=12)


@given(spans, st.sampled_from(FORMS))
def test_the_peak_is_what_counting_each_second_gives(spans, form):
    attempts = [(n, start, start + length, ["FINISHED"]) for n, (start, length) in enumerate(spans)]
    summary = summarise(read_events(with_attempts(EVENTS, attempts), form))
    counted = max(sum(start <= t < start + length for start, length in spans) for t in range(30))
    assert summary["peak_concurrent_maps"] == counted


@given(
    st.sampled_from(FORMS), st.floats(0, 1, exclude_max=True), st.sampled_from([b"", b"\0" * 99])
)
def test_a_cut_history_gives_only_true_attempts_and_says_so(form, share, padding):
    whole = read(WHOLE[form])
    try:
        cut = read(WHOLE[form][: int(share * len(WHOLE[form].rstrip(b"\n\0")) - 120)] + padding)
    except RackburstError as error:
        assert share < 0.5, error
        return
    assert cut.problems
    if not padding:
        assert {each for each in cut.attempts if each.status} <= set(whole.attempts)


@given(st.sampled_from(FORMS), st.randoms(use_true_random=False))
def test_scrambled_bytes_never_crash_the_reader(form, rng):
    data = bytearray(WHOLE[form])
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(data))
        data[at : at + rng.choice([1, 1, 50])] = rng.randbytes(rng.randint(0, 3))
    try:
        json.dumps(summarise(read(bytes(data))), allow_nan=False)
    except RackburstError as error:
        assert error.cause.startswith("history ")


@pytest.mark.parametrize(
    "change",
    [
        gzip.compress,
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
        lambda data: b"<!-- a note -->\n\n" + data.replace(b"\n\n", b"\n ").rstrip(),
    ],
    ids=["gzip", "windows", "note"],
)
def test_other_ways_of_saving_change_nothing(change):
    assert read(change(WHOLE["Avro-Json"])) == read(WHOLE["Avro-Json"])


def test_a_cut_gzip_file_gives_its_beginning():
    run = read(gzip.compress(WHOLE["Avro-Json"])[:-200])
    assert run.attempts and "gzip" in " ".join(run.problems)


def test_a_line_broken_by_hand_is_salvaged_and_reported():
    run = read(WHOLE["Avro-Json"].replace(b',"httpPort"', b"", 1))
    assert [a.start_ms for a in run.attempts] == [
        a.start_ms for a in read(WHOLE["Avro-Json"]).attempts
    ]
    assert len(run.problems) == 1 and "is damaged" in run.problems[0]


@each_form
def test_lost_tasks_and_restarts_are_reported(form):
    kept = [event for event in EVENTS if not event[2].get("taskid", "").endswith("m_000001")]
    assert read_events(kept, form).problems == (
        "Only 2 of its 3 map tasks have a start and an end.",
    )
    assert read_events([EVENTS[0], *EVENTS], form).problems == (events.RESTARTED,)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"Avro-Binary\n{}\n", "schema on its second line is damaged"),
        (b"Avro-Json\n", "ends before the job's first event"),
        (b'Meta VERSION="1" .\n', "Hadoop 1"),
        (b"<configuration/>", "holds settings"),
        (b"\x1f\x8b\x00", "gzip"),
        ("Avro-Json\n".encode("utf-16"), "UTF-16"),
        (b"hello", "neither a job history nor a Rumen trace"),
        (WHOLE["Avro-Json"] + WHOLE["Avro-Json"].replace(b"job_", b"job_9"), "more than one job"),
    ],
    ids=range(9),
)
def test_what_cannot_be_read_is_named(data, cause):
    with pytest.raises(RackburstError, match=cause):
        read(data)


@pytest.mark.parametrize(
    ("module", "limit"), [(events, "MAX_ATTEMPTS"), (content, "MAX_FILE_BYTES")]
)
def test_limits(monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 3)
    with pytest.raises(RackburstError, match="more than"):
        read_runs(FIXTURES / "binary.jhist")


def test_a_folder_is_read_by_content_and_survives_a_bad_file(tmp_path):
    (tmp_path / "2027/01").mkdir(parents=True)
    shutil.copy(FIXTURES / "binary.jhist", tmp_path / "2027/01/renamed.txt")
    shutil.copy(FIXTURES / "json.jhist", tmp_path)
    (tmp_path / "bad\x1b.jhist").write_text("nonsense")
    (tmp_path / "notes.txt").write_text("not a history, and not meant as one")
    warnings = []
    assert [run.format for run in read_runs(tmp_path, warnings.append)] == FORMS
    assert len(warnings) == 1 and r"bad\x1b.jhist" in warnings[0]


def test_settings_come_from_the_file_beside_a_history(tmp_path):
    (run,) = read_runs(FIXTURES / "binary.jhist")
    assert run.settings["mapreduce.job.reduce.slowstart.completedmaps"]
    shutil.copy(FIXTURES / "binary.jhist", tmp_path)
    (tmp_path / f"{run.job_id}_conf.xml").write_text("<configuration>")
    warnings = []
    (without,) = read_runs(tmp_path, warnings.append)
    assert (without.attempts, without.settings) == (run.attempts, {})
    assert "not valid XML" in warnings[0]


@pytest.mark.parametrize(("options", "size"), [("", "1024"), ("-Xmx1g -Xmx2048m -ea", "2560")])
def test_an_unsized_container_follows_its_heap(options, size):
    values = {"mapred.job.map.memory.mb": "-1", "mapreduce.map.java.opts": options, "key": "secret"}
    assert schedule_settings(HadoopSettings(values)) == {"mapreduce.map.memory.mb": size}
