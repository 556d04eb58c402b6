import json

from rackburst.units import parse_rate

TYPED_JOB = ["--maps=20", "--map-seconds=10", "--slots=5", "--input-size=80MiB", "--nodes=2"]


def ask(lab, *arguments):
    return json.loads(lab.run(["rackburst", *arguments, "--json"]).stdout)


def test_calibrate_moves_what_it_says_and_cleans_up(lab, tmp_path):
    def run(*arguments):
        return lab.run(["rackburst", *arguments], env={"XDG_DATA_HOME": str(tmp_path)}).stdout

    plan = ask(lab, "calibrate", "--duration=5s", "--dry-run")
    assert not plan["on_yarn"]
    assert "No calibration" in run("advise", *TYPED_JOB)
    before = lab.link_bytes()
    calibration = json.loads(run("calibrate", "--duration=5s", "--json"))
    sent, received = (new - old for new, old in zip(lab.link_bytes(), before, strict=True))
    assert plan["write_bytes"] < sent < 1.15 * plan["link_bytes_in"]
    assert received < 1.15 * plan["link_bytes_out"]
    assert calibration["arrivals"][-1][1] == plan["write_bytes"]
    assert calibration["alpha"] >= 1
    assert 0 < calibration["goodput_in"] < parse_rate(lab.spec.link)
    assert "scratch" not in lab.run(["hdfs", "dfs", "-ls", "-R", "/rackburst"]).stdout
    assert ask(lab, "release")["lease"] is None
    assert json.loads(run("calibrate", "--show", "--json")) == calibration
    assert "No calibration" not in run("advise", *TYPED_JOB)


def test_calibrate_leaves_a_users_lease_alone(lab):
    lab.run(["hdfs", "dfs", "-put", "/etc/hosts", "/staged-by-user"])
    lease = ask(lab, "stage", "/staged-by-user")["lease"]
    try:
        refused = lab.run(["rackburst", "calibrate"], check=False)
        assert refused.returncode == 1 and "A lease is open" in refused.stderr
    finally:
        assert ask(lab, "release")["lease"] == lease
        lab.run(["hdfs", "dfs", "-rm", "/staged-by-user"])
