import json
import time
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from rackburst.errors import RackburstError
from rackburst.hadoop import namenode, resourcemanager, transport
from rackburst.hadoop.identity import Identity
from rackburst.hadoop.transport import Service, Unreachable
from rackburst.hadoop.webhdfs import WebHdfs
from tests.hadoop.fake_daemon import fake_daemon, remote_exception

FILE = {"FileStatus": {"type": "FILE", "length": 7}}


@pytest.fixture(autouse=True)
def little_patience(monkeypatch):
    monkeypatch.setattr(transport, "FIRST_CONTACT_SECONDS", 0)
    monkeypatch.setattr(transport, "FAILOVER_SECONDS", 0.6)


def service(*daemons, is_active=None):
    return Service("NameNode", [one.url for one in daemons], Identity(), is_active=is_active)


def query(target):
    return {key: value[0] for key, value in parse_qs(urlsplit(target).query).items()}


@pytest.mark.parametrize(
    "fault",
    [
        None,
        remote_exception("StandbyException"),
        remote_exception("RetriableException"),
        (503, b"<html>"),
        (307, b"", {"Location": "/elsewhere"}),
        (200, b'{"FileSt', {"Content-Length": 99}),
        (200, b"Can not find any active RM. Will retry in next 2 seconds."),
    ],
)
def test_a_daemon_that_fails_in_mid_command_is_left_for_the_other(fault):
    replies = iter([(200, FILE)])
    with (
        fake_daemon(lambda _: next(replies, fault)) as first,
        fake_daemon(lambda _: (200, FILE)) as second,
    ):
        files = WebHdfs(service(first, second))
        assert [files.require("/a").length for _ in range(3)] == [7, 7, 7]
    assert (len(first.requests), len(second.requests)) == (2, 2)


def test_retries_end_and_name_every_daemon():
    with (
        fake_daemon(lambda _: remote_exception("StandbyException", "standby")) as one,
        fake_daemon(lambda _: None) as other,
        pytest.raises(Unreachable) as raised,
    ):
        service(one, other).get_json("/")
    assert f"{one.url}: standby" in raised.value.cause and other.url in raised.value.cause
    assert 2 <= len(one.requests) <= 3


def test_a_silent_daemon_times_out():
    with (
        fake_daemon(lambda _: time.sleep(1)) as daemon,
        pytest.raises(Unreachable, match="timed out"),
    ):
        service(daemon).call("GET", "/", read=lambda reply: reply.content, timeout=0.05)


def test_jmx_comes_from_the_active_namenode_only():
    def namenode_page(active):
        def answer(target):
            if target.startswith("/isActive"):
                return 200 if active else 405, b""
            return 200, json.dumps({"beans": [{"active": active, "x": float("nan")}]}).encode()

        return answer

    with fake_daemon(namenode_page(False)) as standby, fake_daemon(namenode_page(True)) as active:
        client = namenode.NameNode(service(standby, active, is_active=namenode.is_active))
        assert client.bean("FSNamesystem")["active"] is True


@pytest.mark.parametrize("status", [200, 204, 400, 401, 403, 404, 500])
@pytest.mark.parametrize(
    "body",
    [b"", b"<html>\x1b[2J", b"\xff\xfe", b"null", b"[]", b"{}", b'{"FileStatus":3,"beans":4}'],
)
def test_any_reply_gives_a_cause_and_a_fix(status, body):
    with fake_daemon(lambda _: (status, body)) as daemon:
        files, names = WebHdfs(service(daemon)), namenode.NameNode(service(daemon))
        manager = resourcemanager.ResourceManager(service(daemon))
        calls = (
            lambda: files.status("/"),
            lambda: list(files.list("/")),
            names.info,
            manager.nodes,
        )
        for call in calls:
            with pytest.raises(RackburstError) as raised:
                call()
            assert raised.value.cause.isprintable() and raised.value.fix


def test_proxy_variables_are_ignored(monkeypatch):
    with fake_daemon(lambda _: (200, FILE)) as proxy, fake_daemon(lambda _: (200, FILE)) as daemon:
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        WebHdfs(service(daemon)).require("/a")
    assert (len(proxy.requests), len(daemon.requests)) == (0, 1)


