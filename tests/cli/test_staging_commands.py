import socket

import pytest

from rackburst.cli.progress import bar

COMMANDS = [["status", "/data"], ["stage", "/data"], ["release"]]


@pytest.fixture(autouse=True)
def sites(tmp_path):
    (tmp_path / "rackburst.toml").write_text('[[site]]\nname = "a"\nracks = { "/a" = [] }\n')


@pytest.mark.parametrize("command", COMMANDS)
def test_an_unreachable_namenode(rackburst, command, tmp_path, monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        (tmp_path / "core-site.xml").write_text(
            f'<configuration><property name="fs.defaultFS" value="webhdfs://{address}"/>'
            "</configuration>"
        )
        monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path))
        done = rackburst(*command, "--json")
    assert (done.returncode, done.stdout) == (1, "")
    assert f"{address}: Connection refused" in done.stderr and "Fix:" in done.stderr


def test_a_bar_is_empty_only_for_none_and_full_only_for_all():
    assert "#" not in bar(0, 1000) and "#" in bar(1, 1000)
    assert "-" in bar(999, 1000) and "-" not in bar(1000, 1000)
    assert "%" not in bar(0, 0)
