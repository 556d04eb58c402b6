import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from ipaddress import ip_address, ip_network

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rackburst.config.schema import Config, Site, Topology
from rackburst.errors import RackburstError
from rackburst.topology.build import TABLE_NAME, build_warnings, write_topology
from rackburst.topology.hosts import Pattern
from rackburst.topology.plugins import lookup
from rackburst.topology.rackmap import make_rack_map
from rackburst.topology.resolve import resolve_nothing
from rackburst.topology.script import rack_finder

UNKNOWN = "/unmapped/unmapped"
RACKS = {
    "/on/a": ["10.0.1.0/24", "nn1.corp", "Edge", "fd00:1::/32", "twin.east"],
    "/on/b": ["10.0.1.7", "10.0.1.128/25", "fd00:1::7", "w[0-4]?.corp", "twin.west"],
    "/off/a": ["10.8.0.0/16", "*.cloud.internal", "w*.corp"],
}
ANSWERS = {
    "10.0.1.6": "/on/a",
    "10.0.1.7": "/on/b",
    "10.0.1.200": "/on/b",
    "10.0.1.7:9866": "/on/b",
    "::ffff:10.0.1.7": "/on/b",
    "10.8.255.255": "/off/a",
    "10.9.0.0": UNKNOWN,
    "10.0.1.256": UNKNOWN,
    "FD00:1:0:0:0:0:0:7": "/on/b",
    "fd00:1:0:0:0:0:0:7:9866": "/on/b",
    "[fd00:1::7]:9866": "/on/b",
    "fd00:1::8%eth0": "/on/a",
    "fd00:2::7": UNKNOWN,
    "NN1.Corp.": "/on/a",
    "nn1:8020": "/on/a",
    "nn1.elsewhere": UNKNOWN,
    "edge.corp": "/on/a",
    "edge.cloud.internal": "/off/a",
    "twin": UNKNOWN,
    "w42.corp": "/on/b",
    "w52.corp": "/off/a",
    "": UNKNOWN,
    "-c": UNKNOWN,
    "/reader": UNKNOWN,
    "two words\n": UNKNOWN,
    "nœud": UNKNOWN,
}


def config_of(racks, linked=()):
    return Config([Site("all", racks)], topology=Topology([str(path) for path in linked]))


def map_of(racks, addresses=None, linked=(), workers=()):
    return make_rack_map(config_of(racks, linked), lambda names: addresses or {}, workers)


def ask(script, *hosts):
    done = subprocess.run([script, *hosts], capture_output=True, text=True, env={}, check=True)
    return done.stdout.split()


def test_a_copied_script_answers_every_form_in_order_with_no_environment(tmp_path):
    script = write_topology(map_of(RACKS), tmp_path / "built")
    copy = shutil.copy(script, tmp_path / "it's a copy")
    shutil.rmtree(script.parent)
    assert dict(zip(ANSWERS, ask(copy, *ANSWERS), strict=True)) == ANSWERS
    assert ask(copy) == []


def test_everyone_may_run_it_whatever_the_umask(tmp_path):
    before = os.umask(0o077)
    try:
        script = write_topology(map_of(RACKS), tmp_path / "a" / "b")
    finally:
        os.umask(before)
    assert {path.stat().st_mode & 0o777 for path in (script, *script.parents[:2])} == {0o755}


def test_a_host_listed_by_name_is_found_by_address():
    addresses = {"nn1.corp": ["10.5.0.1"], "w11.corp": ["10.5.0.2"]}
    find = rack_finder(map_of(RACKS, addresses, workers=["W11.corp"]))
    assert [find("10.5.0.1"), find("10.5.0.2")] == ["/on/a", "/on/b"]


def test_the_hosts_file_names_an_address_that_the_build_could_not(tmp_path):
    assert ask(write_topology(map_of({"/a": ["localhost"]}), tmp_path), "127.0.0.1") == ["/a"]


def test_a_name_with_no_address_is_warned_of(tmp_path):
    racks = {"/a": ["nn1.corp"]}
    warnings = build_warnings(config_of(racks), map_of(racks), tmp_path)
    assert "No address is known for nn1.corp" in next(warnings)


