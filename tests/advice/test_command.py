import json
import os
import socket

import msgspec
import pytest

from rackburst.config.load import load_config
from rackburst.model.calibration import Calibration
from rackburst.store.calibrations import save_calibration, setup_key
from rackburst.store.outcomes import Outcome, save_outcome
from tests.advice.made_runs import made_run, wall_seconds, write_trace
from tests.sites import SITES

CONFIG = f"""{SITES}
link = "12Mbit"
node_slots = 3
price = 0.25
"""
CALIBRATION = Calibration(
    alpha=1.25,
    staging_rate=1.3e6,
    staging_delay_seconds=3,
    goodput_in=1.4e6,
    goodput_out=1.4e6,
    cloud_nodes=3,
    measured_at_ms=0,
)


@pytest.fixture
def advise(rackburst, tmp_path):
    write_trace(tmp_path / "trace.json", [made_run([10] * 40, [1], name="kmeans (paced)")])
    return lambda flags="": rackburst("advise", "--history", "trace.json", *flags.split())


def answer(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_json_holds_the_contract(advise):
    found = answer(
        advise(
            "--iterations 3 --nodes 0-32 --slots 5 --node-slots 2 --link 1Gbit --price 0.20 --json"
        )
    )
    assert (found["verdict"], found["break_even_iterations"], found["paced"]) == ("burst", 1, True)
    assert {option["cloud_nodes"] for option in found["options"]} == set(range(33))
    for option in found["options"]:
        low, high = option["interval_seconds"]
        assert low < option["seconds"] < high
        assert option["cost"] == pytest.approx(
            option["cloud_nodes"] * option["seconds"] / 18000, abs=0.002
        )
        assert {"strategy", "bounds_seconds", "link_bytes", "share", "wait"} <= option.keys()
        assert [{"seconds", "alpha", "k_m"} <= step.keys() for step in option["iterations"]] == [
            True
        ] * 3


def test_text_is_short_and_starts_with_the_verdict(advise):
    lines = advise("--iterations 5").stdout.splitlines()
    assert lines[0].startswith("Burst to ")
    assert "paced" in lines[0]
    assert len(lines) < 26
    assert any("rackburst run --input PATH --nodes " in line for line in lines)


def test_no_price_is_made_up(advise):
    assert {option["cost"] for option in answer(advise("--json"))["options"][1:]} == {None}
    assert "incomplete" in advise("--price 0.2").stdout


def test_one_exact_option(advise):
    found = answer(advise("--nodes 3 --strategy wait --share 50% --wait 0.5 --json"))
    listed = [
        (each["cloud_nodes"], each["strategy"], each["share"], each["wait"])
        for each in found["options"]
    ]
    assert listed == [(0, "stay", 0, 0), (3, "wait", 0.5, 0.5)]


def test_the_cloud_site_gives_defaults_and_flags_win(advise, tmp_path):
    (tmp_path / "rackburst.toml").write_text(CONFIG)
    from_file = answer(advise("--nodes 2 --json"))
    (tmp_path / "other.toml").write_text(CONFIG.replace("12M", "1G").replace("0.25", "9"))
    assert from_file == answer(
        advise("--nodes 2 --json --config other.toml --link 12Mbit --price .25")
    )
    assert from_file["node_slots"] == 3
    assert from_file["options"][1]["cost"] > 0


@pytest.mark.parametrize(("tenants", "let_in"), [("admitted", False), ("all", True)])
def test_a_guarded_site_keeps_reducers_on_premise(advise, tmp_path, tenants, let_in):
    (tmp_path / "rackburst.toml").write_text(f'{CONFIG}tenants = "{tenants}"')
    bursts = answer(advise("--nodes 2 --json"))["options"][1:]
    assert {option["cloud_reducers"] for option in bursts} == {let_in}


def test_reducers_that_crowd_out_maps_are_let_into_the_cloud(rackburst, tmp_path):
    (tmp_path / "rackburst.toml").write_text(CONFIG)
    job = "--maps 8 --map-seconds 20 --input-size 32MiB --reduces 2 --reduce-seconds 1"

    def advised(flags=""):
        words = f"advise {job} --slots 2 --nodes 1 --link 1Gbit --iterations 3 --json {flags}"
        return answer(rackburst(*words.split()))["recommended"]

    free, kept_out = advised(), advised("--reducers-on-premise")
    assert free["cloud_reducers"] and not kept_out["cloud_reducers"]
    assert free["seconds"] < 0.97 * kept_out["seconds"]


def test_a_measured_boot_time_counts_unless_one_is_given(advise, tmp_path):
    booting = msgspec.structs.replace(CALIBRATION, boot_seconds=1e4)
    (tmp_path / "c.json").write_bytes(msgspec.json.encode(booting))
    assert answer(advise("--calibration c.json --json"))["bottleneck"] == "boot"
    assert answer(advise("--calibration c.json --boot 0 --json"))["verdict"] == "burst"


def test_a_stored_calibration_is_used_and_a_dead_cluster_is_only_noted(
    advise, tmp_path, monkeypatch
):
    (tmp_path / "rackburst.toml").write_text(CONFIG)
    site = load_config(tmp_path / "rackburst.toml").cloud_sites[0]
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{refusing.getsockname()[1]}"
        settings = {
            "fs.defaultFS": f"hdfs://{address}",
            "yarn.resourcemanager.webapp.address": address,
        }
        properties = "".join(
            f'<property name="{key}" value="{value}"/>' for key, value in settings.items()
        )
        (tmp_path / "core-site.xml").write_text(f"<configuration>{properties}</configuration>")
        monkeypatch.setitem(os.environ, "HADOOP_CONF_DIR", str(tmp_path))
        save_calibration(setup_key(settings["fs.defaultFS"], site), CALIBRATION)
        found = answer(advise("--nodes 3 --strategy staged --json"))
    assert found["options"][1]["iterations"][0]["alpha"] == 1.25
    assert found["on_premise_slots"] == 5
    assert "slots are unknown" in found["assumptions"][0]
    assert any(line.startswith("Calibrated ") for line in found["assumptions"])


def test_a_calibration_file_is_checked(advise, tmp_path):
    file = tmp_path / "calibration.json"
    file.write_bytes(b"\xef\xbb\xbf" + msgspec.json.encode(CALIBRATION))
    assert "Calibrated" in advise("--calibration calibration.json").stdout
    file.write_text(json.dumps(msgspec.to_builtins(CALIBRATION) | {"goodput_in": 0}))
    assert "goodput_in" in advise("--calibration calibration.json").stderr
    file.write_text('{"version": 2}')
    assert "has format 2" in advise("--calibration calibration.json").stderr


def test_a_saved_profile_gives_the_same_advice(advise, rackburst):
    first = answer(advise("--nodes 2 --save nightly --json"))
    assert first == answer(rackburst("advise", "--profile", "nightly", "--nodes", "2", "--json"))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--link 100M", "ambiguous"),
        ("--nodes 8-2", "--nodes"),
        ("--nodes 0-9999", "too many"),
        ("--iterations 0", "--iterations"),
        ("--slots 0", "--slots"),
        ("--price nan", "--price"),
        ("--price 0,20", "--price"),
        ("--share 50", "more than the whole"),
        ("--max-cost 5", "price of a node"),
        ("--reduces 0", "without reducers"),
        ("--maps 5", "typed job"),
        ("--job other", "No run is named"),
        ("--strategy remote --share 0.5", "stages nothing"),
        ("--strategy staged --wait 0.5", "does not wait"),
        ("--report trace.json", "web page"),
        ("--report missing/page.html", "missing"),
        ("--history missing.jhist", "missing.jhist"),
    ],
)
def test_bad_input_names_its_cause(advise, flags, cause):
    done = advise(f"{flags} --json")
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr
    assert "Fix: " in done.stderr


