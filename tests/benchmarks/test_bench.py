"""The harness of `make bench`, without a lab."""

import json
from xml.etree import ElementTree

import pytest

from tests.benchmarks import bench, drawing, results, side_by_side

SIZE = side_by_side.FULL
CASES = side_by_side.cases(SIZE)
HEADLINE = CASES[0]


def test_the_page_and_its_charts_show_the_results_that_are_kept():
    rows, page = results.read(bench.DOCS / drawing.RESULTS), (bench.DOCS / drawing.PAGE).read_text()
    assert drawing.filled(page, rows, SIZE) == page, "Run `make bench BENCH_ARGS=--draw`."
    kept = {path.stem: path.read_text() for path in (bench.DOCS / "benchmarks").glob("*.svg")}
    assert drawing.charts(rows, SIZE) == kept


def test_every_way_of_every_case_is_measured_once_and_a_second_run_goes_on():
    everything = bench.parts(SIZE)

    def names(asked, done=()):
        left = bench.still_to_do(everything, asked, done)
        return [trial.name for trials in left.values() for trial in trials]

    whole = names([])
    assert len(whole) == len(set(whole))
    assert {case.name(way) for case in CASES for way in side_by_side.WAYS} < set(whole)
    assert names([], whole[:9]) == whole[9:]
    assert names(["spread"])[:2] == [HEADLINE.name("profile"), "calibration"]
    assert names(["programs/grep"]) == ["programs/grep"]


def test_a_case_is_set_against_its_limit_and_its_best_alternative():
    case = CASES[1]
    plan = {"strategy": "gated", "share": 0.5, "cloud_nodes": 3, "predicted_seconds": 99}
    burst = plan | {"link_bytes": 2**20, "release_link_bytes": 0}
    rows = {
        case.name("on-premise"): {"seconds": 150},
        case.name("limit"): {"seconds": 90},
        case.name("two-rack"): burst | {"seconds": 200},
        case.name("remote"): burst | {"seconds": 180},
        case.name("rackburst"): burst | {"seconds": 135},
    }
    made = results.circumstances() | {"map_seconds": 8}
    tables = drawing.tables({name: made | row for name, row in rows.items()}, SIZE)
    assert "| 135.0 | +50.0% | 1.0 | 0.0 | 405 | −26.7% |" in tables["cases"]
    assert "| on-premise | −10.0% |" in tables["choice"]
    assert tables["headline"] == tables["spread"] == drawing.NO_RESULT
    chart = ElementTree.fromstring(drawing.charts(rows, SIZE)["cases"])
    assert {"150", "200", "180", "135", "90"} < set(chart.itertext())


def test_results_of_a_newer_version_are_refused(tmp_path):
    (path := tmp_path / "results.jsonl").write_text(json.dumps({"name": "a", "version": 2}))
    with pytest.raises(SystemExit, match="newer"):
        results.read(path)