@pytest.mark.parametrize(
    ("racks", "cause"),
    [
        ({"/a": [], "/b/c": []}, "different depths"),
        ({"/a": ["H1"], "/b": ["h1."]}, "two racks"),
        ({"/a": ["h1"], "/b": ["h1.corp"]}, "two racks"),
        ({"/a": ["10.0.0.1"], "/b": ["10.0.0.1/32"]}, "two racks"),
        ({"/a": ["fd00::1"], "/b": ["fd00:0::0:1"]}, "two racks"),
        ({"/a": ["known"], "/b": ["10.5.0.1"]}, "two racks"),
        ({"/a": ["10.0.0.300"]}, "not an address"),
        ({"/a": ["10.0.1.*"]}, "not an address"),
        ({"/a": ["10.0.1.1-9"]}, "not an address"),
        ({"/a": ["10.0.01.1"]}, "leading zeros"),
        ({"/a": ["10.0.0.5/24"]}, "one host or its subnet"),
        ({"/a": ["10.0.0.0/33"]}, "not a subnet"),
        ({"/a": ["w[01-20]"]}, "range of numbers"),
        ({"/a": ["a, b"]}, "not an address, a subnet"),
        ({"/a": ["fd00:::1"]}, "not an address, a subnet"),
    ],
)
def test_a_doubtful_map_is_refused(racks, cause):
    with pytest.raises(RackburstError, match=cause):
        map_of(racks, {"known": ["10.5.0.1"]})


def test_look_ups_during_rebuilds_see_one_whole_map(tmp_path):
    hosts = [f"10.0.0.{n}" for n in range(50)]
    maps = [map_of({"/old": hosts}), map_of({"/newer": [*hosts, "padding"]})]
    script = write_topology(maps[0], tmp_path)
    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(lambda: {tuple(ask(script, *hosts)) for _ in range(30)})
        while not asking.done():
            maps.reverse()
            write_topology(maps[0], tmp_path)
    assert asking.result() <= {("/old",) * 50, ("/newer",) * 50}


def test_a_cut_off_script_fails_instead_of_guessing(tmp_path):
    script = write_topology(map_of(RACKS), tmp_path)
    script.write_bytes(script.read_bytes()[:-20])
    done = subprocess.run([script, "10.0.1.7"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert "damaged" in done.stderr


def test_a_linked_map_is_followed_but_never_overrides_our_own(tmp_path):
    vendor = tmp_path / "vendor"
    vendor.write_text("10.0.0.1 /a\n10.0.0.2 /a\n")
    rack_map = map_of({"/a": [], "/b": [], "/cloud": ["10.8.0.0/16"]}, linked=[vendor])
    script = write_topology(rack_map, tmp_path)
    hosts = ["10.0.0.1", "10.0.0.2", "10.0.0.3", "10.0.0.4", "10.8.0.1"]
    as_built = ["/a", "/a", "/unmapped", "/unmapped", "/cloud"]
    assert ask(script, *hosts) == as_built
    vendor.write_text("10.0.0.1 /a\n10.0.0.2 /b\n10.0.0.3 /b\n10.0.0.4 /too/deep\n10.8.0.1 /a\n")
    assert ask(script, *hosts) == ["/a", "/b", "/b", "/unmapped", "/cloud"]
    vendor.write_text("<topology><node")
    assert ask(script, *hosts) == as_built
    vendor.unlink()
    assert ask(script, *hosts) == as_built


def test_the_table_mapping_file_agrees_with_the_script(tmp_path):
    rack_map = map_of({rack: RACKS[rack] for rack in ("/on/a", "/on/b")})
    write_topology(rack_map, tmp_path)
    table = dict(line.split() for line in (tmp_path / TABLE_NAME).read_text().splitlines()[1:])
    find = rack_finder(rack_map)
    assert table == {host: find(host) for host in table}
    assert {"10.0.1.200", "fd00:1:0:0:0:0:0:7", "nn1.corp"} <= table.keys()


@given(st.ip_addresses(), st.lists(st.tuples(st.integers(0, 128), st.integers(0, 255)), min_size=1))
def test_the_longest_prefix_wins(address, shapes):
    address = getattr(address, "ipv4_mapped", None) or address
    networks = {
        ip_network((type(address)(int(address) ^ flip), min(length, address.max_prefixlen)), False)
        for length, flip in shapes
    }
    racks = {net: f"/r{number}" for number, net in enumerate(networks)}
    config = config_of({rack: [str(net)] for net, rack in racks.items()})
    covering = [net for net in networks if ip_address(address) in net]
    best = max(covering, key=lambda net: net.prefixlen, default=None)
    find = rack_finder(make_rack_map(config, resolve_nothing))
    assert find(str(address)) == racks.get(best, "/unmapped")


@given(st.lists(st.sampled_from(["a", "b", "*", "?", "[ab]", "[!a]"])), st.text("abc", max_size=8))
def test_patterns_mean_what_they_mean_to_a_shell(parts, name):
    pattern = "".join(parts)
    assert lookup.matches(Pattern(pattern).steps, name) == fnmatchcase(name, pattern)
