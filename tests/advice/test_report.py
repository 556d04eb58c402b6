import os
import re
import shutil
import subprocess

import pytest

from rackburst.advice.answer import advise
from rackburst.advice.profiles import build_profile
from rackburst.advice.report import render_report
from rackburst.model.cost import Prices
from rackburst.model.question import Question
from rackburst.model.setup import Cloud, Setup
from tests.advice.made_runs import made_run

NAME = "<script>document.title='run'</script><img src=x> $job"
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"""
# Measures the page from a frame, since the page itself may run no script.
FRAME = """<iframe src="page.html" width="{width}" onload="
const page = this.contentDocument, boxes = [...page.querySelectorAll('svg')].map(s => s.getBBox());
document.body.textContent = JSON.stringify([
  boxes.filter(box => box.width > 300 && box.height > 60).length,
  page.querySelectorAll('rect.burst').length, page.querySelectorAll('script, img').length,
  page.documentElement.scrollWidth <= {width}, page.title.includes('<script>')])"></iframe>"""


def page(name="sum", maps=40, **question):
    profile = build_profile([made_run([10] * maps, name=name)])
    return render_report(advise(profile, Setup(cloud=Cloud(link=1.5e6)), Question(**question)))


@pytest.mark.parametrize(
    "question",
    [
        {},
        {"nodes": (0,)},
        {"maps": 1},
        {"iterations": 5000, "nodes": (2,)},
        {"prices": Prices(node_hour=0)},
    ],
)
def test_any_advice_makes_a_small_page_that_loads_nothing(question):
    html = page(**question)
    assert html.count("<svg") == 3
    assert not re.search(r"\b(src|href)=|url\(|\b(nan|inf)\b", html)
    assert len(html) < 60_000


@pytest.mark.parametrize("width", [1100, 380])
def test_chromium_draws_it_and_a_name_stays_text(tmp_path, width):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on PATH")
    (tmp_path / "page.html").write_text(page(NAME, iterations=6), encoding="utf-8")
    (tmp_path / "frame.html").write_text(FRAME.format(width=width))
    flags = FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0)
    command = [
        chromium,
        *flags,
        f"--user-data-dir={tmp_path / 'profile'}",
        (tmp_path / "frame.html").as_uri(),
    ]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    assert "[3,6,0,true,true]" in done.stdout