def test_a_survey_ranks_recurring_jobs_by_gain(rackburst, tmp_path):
    long = [made_run([60] * 50, name="long")]
    for _ in range(2):
        long.append(made_run([60] * 50, name="long", at=len(long) * (wall_seconds(long[0]) + 2)))
    others = [
        made_run(maps, name=f"{name} 2026-01-0{day}", at=day * 9000 + len(maps))
        for name, maps in (("short\x1b[2J", [10] * 30), ("tiny", [10] * 2))
        for day in (1, 2)
    ]
    others += [made_run(name="", at=at) for at in (5000, 6000)]
    write_trace(tmp_path / "all.json", [*others, *long, made_run(name="once", at=77)])
    found = answer(rackburst("advise", "--survey", "all.json", "--json"))
    assert [(each["job"][:4], each["iterations"], each["verdict"]) for each in found] == [
        ("long", 3, "burst"),
        ("shor", 1, "burst"),
        ("tiny", 1, "stay"),
    ]
    text = rackburst("advise", "--survey", "--history", "all.json").stdout
    assert text.startswith("A burst would speed up 2 of 3 recurring jobs.")
    assert "\x1b" not in text


def test_earlier_bursts_of_the_job_are_recalled(advise):
    burst = {"strategy": "staged", "cloud_nodes": 3, "iterations": 4, "finished_at_ms": 0}
    save_outcome(
        Outcome(job_name="kmeans (paced)", predicted_seconds=96, actual_seconds=100, **burst)
    )
    assert "the worst error was 4.0%" in advise().stdout
