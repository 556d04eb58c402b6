import pytest

from rackburst.errors import RackburstError
from rackburst.hadoop import addresses
from rackburst.hadoop.cluster import Cluster
from rackburst.hadoop.settings import HadoopSettings

FEDERATED = {
    "fs.defaultFS": "hdfs://b",
    "dfs.nameservices": "a,b",
    "dfs.namenode.rpc-address.a": "a1:8020",
    "dfs.namenode.http-address.a": "0.0.0.0:50070",
    "dfs.ha.namenodes.b": "x, y",
    "dfs.namenode.rpc-address.b.x": "b1:8020",
    "dfs.namenode.rpc-address.b.y": "b2:8020",
    "dfs.namenode.https-address.b.y": "web2:1",
    "fs.viewfs.mounttable.all.link./logs": "hdfs://a/var/logs",
}


@pytest.mark.parametrize(
    ("values", "urls"),
    [
        ({"fs.defaultFS": "hdfs://NN:9000/"}, ["http://nn:9870"]),
        ({"fs.defaultFS": "hdfs://[::1]:9000"}, ["http://[::1]:9870"]),
        ({"fs.defaultFS": "hdfs://nn", "dfs.namenode.http-address": ":7"}, ["http://nn:7"]),
        ({"fs.defaultFS": "swebhdfs://nn:7"}, ["https://nn:7"]),
        (FEDERATED, ["http://b1:9870", "http://b2:9870"]),
        (FEDERATED | {"fs.defaultFS": "hdfs://b2:8020"}, ["http://b1:9870", "http://b2:9870"]),
        (FEDERATED | {"dfs.http.policy": "HTTPS_ONLY"}, ["https://b1:9871", "https://web2:1"]),
        (FEDERATED | {"fs.defaultFS": "viewfs://all"}, ["http://a1:50070"]),
    ],
)
def test_default_namenodes(values, urls):
    assert Cluster(HadoopSettings(values)).hdfs().namenode.service.urls == urls


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("/data/", ("b", "/data")),
        ("hdfs:///x/../a b#c?%20", ("b", "/a b#c?%20")),
        ("hdfs://a", ("a", "/")),
        ("hdfs://a1/x", ("a", "/x")),
        ("hdfs://b2:8020//x", ("b", "/x")),
        ("viewfs://all/logs/day", ("a", "/var/logs/day")),
    ],
)
def test_locate(text, place):
    hdfs, path = Cluster(HadoopSettings(FEDERATED)).locate(text)
    assert (hdfs.name, path) == place


@pytest.mark.parametrize(
    "text",
    ["", "s3a://bucket/x", "hdfs://c/x", "hdfs://a1:1/x", "viewfs://all/logsx", "/a:b", "/\udcff"],
)
def test_what_is_not_in_this_cluster_is_refused(text):
    with pytest.raises(RackburstError):
        Cluster(HadoopSettings(FEDERATED)).locate(text)


def test_resourcemanagers():
    values = {
        "yarn.resourcemanager.ha.enabled": "true",
        "yarn.resourcemanager.ha.rm-ids": "1,2",
        "yarn.resourcemanager.hostname.1": "r1",
        "yarn.resourcemanager.webapp.address.2": "r2:80",
    }
    assert addresses.resourcemanager_urls(HadoopSettings(values)) == [
        "http://r1:8088",
        "http://r2:80",
    ]
    with pytest.raises(RackburstError, match="no ResourceManager"):
        addresses.resourcemanager_urls(HadoopSettings({}))


@pytest.mark.parametrize(
    ("name", "ports"),
    [
        ("kerberos-small", ["9870"]),
        ("cdh-single", ["50070"]),
        ("cdh-ha", ["50070", "50070"]),
        ("eagle-ha-kerberos", ["50070", "50070"]),
    ],
)
def test_other_clusters_settings(samples, name, ports):
    urls = Cluster(HadoopSettings.load(samples / "conf" / name)).hdfs().namenode.service.urls
    assert [url.rpartition(":")[2] for url in set(urls)] == ports