def test_paths_and_user_names_stay_text(monkeypatch):
    monkeypatch.setenv("HADOOP_USER_NAME", "a&op=DELETE")
    path = "/a b/#LATEST/%2F+?op=DELETE;ж\n"
    with fake_daemon(lambda _: (200, FILE)) as daemon:
        WebHdfs(service(daemon)).require(path)
    (target,) = daemon.requests
    assert unquote(urlsplit(target).path) == f"/webhdfs/v1{path}"
    assert query(target) == {"op": "GETFILESTATUS", "user.name": "a&op=DELETE"}


def listing(name, remaining):
    page = {"FileStatuses": {"FileStatus": [{"type": "FILE", "pathSuffix": name}]}}
    return 200, {"DirectoryListing": {"partialListing": page, "remainingEntries": remaining}}


def test_a_listing_is_read_to_its_last_page():
    pages = {None: listing("a+", 2), "a+": listing("b", 1), "b": listing("c", 0)}
    with fake_daemon(lambda target: pages[query(target).get("startafter")]) as daemon:
        assert [entry.name for entry in WebHdfs(service(daemon)).list("/")] == ["a+", "b", "c"]


def test_a_listing_that_does_not_advance_is_given_up():
    with (
        fake_daemon(lambda _: listing("a", 1)) as daemon,
        pytest.raises(RackburstError, match="same page"),
    ):
        list(WebHdfs(service(daemon)).list("/"))


@pytest.mark.parametrize(
    "fault", [None, remote_exception("IOException", "failed at /x?delegation=SECRET&op=OPEN")]
)
def test_a_delegation_token_reaches_no_message(fault):
    with fake_daemon(lambda _: fault) as datanode:
        location = {"Location": f"{datanode.url}/webhdfs/v1/a?delegation=SECRET"}
        with (
            fake_daemon(lambda _: (307, b"", location)) as daemon,
            pytest.raises(RackburstError) as raised,
        ):
            WebHdfs(service(daemon)).read("/a")
    assert datanode.requests and "SECRET" not in str(raised.value)


def test_data_is_sent_only_to_an_allowed_datanode():
    with fake_daemon(lambda _: (201, b"")) as cloud, fake_daemon(lambda _: (201, b"")) as local:
        choices = iter([cloud, local])

        def redirect(target):
            if target.startswith("/jmx"):
                return 403, b""
            return 307, b"", {"Location": f"{next(choices).url}/webhdfs/v1/a"}

        with fake_daemon(redirect) as daemon:
            WebHdfs(service(daemon)).write("/a", b"x", [cloud.address], through=[local.address])
    assert query(daemon.requests[0])["excludedatanodes"] == cloud.address
    assert (len(cloud.requests), len(local.requests)) == (0, 1)


def test_a_dead_datanode_is_excluded_by_its_transfer_address():
    with fake_daemon(lambda _: None) as dead, fake_daemon(lambda _: (200, b"data")) as live:
        facts = {"xferaddr": "127.0.0.1:9866", "infoAddr": dead.address}
        nodes = {"127.0.0.1:9866": facts | {"lastContact": 1, "adminState": "In Service"}}

        def answer(target):
            if target.startswith("/jmx"):
                return 200, {"beans": [{"LiveNodes": json.dumps(nodes)}]}
            chosen = live if query(target).get("excludedatanodes") == facts["xferaddr"] else dead
            return 307, b"", {"Location": f"{chosen.url}/webhdfs/v1/a"}

        with fake_daemon(answer) as daemon:
            assert WebHdfs(service(daemon)).read("/a") == b"data"


NODE = {"id": "a:1", "nodeHostName": "a", "rack": "/r", "state": "RUNNING"}


@pytest.mark.parametrize(
    ("nodes", "count"),
    [(None, 0), ({}, 0), ("", 0), ({"node": NODE}, 1), ({"node": [NODE] * 2}, 2)],
)
def test_yarn_collections_in_every_shape(nodes, count):
    with fake_daemon(lambda _: (200, {"nodes": nodes})) as daemon:
        assert len(resourcemanager.ResourceManager(service(daemon)).nodes()) == count


def test_an_old_resourcemanager_is_understood(samples):
    page = (samples / "rest/rm-nodes-hdp2.1.json").read_bytes()
    with fake_daemon(lambda _: (200, page)) as daemon:
        (node,) = resourcemanager.ResourceManager(service(daemon)).nodes()
    assert (node.available_memory_mb, node.available_cores) == (8192, None)
