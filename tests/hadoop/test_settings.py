"""What comparing with Hadoop cannot show: refusals of our own, and their messages."""

import pytest

from rackburst.errors import RackburstError
from rackburst.hadoop.settings import HadoopSettings
from rackburst.hadoop.settings_xml import MAX_BYTES


def site(body, doctype=""):
    root = '<configuration xmlns:xi="http://www.w3.org/2001/XInclude">'
    return f"{doctype}{root}{body}</configuration>"


def setting(name, value):
    return f"<property><name>{name}</name><value>{value}</value></property>"


def load(folder, text):
    (folder / "core-site.xml").write_text(text)
    return HadoopSettings.load(folder)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (site('<xi:include href="http://127.0.0.1:1/a.xml"/>'), "never fetches"),
        (site('<xi:include href="file://127.0.0.1/a.xml"/>'), "never fetches"),
        (site('<xi:include href="absent.xml"/>'), "absent.xml, which does not exist"),
        (site('<xi:include href="core-site.xml"/>'), "more than 100 includes"),
        (site('<xi:include href="."/>'), "Cannot read"),
        (site("&b;", '<!DOCTYPE c [<!ENTITY a "xx"><!ENTITY b "&a;&a;">]>'), "could expand"),
        (site("&a;" * 5000, f'<!DOCTYPE c [<!ENTITY a "{"x" * 5000}">]>'), "could expand"),
        (site("&a;", '<!DOCTYPE c [<!ENTITY a SYSTEM "other.xml">]>'), "external entity"),
        (site(setting("a", "x & y")), "not valid XML: .* line 1"),
        (site(setting("a", "1"))[:-9], "not valid XML"),
        ("", "not valid XML"),
    ],
    ids=range(11),
)
def test_refusals_name_the_file_and_the_cause(tmp_path, text, cause):
    with pytest.raises(RackburstError, match=cause) as refusal:
        load(tmp_path, text)
    assert str(tmp_path) in refusal.value.cause


def test_a_file_over_the_limit_is_refused(tmp_path):
    with pytest.raises(RackburstError, match="over 16 MiB"):
        load(tmp_path, site(" " * MAX_BYTES))


def test_a_plain_entity_is_expanded(tmp_path):
    text = site(setting("a", "&host;:1"), '<!DOCTYPE c [<!ENTITY host "nn&amp;1">]>')
    assert load(tmp_path, text).get("a") == "nn&1:1"


def test_a_folder_without_site_files_is_refused(tmp_path):
    with pytest.raises(RackburstError, match="HADOOP_CONF_DIR is not set"):
        HadoopSettings.load()
    with pytest.raises(RackburstError, match="no Hadoop site files"):
        HadoopSettings.load(tmp_path)


def test_a_key_in_too_early_a_file_gets_hadoops_default(tmp_path):
    settings = load(
        tmp_path, site(setting("dfs.replication", 1) + setting("dfs.nameservices", "a"))
    )
    assert (settings.get_int("dfs.replication"), settings.get("dfs.nameservices")) == (3, "a")
    assert settings.get_bytes("dfs.blocksize", 5) == 5


def test_settings_from_elsewhere_cannot_read_this_host(tmp_path, monkeypatch):
    monkeypatch.setenv("PASSWORD", "secret")
    text = site(setting("a", "${env.PASSWORD}"))
    assert load(tmp_path, text).get("a") == "secret"
    assert HadoopSettings.from_xml(text.encode()).get("a") == "${env.PASSWORD}"
    with pytest.raises(RackburstError, match="only site files"):
        HadoopSettings.from_xml(site(f'<xi:include href="{tmp_path}/core-site.xml"/>').encode())


def test_a_bad_value_names_its_key():
    with pytest.raises(RackburstError, match=r"dfs.blocksize is '128MB'"):
        HadoopSettings({"dfs.block.size": "128MB"}).get_bytes("dfs.blocksize")
