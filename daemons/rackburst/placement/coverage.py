"""How much of a dataset each site holds."""

from collections import Counter
from dataclasses import dataclass

from rackburst.placement.census import Census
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


def coverage(census: Census, sites: Sites) -> Coverage:
    owners = [sites.of(replica.rack, replica.ip) for replica in census.replicas]
    readable = [replica.readable for replica in census.replicas]
    # The empty name stands for no known site, and None for a replica that does not count.
    names = [
        (site.name if site else "") if ok else None
        for site, ok in zip(owners, readable, strict=True)
    ]
    blocks: Counter[tuple[str | None, ...]] = Counter()
    sizes: Counter[tuple[str | None, ...]] = Counter()
    for _, length, replicas in census.block_rows():
        holders = tuple(map(names.__getitem__, replicas))
        blocks[holders] += 1
        sizes[holders] += length

    def held(totals: Counter[tuple[str | None, ...]], *wanted: str) -> int:
        return sum(total for holders, total in totals.items() if set(wanted) & set(holders))

    cloud = [site.name for site in sites.config.cloud_sites]
    on_premise = [site.name for site in sites.config.sites if not site.cloud]
    return Coverage(
        files=census.files.num_rows,
        open_files=census.files["open"].to_pylist().count(True),
        erasure_coded_files=census.files["replication"].to_pylist().count(0),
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
        unknown_racks=sorted(
            {one.rack or "" for one, name in zip(census.replicas, names, strict=True) if name == ""}
        ),
    )
