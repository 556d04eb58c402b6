import pytest
from hypothesis import given
from hypothesis import strategies as st

from rackburst.errors import RackburstError
from rackburst.hadoop.dfsio import DfsioResult, parse_results, read_results

MIB = 2**20
LOG = """\
----- TestDFSIO ----- : random read
            Date & time: Mon Jan 04 11:00:00 UTC 2027
        Number of files: 4
 Total MBytes processed: 64
      Throughput mb/sec: 12.5
 Average IO rate mb/sec: 13.25
  IO rate std deviation: 2.5E-1
     Test exec time sec: 20.75

"""
RESULT = DfsioResult(
    "random read", 4, 64 * MIB, 12.5 * MIB, 13.25 * MIB, MIB / 4, 20.75,
    "Mon Jan 04 11:00:00 UTC 2027",
)  # fmt: skip


@pytest.mark.parametrize(
    "text",
    [
        LOG,
        LOG.replace(".", ","),
        "\ufeff" + LOG.replace("\n", "\r\n"),
        LOG.replace(" Average", "Total Throughput mb/sec: 0.01\n Average"),
        "".join(f"11:00:00,123 INFO fs.TestDFSIO: {line}\n" for line in LOG.splitlines()),
    ],
    ids=["plain", "decimal commas", "windows", "hadoop 2.8", "console"],
)
def test_forms_of_one_log(tmp_path, text):
    (tmp_path / "log").write_bytes(text.encode() * 2)
    assert read_results(tmp_path / "log") == [RESULT, RESULT]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no TestDFSIO results"),
        (LOG + LOG[:150], "run at line 10 has no 'Throughput mb/sec'"),
        (LOG + LOG.partition("\n")[2], "line 10 belongs to no run"),
        (LOG.replace("12.5", "\u221e"), "not a plain number"),
        (LOG.replace(": 64", ": 1,024"), "not a plain number"),
        (LOG.replace("files: 4", "files: 4.5"), "4.5 files"),
    ],
    ids=range(6),
)
def test_damage_is_named(text, cause):
    with pytest.raises(RackburstError, match=cause):
        parse_results(text)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(RackburstError, match="No such file"):
        read_results(tmp_path / "absent")


@given(st.integers(0, 10**9), st.sampled_from(".,"))
def test_either_decimal_mark_gives_the_number(hundredths, mark):
    text = LOG.replace("12.5", f"{hundredths // 100}{mark}{hundredths % 100:02}")
    assert parse_results(text)[0].throughput == hundredths / 100 * MIB


def test_other_clusters_logs(samples):
    for path in (samples / "dfsio").iterdir():
        results = read_results(path)
        assert len(results) == path.read_text().count("----- TestDFSIO")
        # Total over summed time is a harmonic mean, which never exceeds the plain one.
        assert all(0 < each.throughput <= each.mean_rate * 1.001 for each in results)
