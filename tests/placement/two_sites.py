"""A small cluster, as values."""

from rackburst.checks.hdfs_survey import sites_of
from rackburst.config.schema import Config, Site
from rackburst.hadoop.namenode import DataNode
from rackburst.placement.sites import Fleet

CONFIG = Config(
    [
        Site("onprem", {"/on/a": ["10.0.1.0/24"], "/on/b": ["10.0.2.0/24"]}),
        Site("cloud", {"/off/a": ["10.8.0.0/16"]}, cloud=True),
    ]
)
SITES = sites_of(CONFIG)


def node(ip, rack, silent=0, state="In Service"):
    return DataNode(ip, f"{ip}:9866", f"{ip}:9864", rack, state, silent, 10**11, 10**11, 0, 0)


ON_PREMISE = [node("10.0.1.1", "/on/a"), node("10.0.1.2", "/on/a"), node("10.0.2.1", "/on/b")]
CLOUD = node("10.8.0.1", "/off/a")


def fleet(*nodes):
    return Fleet(nodes or [*ON_PREMISE, CLOUD], SITES)
