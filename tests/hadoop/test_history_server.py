"""What the lab's jobs cannot show of the history server; tests/live has the rest."""

from rackburst.hadoop.histories.server import _may_match

ITERATION = "Cluster Iterator running iteration 12 over priorPath: /out/clusters-11"


def test_a_listed_name_may_be_cut_short():
    assert _may_match(ITERATION[:50], ITERATION)
    assert _may_match(ITERATION[:50], "Cluster Iterator*")
    assert _may_match(ITERATION[:50], ITERATION[:60] + "*")
    # Each of these characters takes nine bytes of a file's name.
    assert _may_match("漢" * 5, "漢" * 8)
    assert not _may_match("grep", "grep-sort")
