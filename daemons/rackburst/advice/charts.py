"""The report's drawings, as inline SVG."""

from collections.abc import Callable, Iterable, Sequence
from math import floor, log10

from rackburst.advice.answer import Advice
from rackburst.advice.explain import describe_cost
from rackburst.model.question import Option
from rackburst.units import format_seconds

_LEFT, _TOP, _BOTTOM, _RIGHT = 52, 26, 40, 16
_CURVE = (460, 290)
_TIMELINE_WIDTH = 940
_LANE = 34
# More iterations than this would be narrower than the gaps between them.
_MOST_BARS = 200
_TIME_UNITS = ((3 * 3600, 3600, "hours"), (300, 60, "minutes"), (0, 1, "seconds"))


class _Axis:
    """From zero to `top`, drawn from pixel `start` to pixel `end`."""

    def __init__(self, top: float, start: float, end: float, title: str, unit: float = 1) -> None:
        self._top, self._start, self._end, self._unit = top or 1, start, end, unit
        self.title = title

    def __call__(self, value: float) -> float:
        return round(self._start + (self._end - self._start) * value / self._top, 1)

    def ticks(self, least_step: float = 0) -> list[tuple[float, str]]:
        top = self._top / self._unit
        power = 10.0 ** floor(log10(top / 6))
        step = max(least_step, next(n * power for n in (1, 2, 5, 10) if top / (n * power) <= 7))
        values = (index * step for index in range(int(top / step + 1e-9) + 1))
        return [(self(value * self._unit), f"{value:,.6g}") for value in values]


def _time_axis(top: float, start: float, end: float) -> _Axis:
    unit, name = next((unit, name) for least, unit, name in _TIME_UNITS if top >= least)
    return _Axis(top, start, end, name, unit)


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{text}</text>'


def _svg(width: int, height: int, label: str, parts: Iterable[str]) -> str:
    body = "".join(parts)
    return f'<svg viewBox="0 0 {width} {height}" role="img" aria-label="{label}">{body}</svg>'


def _points(x: _Axis, y: _Axis, options: Iterable[Option], of: Callable[[Option], float]) -> str:
    return " ".join(f"{x(option.cloud_nodes)},{y(of(option))}" for option in options)


def _node_axis(options: Sequence[Option]) -> _Axis:
    return _Axis(options[-1].cloud_nodes, _LEFT, _CURVE[0] - _RIGHT, "cloud nodes")


def _curve(advice: Advice, y: _Axis, of: Callable[[Option], float], behind: str, label: str) -> str:
    options = advice.frontier()
    (width, height), x = _CURVE, _node_axis(options)
    parts = [_text(4, 12, y.title, "start"), _text(width / 2, height - 4, x.title)]
    for at, text in y.ticks():
        parts.append(f'<path class="grid" d="M{_LEFT} {at}H{width - _RIGHT}"/>')
        parts.append(_text(_LEFT - 8, at + 4, text, "end"))
    parts += [_text(at, height - _BOTTOM + 18, text) for at, text in x.ticks(least_step=1)]
    parts += [behind, f'<polyline class="line" points="{_points(x, y, options, of)}"/>']
    for option in options:
        style, radius = ("chosen", 6) if option is advice.recommended else ("dot", 2.5)
        parts.append(
            f'<circle class="{style}" cx="{x(option.cloud_nodes)}" cy="{y(of(option))}" '
            f'r="{radius}"><title>{option.cloud_nodes} nodes, {option.strategy}: '
            f"{format_seconds(option.seconds)}, {describe_cost(option)}</title></circle>"
        )
    return _svg(width, height, label, parts)


def time_chart(advice: Advice) -> str:
    options = advice.frontier()
    top = max(max(option.interval_seconds[1], option.bounds_seconds[1]) for option in options)
    x, y = _node_axis(options), _time_axis(top, _CURVE[1] - _BOTTOM, _TOP)
    low = _points(x, y, options, lambda option: option.interval_seconds[0])
    high = _points(x, y, reversed(options), lambda option: option.interval_seconds[1])
    bounds = (
        _points(x, y, options, lambda option: option.bounds_seconds[0]),
        _points(x, y, options, lambda option: option.bounds_seconds[1]),
    )
    behind = f'<polygon class="band" points="{low} {high}"/>'
    behind += "".join(f'<polyline class="bound" points="{line}"/>' for line in bounds)
    return _curve(advice, y, lambda option: option.seconds, behind, "Time against cloud nodes")


def cost_chart(advice: Advice) -> str:
    """In node-hours when no price was given."""
    options = advice.frontier()
    priced = all(option.cost is not None for option in options)

    def spend(option: Option) -> float:
        return (option.cost or 0.0) if priced else option.node_hours

    title = "cost" if priced else "node-hours (no price given)"
    if priced and not all(option.cost_complete for option in options):
        title = "cost, without the traffic that has no price"
    y = _Axis(max(map(spend, options)), _CURVE[1] - _BOTTOM, _TOP, title)
    return _curve(advice, y, spend, "", "Cost against cloud nodes")


def _iteration_spans(option: Option, gap: float) -> list[tuple[float, float]]:
    spans, now = [], option.wait_seconds
    for iteration in option.iterations:
        spans.append((now, now + iteration.seconds))
        now += iteration.seconds + gap
    return spans if len(spans) <= _MOST_BARS else [(option.wait_seconds, option.seconds)]


def timeline(advice: Advice, burst: Option) -> str:
    stay, gap = advice.options[0], advice.between_jobs_seconds
    lanes = [("On-premise only", "stay", _iteration_spans(stay, gap))]
    if burst.cloud_nodes:
        lanes.append(
            (f"With {burst.cloud_nodes} in the cloud", "burst", _iteration_spans(burst, gap))
        )
    if burst.staging_seconds:
        lanes.append(("Staging", "staging", [burst.staging_seconds]))
    floor_at = len(lanes) * _LANE + 4
    x = _time_axis(max(stay.seconds, burst.seconds), 140, _TIMELINE_WIDTH - _RIGHT)
    parts = [_text(_TIMELINE_WIDTH / 2 + 60, floor_at + 34, x.title)]
    for at, text in x.ticks():
        parts += [f'<path class="grid" d="M{at} 0V{floor_at}"/>', _text(at, floor_at + 16, text)]
    for row, (name, style, spans) in enumerate(lanes):
        top = row * _LANE + 6
        parts.append(_text(130, top + 16, name, "end"))
        parts += [
            f'<rect class="{style}" x="{x(start)}" y="{top}" height="24" '
            f'width="{max(1, x(end) - x(start) - 1):.1f}">'
            f"<title>{format_seconds(end - start)}</title></rect>"
            for start, end in spans
        ]
    return _svg(_TIMELINE_WIDTH, floor_at + 40, "Iterations and staging over time", parts)
