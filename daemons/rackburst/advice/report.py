"""Advice as one HTML page, which loads nothing and runs no script."""

from collections.abc import Iterable
from html import escape
from importlib.resources import files
from string import Template

from rackburst.advice.answer import Advice
from rackburst.advice.charts import cost_chart, time_chart, timeline
from rackburst.advice.explain import describe_strategy, plural
from rackburst.advice.summary import OPTION_COLUMNS, facts, option_cells
from rackburst.hadoop.histories import printable

_HEADLINES = {"burst": "Burst", "stay": "Stay on-premise", "unsure": "No advice"}


def render_report(advice: Advice) -> str:
    shown = advice.recommended
    if not shown.cloud_nodes:
        shown = min(advice.frontier()[1:], key=lambda option: option.seconds, default=shown)
    caption = "Each bar is an iteration."
    if shown.cloud_nodes:
        which = "The advised burst" if shown is advice.recommended else "The fastest burst"
        caption += f" {which}: {plural(shown.cloud_nodes, 'node')}, {describe_strategy(shown)}."
    rows = (
        f"<tr{' class=chosen' * (option is advice.recommended)}>"
        f"{_each('td', option_cells(option))}</tr>"
        for option in advice.options
    )
    page = files("rackburst.advice").joinpath("report.html").read_text("utf-8")
    return Template(page).substitute(
        job=escape(printable(advice.job)),
        verdict=advice.verdict,
        headline=_HEADLINES[advice.verdict],
        reason=escape(advice.reason),
        time_chart=time_chart(advice),
        cost_chart=cost_chart(advice),
        timeline=timeline(advice, shown),
        timeline_caption=caption,
        facts=_each("li", facts(advice)),
        assumptions=_each("li", advice.assumptions or ["Nothing."]),
        columns=_each("th", OPTION_COLUMNS),
        rows="\n".join(rows),
    )


def _each(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(printable(text))}</{tag}>" for text in texts)
