"""How much of a dataset each site holds."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from rackburst.placement.fsck import Batch, parse_replica, split_replicas
from rackburst.placement.sites import Sites


@dataclass(frozen=True)
class SiteCoverage:
    name: str
    cloud: bool
    blocks: int
    bytes: int
    replicas: int


@dataclass(frozen=True)
class Coverage:
    """A site holds a block if it has a readable replica, or a part of an erasure-coded one."""

    files: int
    open_files: int
    erasure_coded_files: int
    blocks: int
    bytes: int
    cloud_blocks: int
    cloud_bytes: int
    on_premise_blocks: int
    unknown_site_blocks: int
    missing_blocks: int
    sites: list[SiteCoverage]
    unknown_racks: list[str]


def coverage(report: Iterable[Batch], sites: Sites) -> Coverage:
    """Summed as the report streams by, in constant memory and without loading Arrow."""
    unknown_racks = set()

    @cache
    def site_name(text: bytes) -> str | None:
        """Empty for no known site; None for a replica that does not count."""
        if not (replica := parse_replica(text)).readable:
            return None
        if site := sites.of(replica.rack, replica.ip):
            return site.name
        unknown_racks.add(replica.rack or "")
        return ""

    files = open_files = erasure_coded_files = 0
    blocks: Counter[tuple[str | None, ...]] = Counter()
    sizes: Counter[tuple[str | None, ...]] = Counter()
    for batch in report:
        files += len(batch.files)
        open_files += sum(bool(is_open) for *_, is_open in batch.files)
        erasure_coded_files += sum(not replication for *_, replication, _ in batch.files)
        for (length, replicas), count in Counter(row[1:] for row in batch.blocks).items():
            holders = tuple(map(site_name, split_replicas(replicas)))
            blocks[holders] += count
            sizes[holders] += count * int(length)

    def held(totals: Counter[tuple[str | None, ...]], *wanted: str) -> int:
        return sum(total for holders, total in totals.items() if set(wanted) & set(holders))

    cloud = [site.name for site in sites.config.cloud_sites]
    on_premise = [site.name for site in sites.config.sites if not site.cloud]
    return Coverage(
        files=files,
        open_files=open_files,
        erasure_coded_files=erasure_coded_files,
        blocks=blocks.total(),
        bytes=sizes.total(),
        cloud_blocks=held(blocks, *cloud),
        cloud_bytes=held(sizes, *cloud),
        on_premise_blocks=held(blocks, *on_premise),
        unknown_site_blocks=held(blocks, ""),
        missing_blocks=blocks.total() - held(blocks, *cloud, *on_premise, ""),
        sites=[
            SiteCoverage(
                site.name,
                site.cloud,
                held(blocks, site.name),
                held(sizes, site.name),
                sum(holders.count(site.name) * total for holders, total in blocks.items()),
            )
            for site in sites.config.sites
        ],
        unknown_racks=sorted(unknown_racks),
    )
