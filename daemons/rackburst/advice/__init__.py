"""Profiles, advice and reports. These names are the Python API; docs/advice.md shows them."""

from rackburst.advice.answer import Advice, advise, predict
from rackburst.advice.profiles import build_profile, typed_profile
from rackburst.advice.report import render_report
from rackburst.advice.survey import Prospect, rank_jobs
from rackburst.hadoop.histories import read_runs
from rackburst.model.calibration import Calibration
from rackburst.model.cost import Prices
from rackburst.model.profile import Profile
from rackburst.model.question import Option, Question
from rackburst.model.setup import Cloud, Dataset, Setup
from rackburst.model.strategy import Strategy

__all__ = [
    "Advice",
    "Calibration",
    "Cloud",
    "Dataset",
    "Option",
    "Prices",
    "Profile",
    "Prospect",
    "Question",
    "Setup",
    "Strategy",
    "advise",
    "build_profile",
    "predict",
    "rank_jobs",
    "read_runs",
    "render_report",
    "typed_profile",
]
