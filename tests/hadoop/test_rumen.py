import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rackburst.errors import RackburstError
from rackburst.hadoop.histories import read_runs, rumen
from rackburst.model.run import Attempt


def job(number, name="sort"):
    lost = {"result": "KILLED", "hostName": None, "startTime": -1, "finishTime": 1500}
    won = {
        "result": "SUCCESS",
        "hostName": "/dc/a/w1\\.corp",
        "startTime": 2000,
        "finishTime": 5000,
    }
    return {
        "jobID": f"job_1_{number}",
        "jobName": name,
        "outcome": "SUCCESS",
        "totalMaps": 1,
        "mapTasks": [{"taskID": "m0", "attempts": [lost, won | {"hdfsBytesRead": 7}]}],
        "reduceTasks": [],
        "jobProperties": {"mapred.reduce.slowstart.completed.maps": "0.5"},
    }


def test_a_gzipped_trace(tmp_path):
    (tmp_path / "trace").write_bytes(gzip.compress(json.dumps(job(1), indent=2).encode()))
    (run,) = read_runs(tmp_path / "trace")
    assert (run.status, run.problems) == ("SUCCEEDED", ())
    assert run.settings == {"mapreduce.job.reduce.slowstart.completedmaps": "0.5"}
    assert run.attempts == (
        Attempt("m0", "map", "KILLED", None, 1500),
        Attempt(
            "m0", "map", "SUCCEEDED", 2000, 5000, host="w1.corp", rack="/dc/a", hdfs_read_bytes=7
        ),
    )


@given(st.lists(st.text(), min_size=1, max_size=4), st.sampled_from(["", "\n", ",\r\n"]))
def test_jobs_are_found_whatever_their_names_and_wherever_reads_end(tmp_path_factory, names, gap):
    path = tmp_path_factory.mktemp("rumen") / "trace"
    path.write_text(gap.join(json.dumps(job(*each)) for each in enumerate(names)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rumen, "_CHUNK", 7)
        assert [run.name for run in read_runs(path)] == names


def test_half_a_character_in_a_name_is_replaced(tmp_path):
    (tmp_path / "trace").write_text(json.dumps(job(1, "sort\ud800")))
    assert read_runs(tmp_path / "trace")[0].name == "sort?"


def test_a_cut_trace_keeps_its_whole_jobs(tmp_path):
    (tmp_path / "trace").write_text(json.dumps(job(1)) + json.dumps(job(2))[:-40])
    warnings = []
    assert [run.job_id for run in read_runs(tmp_path / "trace", warnings.append)] == ["job_1_1"]
    assert "Job 2" in warnings[0] and "cut short" in warnings[0]


def test_a_trace_with_no_whole_job_is_refused(tmp_path):
    (tmp_path / "trace").write_text(json.dumps(job(1) | {"mapTasks": 3}))
    with pytest.raises(RackburstError, match="mapTasks"):
        read_runs(tmp_path / "trace")


def test_other_clusters_traces(samples):
    runs = read_runs(samples / "rumen", pytest.fail)
    assert len(runs) == 2 + 4 + 59 + 46
    teragens = [run for run in runs if run.name == "TeraGen"]
    assert sum(each.status == "SUCCEEDED" for run in teragens for each in run.attempts) == 192
    assert len({each.host for run in teragens for each in run.attempts} - {None}) == 4
