"""Choose the files that make up the cloud's share. No I/O."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rackburst.burst.records import Entry
from rackburst.checks.finding import Finding, some_of
from rackburst.checks.hdfs_files import Unfit
from rackburst.hadoop.webhdfs import Policy
from rackburst.placement.listing import InputFile


@dataclass(frozen=True)
class Plan:
    path: str
    dataset_bytes: int
    # In the order of staging: the listing's last file comes first.
    files: list[InputFile]
    skipped: dict[Unfit, list[str]]

    @property
    def bytes(self) -> int:
        return sum(file.status.length for file in self.files)

    def findings(self) -> list[Finding]:
        """Files passed over are an error only if none is left to stage."""
        if not self.files and not self.skipped:
            fix = (
                "Name the job's input. As in MapReduce, names that begin with _ or . do not count."
            )
            return [Finding("no-data", "error", f"{self.path!r} holds no data to stage.", fix)]
        return [
            Finding(
                "unfit",
                "warning" if self.files else "error",
                f"Cannot stage {some_of(paths)}: {why.state}.",
                why.fix,
            )
            for why, paths in self.skipped.items()
        ]


def plan_share(
    path: str,
    listing: Sequence[InputFile],
    share: float,
    unfit: Callable[[InputFile], Unfit | None],
) -> Plan:
    """The fewest whole files, from the end, that hold at least that share of the bytes."""
    total = sum(file.status.length for file in listing)
    # Without the margin, rounding would make 0.3 of ten equal files into four.
    missing = share * total * (1 - 1e-12) if share < 1 else total
    chosen, skipped = [], defaultdict(list)
    for file in reversed(listing):
        if missing <= 0:
            break
        if not file.status.length:
            continue
        if reason := unfit(file):
            skipped[reason].append(path.rstrip("/") + file.relative_path)
        else:
            chosen.append(file)
            missing -= file.status.length
    return Plan(path, total, chosen, dict(skipped))


def entry_for(file: InputFile, name_service: str, dataset_id: int, path: str) -> Entry:
    in_force = Policy(file.status.storage_policy)
    return Entry(
        name_service=name_service,
        dataset_id=dataset_id,
        file_id=file.status.file_id,
        path=path.rstrip("/") + file.relative_path,
        replication=file.status.replication,
        # HDFS shows only the policy in force; one that the folder has too is taken as inherited.
        own_policy=Policy.UNSET if in_force == file.folder_policy else in_force,
        policy_in_force=in_force,
    )
