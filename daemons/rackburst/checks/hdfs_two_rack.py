"""What HDFS must be like for the two-rack method to copy anything, and to undo it."""

from collections.abc import Iterator

from rackburst.checks.finding import Finding
from rackburst.checks.hdfs import check_sites, check_state, name_hosts
from rackburst.checks.hdfs_survey import HdfsSurvey
from rackburst.config.schema import Site
from rackburst.errors import some_of
from rackburst.units import version_numbers

EXCLUDE_KEY = "dfs.hosts.exclude"
_PROVIDER_KEY = "dfs.namenode.hosts.provider.classname"
_FIRST_VERSION = (3, 3, 5)
_USE_THE_FENCE = "Use the `gated` strategy instead."


def check_two_rack(survey: HdfsSurvey, site: Site) -> list[Finding]:
    """All that holds with or without cloud nodes up."""
    return [
        *check_state(survey),
        *check_sites(survey),
        *_check_racks(survey, site),
        *_check_volumes(survey),
        *_check_decommissioning(survey),
    ]


def _check_racks(survey: HdfsSurvey, site: Site) -> Iterator[Finding]:
    nodes = [node for node in survey.fleet.on_premise if node.in_service]
    if len(racks := sorted({node.rack or "" for node in nodes})) != 1:
        yield Finding(
            "two-rack-does-nothing",
            "error",
            f"The on-premise DataNodes are in {len(racks)} racks ({some_of(racks)}). HDFS copies "
            "blocks to a new rack only if it had just one.",
            _USE_THE_FENCE,
        )
    if len(nodes) < (replication := survey.settings.get_int("dfs.replication", 3)):
        yield Finding(
            "two-rack-cannot-drain",
            "error",
            f"{len(nodes)} on-premise DataNode(s) cannot hold {replication} replicas, so the "
            "cloud nodes could never be decommissioned.",
            "Bring the missing DataNodes back, or lower dfs.replication.",
        )
    if len(site.racks) != 1:
        yield Finding(
            "two-rack-cloud-racks",
            "error",
            f"The site {site.name!r} has {len(site.racks)} racks. With more than one, HDFS may "
            "keep every replica of a new block in the cloud.",
            "Give all its hosts one rack label.",
        )


def _check_volumes(survey: HdfsSurvey) -> Iterator[Finding]:
    types = survey.storage_types
    if tagged := [
        n for n in survey.fleet.cloud if "DISK" not in (types.get(n.address) or {"DISK"})
    ]:
        yield Finding(
            "two-rack-fenced",
            "error",
            f"The cloud DataNodes {name_hosts(tagged)} have no DISK volume, so HDFS would copy "
            "nothing to them.",
            "Take [SSD] out of their dfs.datanode.data.dir.",
        )


def _check_decommissioning(survey: HdfsSurvey) -> Iterator[Finding]:
    settings = survey.settings
    if version_numbers(survey.version) < _FIRST_VERSION:
        yield Finding(
            "two-rack-version",
            "error",
            f"In Hadoop {some_of([survey.version])}, decommissioning the second of two racks "
            "never ends.",
            "The two-rack method needs Hadoop 3.3.5 or later.",
        )
    path = settings.get_trimmed(EXCLUDE_KEY, "")
    plain = settings.get_trimmed(_PROVIDER_KEY, ".HostFileManager").endswith(".HostFileManager")
    if not path.startswith("/") or path.lower().endswith(".xml") or not plain:
        yield Finding(
            "two-rack-exclude-file",
            "error",
            "The NameNode has no plain exclude file, which is how nodes are decommissioned.",
            f"Set {EXCLUDE_KEY} to the absolute path of an empty text file in the NameNodes' "
            f"hdfs-site.xml, leave {_PROVIDER_KEY} unset, and restart them.",
        )
