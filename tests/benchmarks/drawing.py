"""Draw the page's tables and charts from the results. What has not been measured says so."""

import re

from rackburst.units import format_bytes, format_seconds
from tests.benchmarks import results, side_by_side, simulated
from tests.benchmarks.bar_chart import bar_chart
from tests.benchmarks.side_by_side import BURSTS, WAYS

PAGE, RESULTS = "benchmarks.md", "benchmarks/results.jsonl"
NO_RESULT = "**No result yet.**"
_BLOCK = re.compile(r"(<!-- drawn: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)


def draw(docs, size):
    rows = results.read(docs / RESULTS)
    (docs / PAGE).write_text(filled((docs / PAGE).read_text(), rows, size))
    for name, chart in charts(rows, size).items():
        (docs / "benchmarks" / f"{name}.svg").write_text(chart)


def filled(page, rows, size):
    drawn = tables(rows, size)
    for name in charts(rows, size):
        drawn[name] = f"![The table below, as bars](benchmarks/{name}.svg)\n\n{drawn[name]}"
    return _BLOCK.sub(lambda block: f"{block[1]}\n{drawn[block[2]]}\n\n{block[3]}", page)


def tables(rows, size):
    headline, *others = side_by_side.cases(size)
    return {
        "headline": _runs(rows, [headline]),
        "spread": _spread(rows, headline),
        "cases": _runs(rows, others),
        "choice": _choice(rows, [headline, *others]),
        "programs": _programs(_under(rows, "programs/")),
        "published": _published(_under(rows, "simulated/published/")),
        "waves": _waves(_under(rows, "simulated/waves")),
        "large": _large(_under(rows, "simulated/large/")),
        "files": _files(_under(rows, "files/")),
        "sources": _sources(rows),
    }


def charts(rows, size):
    found = {}
    headline, *others = side_by_side.cases(size)
    for name, cases in {"headline": [headline], "cases": others}.items():
        groups = {_title(case): _seconds(rows, case) for case in cases}
        if groups := {title: times for title, times in groups.items() if "rackburst" in times}:
            found[name] = bar_chart("Paced jobs on real Hadoop, in seconds", groups)
    nodes = str(simulated.PUBLISHED_NODES[0])
    if groups := {
        f"3 + {nodes} workers, 10 iterations, maps of {row['map_seconds']} s": {
            way: row["by_nodes"][nodes][way]["seconds"] for way in WAYS
        }
        for row in _by(_under(rows, "simulated/published/"), "map_seconds")
    }:
        found["published"] = bar_chart("Simulated: the published set-up, in seconds", groups)
    return found


def _under(rows, prefix):
    return [row for name, row in rows.items() if name.startswith(prefix)]


def _by(rows, key):
    return sorted(rows, key=lambda row: row[key])


def _table(headings, lines):
    headings = headings.split("|")
    lines = [" | ".join(map(str, line)) for line in lines]
    whole = f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|"
    return "\n".join([whole, *(f"| {line} |" for line in lines)]) if lines else NO_RESULT


def _over(seconds, reference):
    return f"{seconds / reference - 1:+.1%}".replace("-", "−") if reference else ""


def _plan(option):
    share = f", {option['share']:.0%}" if option["share"] else ""
    return f"`{option['strategy']}`{share}"


def _title(case):
    return f"{case.job.name}, 3 + {case.nodes} workers, {case.rate}/s, {case.iterations} iterations"


def _seconds(rows, case):
    return {way: row["seconds"] for way in WAYS if (row := rows.get(case.name(way)))}


def _runs(rows, cases):
    lines = []
    for case in cases:
        times = _seconds(rows, case)
        if times.keys().isdisjoint(BURSTS):
            continue
        for number, (way, seconds) in enumerate(times.items()):
            row, burst = rows[case.name(way)], way in BURSTS
            nodes = row["cloud_nodes"] if burst else case.nodes * (way == "limit")
            lines.append(
                [
                    "" if number else _title(case),
                    f"{way}: {_plan(row)}" if way == "rackburst" else way,
                    f"{seconds:.1f}",
                    _over(seconds, times.get("limit")),
                    f"{row['link_bytes'] / 2**20:.1f}" if burst else "",
                    f"{row['release_link_bytes'] / 2**20:.1f}" if burst else "",
                    f"{nodes * seconds:,.0f}",
                    _over(row["predicted_seconds"], seconds) if burst else "",
                    f"{row['map_seconds']:.1f}",
                ]
            )
    headings = "Case|Way|Seconds|Over the limit|Link, MiB|Giving back, MiB|Node-seconds"
    return _table(f"{headings}|Prediction error|A map, s", lines)


def _spread(rows, case):
    names = [case.name("rackburst"), *side_by_side.repeats(case)]
    times = [rows[name]["seconds"] for name in names if name in rows]
    if len(times) < 2:
        return NO_RESULT
    limit = _seconds(rows, case).get("limit")
    ranks = min(times), max(times)
    line = [len(times), *(f"{seconds:.1f} s {_over(seconds, limit)}" for seconds in ranks)]
    return _table("Runs|Fastest|Slowest", [line])


def _choice(rows, cases):
    lines = []
    for case in cases:
        times = _seconds(rows, case)
        if len(times) == len(WAYS):
            best = min(("on-premise", "two-rack", "remote"), key=times.get)
            plan = _plan(rows[case.name("rackburst")])
            lines.append([_title(case), plan, best, _over(times["rackburst"], times[best])])
    return _table("Case|rackburst chose|Best alternative|Over it", lines)


def _programs(rows):
    sizes = ("input_bytes", "staged_bytes", "bytes_to_cloud", "bytes_from_cloud")
    lines = [
        [
            row["name"].removeprefix("programs/"),
            f"`{row['strategy']}`",
            row["jobs"],
            f"{row['cloud_maps']} of {row['maps']}",
            *(format_bytes(row[key]) for key in sizes),
            row["equal_files"],
        ]
        for row in rows
    ]
    headings = "Program|Strategy|Jobs|Maps in the cloud|Input|Staged|To the cloud|From it"
    return _table(f"{headings}|Output files, all equal", lines)


def _published(rows):
    def cell(ways, way):
        seconds, limit = ways[way]["seconds"], ways["limit"]["seconds"]
        return f"{seconds:,.0f}" + (f" ({_over(seconds, limit)})" if way in BURSTS else "")

    lines = [
        [row["map_seconds"], nodes, *(cell(ways, way) for way in WAYS), _plan(ways["rackburst"])]
        for row in _by(rows, "map_seconds")
        for nodes, ways in row["by_nodes"].items()
    ]
    return _table(f"Map, s|Cloud nodes|{'|'.join(f'{way}, s' for way in WAYS)}|Its plan", lines)


def _waves(rows):
    lines = [
        [
            maps,
            _plan(own := ways["rackburst"]),
            _over(own["seconds"], ways["limit"]["seconds"]),
        ]
        for row in rows
        for maps, ways in row["by_maps"].items()
    ]
    return _table("Maps|rackburst's plan|Over the limit", lines)


def _process(figures, clock="seconds"):
    return f"{figures[clock]:.1f} s, {figures['memory_bytes'] / 2**20:,.0f} MiB"


def _large(rows):
    lines = [
        [
            row["link"],
            format_seconds(row["on-premise"]["seconds"]),
            f"{row['rackburst']['cloud_nodes']:,} nodes, {_plan(row['rackburst'])}",
            format_seconds(row["rackburst"]["seconds"]),
            format_bytes(row["rackburst"]["link_bytes"]),
            _process(row["advice"], "cpu_seconds"),
        ]
        for row in reversed(rows)
    ]
    return _table("Link|On-premise|Advice|With it|Over the link|`advise`'s CPU and memory", lines)


def _files(rows):
    lines = [
        [
            f"{row['files']:,}",
            *(_process(row[step]) for step in ("plan", "stage")),
            f"{row['arrived_seconds']:.0f} s",
            *(_process(row[step]) for step in ("status", "release")),
        ]
        for row in _by(rows, "files")
    ]
    return _table("Files|Plan|`stage`|All arrived after|`status`|`release`", lines)


def _sources(rows):
    groups = {}
    for name, row in rows.items():
        commit = f"`{row['commit']}`" + ", with changes" * row["uncommitted_changes"]
        machine = f"{row['processor']}, {row['cores']} cores, {format_bytes(row['memory_bytes'])}"
        key = row["date"], commit, machine, row["hadoop"]
        groups.setdefault(key, {})[name.partition("/")[0]] = None
    lines = [[", ".join(names), *key] for key, names in groups.items()]
    return _table("Results|Date|Commit|Machine|Hadoop", lines)
