import pytest
from hypothesis import given
from hypothesis import strategies as st

from rackburst.burst.plan import plan_share
from rackburst.checks.hdfs_files import Unfit
from rackburst.cli.stage import parse_share
from rackburst.errors import RackburstError
from rackburst.hadoop.webhdfs import FileStatus, WebHdfs
from rackburst.placement.listing import InputFile, list_input

shares = st.floats(0.001, 1)


def listing(sizes):
    return [InputFile(f"/{n}", FileStatus("FILE", length=size), 0) for n, size in enumerate(sizes)]


def plan(sizes, share, unfit=lambda file: None):
    return plan_share("/data", listing(sizes), share, unfit)


@given(st.lists(st.integers(0, 10**9)), shares, shares)
def test_the_shortest_tail_that_holds_the_share(sizes, share, other):
    chosen = plan(sizes, share)
    from_the_end = [file for file in reversed(listing(sizes)) if file.status.length]
    assert chosen.files == from_the_end[: len(chosen.files)]
    assert chosen.bytes >= share * sum(sizes) - 0.1
    assert not chosen.files or chosen.bytes - chosen.files[-1].status.length < share * sum(sizes)
    assert plan(sizes, max(share, other)).files[: len(chosen.files)] == chosen.files


@pytest.mark.parametrize("percent", range(1, 101))
def test_rounding_adds_no_file(percent):
    assert len(plan([2**27 + 1] * 100, percent / 100).files) == percent


def test_an_unfit_file_gives_way_to_the_one_before():
    found = plan([1] * 4, 0.5, lambda file: Unfit.CHANGING if file.relative_path == "/3" else None)
    assert [file.relative_path for file in found.files] == ["/2", "/1"]
    assert [(one.severity, "/data/3" in one.cause) for one in found.findings()] == [
        ("warning", True)
    ]
    assert plan([1], 1, lambda file: Unfit.CHANGING).findings()[0].severity == "error"
    assert plan([0], 1).findings()[0].check == "no-data"


def test_the_listing_is_depth_first_and_passes_over_hidden_names():
    tree = {"/d": ["ж", ".crc", "_tmp/", "a/", "a-b", "b"], "/d/_tmp": ["x"], "/d/a": ["z"]}

    class Tree(WebHdfs):
        def status(self, path):
            return FileStatus("DIRECTORY")

        def list(self, path):
            for name in tree[path]:
                yield FileStatus("DIRECTORY" if "/" in name else "FILE", name.rstrip("/"))

    assert [file.relative_path for file in list_input(Tree(None), "/d")] == [
        "/ж",
        "/a/z",
        "/a-b",
        "/b",
    ]


@pytest.mark.parametrize("text", ["0.5", ".5", "50%", " 50 % "])
def test_shares(text):
    assert parse_share(text) == 0.5


@pytest.mark.parametrize("text", ["", "0", "50", "-0.5", "0,5", "nan", "inf", "101%", "half"])
def test_bad_shares(text):
    with pytest.raises(RackburstError, match="not a share"):
        parse_share(text)
