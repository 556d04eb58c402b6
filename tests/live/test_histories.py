"""One real job, read back from HDFS, from the history server and from a local copy."""

import json

import pytest

from rackburst.lab import workload

# What depends on where a run was read from.
PROVENANCE = ("source", "format", "events")
OUTSIDER = {"HADOOP_USER_NAME": "alice"}
DUMP = """
import sys, msgspec
from rackburst.hadoop.histories import read_runs
sys.stdout.buffer.write(msgspec.json.encode(read_runs(sys.argv[1])))
"""
ENDED_SINCE = """
import sys
from rackburst.hadoop.cluster import Cluster
from rackburst.hadoop.histories.server import HistoryServer
server = HistoryServer(Cluster.from_environment(), print)
(ended,) = (job.finish_time for job in server.ended_since(0) if job.id == sys.argv[1])
print([sys.argv[1] in (job.id for job in server.ended_since(ended + ms)) for ms in (0, 1)])
"""


def history(lab, source, **options):
    return json.loads(lab.run(["rackburst", "history", source, "--json"], **options).stdout)


def figures(summary):
    return {key: value for key, value in summary.items() if key not in PROVENANCE}


@pytest.fixture(scope="module")
def job(lab):
    workload.upload(lab, workload.make_points(blocks=2, seed=1), "/histories-in", files=2)
    command = workload.kmeans_command("/histories-in", "/histories-out", 1)
    # The server tells less of speculative attempts than the file does.
    command[1:1] = [f"-Dmapreduce.{kind}.speculative=false" for kind in ("map", "reduce")]
    done = lab.run(command)
    (summary,) = history(lab, workload.parse_iteration(done.stdout).job_id)
    # The server moves the file to its done folder soon after it is first asked for the job.
    lab.run(["hdfs", "dfs", "-rm", "-r", "-skipTrash", "/histories-in", "/histories-out"])
    (summary,) = history(lab, summary["job_id"])
    return summary


def test_a_job_id_leads_to_the_file(job):
    assert (job["format"], job["status"], job["problems"]) == ("Avro-Binary", "SUCCEEDED", [])
    assert (job["successful_maps"], job["successful_reduces"]) == (2, 1)


def test_files_and_folders_in_hdfs_equal_a_local_copy(lab, job, tmp_path):
    lab.run(["hdfs", "dfs", "-get", job["source"], str(tmp_path / "copy")])
    assert figures(history(lab, str(tmp_path / "copy"))[0]) == figures(job)
    assert history(lab, job["source"]) == [job]
    assert figures(job) in map(figures, history(lab, "hdfs:///mr-history/done"))


@pytest.mark.parametrize("name", ["kmeans", "job:kme*"])
def test_a_name_gives_its_runs(lab, job, name):
    assert job in history(lab, name)


def test_a_user_who_cannot_read_the_file_gets_the_same_from_the_server(lab, job):
    (summary,) = history(lab, job["job_id"], env=OUTSIDER)
    assert summary["format"] == "REST"
    assert figures(summary) == figures(job)
    (file,), (calls,) = (
        json.loads(lab.run(["python", "-c", DUMP, job["job_id"]], env=env).stdout)
        for env in ({}, OUTSIDER)
    )
    assert calls["settings"] == file["settings"] != {}
    # The server does not tell an attempt's locality.
    timed_and_counted = [[a[:9] + a[10:] for a in sorted(run["attempts"])] for run in (file, calls)]
    assert timed_and_counted[0] == timed_and_counted[1]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("job_1_0001", "does not know job_1_0001"),
        ("kmean", "Did you mean 'kmeans'"),
        ("hdfs:///nowhere.jhist", "does not exist in HDFS"),
    ],
)
def test_what_is_not_there_is_named(lab, job, source, cause):
    done = lab.run(["rackburst", "history", source, "--json"], check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr and "Fix:" in done.stderr


def test_jobs_are_listed_from_a_moment_on(lab, job):
    assert lab.run(["python", "-c", ENDED_SINCE, job["job_id"]]).stdout == "[True, False]\n"
