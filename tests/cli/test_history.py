import json

import pytest

from tests.hadoop.made_histories import FIXTURES


def test_other_clusters_histories_match_an_independent_count(rackburst, samples):
    folder = samples / "jhist"
    done = rackburst("history", folder, "--json")
    ours = {summary["source"]: summary for summary in json.loads(done.stdout)}
    expected = json.loads((folder / "expected.json").read_text())["files"]
    assert (len(ours), done.stderr) == (len(expected), "")
    for name, figures in expected.items():
        summary = ours[str(folder / name)]
        assert not figures.pop("malformed", None) or summary["problems"]
        assert {key: summary[key] for key in figures} == figures


def test_the_terminal_summary_shows_damage_and_escapes_names(rackburst, tmp_path):
    data = (FIXTURES / "json.jhist").read_bytes().replace(b'"kmeans"', rb'"k\u001b[2J"')
    (tmp_path / "cut").write_bytes(data[:-100])
    done = rackburst("history", "cut")
    assert done.returncode == 0
    assert r"k\x1b[2J: no end recorded" in done.stdout
    assert "Maps:       3, " in done.stdout and "Incomplete: It has no end event" in done.stdout


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("absent.jhist", "Cannot read absent.jhist: No such file"),
        (".", "no job histories in ."),
        ("job_1_0001", "HADOOP_CONF_DIR is not set"),
        ("hdfs:///done", "HADOOP_CONF_DIR is not set"),
    ],
)
def test_bad_sources_give_one_message(rackburst, source, cause):
    done = rackburst("history", source, "--json")
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr and len(done.stderr.splitlines()) == 2
