import re
import subprocess
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rackburst.errors import RackburstError
from rackburst.topology.importer import import_racks
from rackburst.topology.plugins import reader

EXPECTED = {"/01": ["10.0.0.1", "w1.corp"], "/02": ["10.0.0.2"]}
FORMATS = {
    "ambari": "[network_topology]\n10.0.0.1=/01\nw1.corp = /01\n10.0.0.2=/02\n",
    "cloudera": '<?xml version="1.0"?>\n<topology><node name="10.0.0.1" rack="/01"/>\n'
    '<node rack="/01" name="w1.corp"/><!-- <node name="x" rack="/y"/> -->\n'
    '<node name="10.0.0.2" rack="/02"/></topology>',
    "columns": "# racks\n10.0.0.1\t01\n\n  w1.corp   01  # first\n10.0.0.2 /02/\n",
    "spreadsheet": 'Host,Rack\n"10.0.0.1","01"\nw1.corp,01\n,\n10.0.0.2,02\n',
    "printed": "WARN no native library\nRack: /01\n   10.0.0.1:9866 (w1.corp) In Service\n\n"
    "Rack: /02\n   10.0.0.2:9866\n",
}


@pytest.mark.parametrize("text", FORMATS.values(), ids=FORMATS)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_each_format_is_known_by_its_content(tmp_path, text, encoding, newline):
    (tmp_path / "map").write_text(text, encoding, newline=newline)
    assert import_racks(tmp_path / "map") == EXPECTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no hosts"),
        ("w1 /a\nw2\n", "line 2"),
        ("w1 rack 1\n", "line 1"),
        ("/a w1\n", "not a host"),
        ("w1 /a\nw1 /b\n", "two racks"),
        ("w1 /a\nw2 /b/c\n", "different depths"),
        ("<topology><node", "damaged XML"),
        ("<configuration/>", "not <topology>"),
    ],
)
def test_a_bad_map_is_refused(tmp_path, text, cause):
    (tmp_path / "map").write_text(text)
    with pytest.raises(RackburstError, match=cause):
        import_racks(tmp_path / "map")


@given(st.text('ab1./ :=<>#[]\n\t"', max_size=40))
def test_any_text_gives_labels_or_a_reason(text):
    try:
        pairs = reader.read_map(text.encode())
    except ValueError as error:
        assert str(error)
    else:
        assert all(re.fullmatch(r"(/[^\s/]+)+", rack) for _, rack in pairs)


@pytest.mark.parametrize("options", [[], ["--link"]])
def test_real_maps_give_the_same_answers_after_import_and_build(
    rackburst, samples, tmp_path, options
):
    paths = sorted((samples / "topology").glob("*/*"))
    assert paths
    for path in paths:
        text = path.read_text()
        expected = re.findall(r'name="(.+)" rack="(.+)"', text)
        expected = dict(expected or re.findall(r"(?m)^([^#\s]+)\s+(/\S+)$", text))
        printed = rackburst("topology", "import", path, *options).stdout
        assert tomllib.loads(printed)["site"][0]["racks"].keys() == set(expected.values())
        (tmp_path / "rackburst.toml").write_text(printed)
        script = rackburst("topology", "build", "out", "--no-resolve").stdout.strip()
        answers = subprocess.check_output([script, *expected], text=True).split()
        assert answers == list(expected.values())
