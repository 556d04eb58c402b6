"""Take the lease over, and put every file back as it was."""

import posixpath
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from rackburst.burst import journal
from rackburst.burst.act import batches, carry_out
from rackburst.burst.journal import Journal
from rackburst.burst.lease import CONFIRM_SECONDS, Lease, LeaseLost
from rackburst.burst.observe import Observer
from rackburst.burst.pace import Pace
from rackburst.burst.records import Entry
from rackburst.burst.steps import Phase, Step, last_step, release_step, safe_beside_cloud_copy
from rackburst.checks.finding import Finding, refuse_on_errors, some_of
from rackburst.config.schema import Config
from rackburst.errors import RackburstError
from rackburst.hadoop.cluster import Cluster
from rackburst.hadoop.transport import RemoteError
from rackburst.hadoop.webhdfs import FileStatus, ancestors
from rackburst.placement.copies import CopyCounter

PATIENCE_SECONDS = 120.0
_TAKEOVER_ATTEMPTS = 20
# Time for the holder before us to notice, and for its last calls to land.
_GRACE_SECONDS = 3 * CONFIRM_SECONDS

_STOP_CLOUD = "It goes when the cloud nodes are stopped."
_EXPLANATIONS = {
    Phase.COPYING: (
        "HDFS has not yet rebuilt the on-premise replicas of {}.",
        "Keep the cloud nodes up, and check that the on-premise DataNodes have room.",
    ),
    Phase.HOLDER_SILENT: (
        "The on-premise holders of {} do not answer, so the extra replica may be the only one.",
        "Keep the cloud nodes up. Restart those DataNodes, or wait until HDFS declares them dead.",
    ),
    Phase.UNKNOWN_SITE: (
        "A DataNode of no known site holds {}, and HDFS might keep its replica over ours.",
        "List its rack under a site in rackburst.toml, or decommission it.",
    ),
    Phase.DELETING: ("HDFS has not yet deleted the cloud copy of {}.", _STOP_CLOUD),
    Phase.UNREPORTED: (
        "Since its failover the NameNode awaits block reports, and keeps the cloud copy of {}.",
        "Run `hdfs dfsadmin -triggerBlockReport HOST:IPC_PORT` for each DataNode, "
        "or stop the cloud nodes.",
    ),
    Phase.TOO_FEW_NODES: (
        "Too few on-premise DataNodes are up to hold all replicas of {}, so a cloud copy stays.",
        "Bring the missing DataNodes back before stopping the cloud nodes.",
    ),
    Phase.ONE_RACK: (
        "HDFS keeps the cloud copy of {}, whose on-premise replicas are all in one rack.",
        _STOP_CLOUD,
    ),
    Phase.PINNED: (
        "HDFS keeps the cloud copy of {}, as it does when a snapshot was taken while staged.",
        "Delete that snapshot; it also pins the extra replica once the cloud nodes are gone.",
    ),
}
_NOT_RESTORED = {Phase.COPYING, Phase.HOLDER_SILENT, Phase.UNKNOWN_SITE}
_WILL_NOT_PASS = {Phase.TOO_FEW_NODES, Phase.ONE_RACK, Phase.PINNED, Phase.UNKNOWN_SITE}


@dataclass(frozen=True)
class Released:
    lease: str | None = None  # None if no lease was open.
    files: int = 0
    deleted_files: int = 0
    # Files whose settings are restored, though HDFS still has a cloud copy; `notes` say why.
    files_in_cloud: int = 0
    notes: list[Finding] = field(default_factory=list)


@dataclass
class _Pass:
    files: list[tuple[Step, FileStatus]]
    deleted: list[Entry]
    refused: dict[Entry, RemoteError]
    in_flight: int = 0
    replicas: int = 0

    @property
    def phases(self) -> Counter[Phase]:
        return Counter(step.phase for step, _ in self.files if step.entry not in self.refused)


def release(
    cluster: Cluster,
    config: Config,
    on_progress: Callable[[int, int], None] = lambda restored, files: None,
    patience_seconds: float = PATIENCE_SECONDS,
) -> Released:
    """The lease closes only when every file has its own settings again."""
    observer = Observer(cluster, config)
    if not (lease := _take_over(cluster, observer)):
        return Released()
    began = time.monotonic()
    time.sleep(_GRACE_SECONDS)
    if lease.open and lease.open.scratch:
        cluster.hdfs().files.delete(journal.scratch_folder(lease.id), recursive=True)
    final = _WILL_NOT_PASS | {Phase.DONE}
    if cluster.settings.get_seconds("dfs.blockreport.intervalMsec", 21600, "ms") > patience_seconds:
        final.add(Phase.UNREPORTED)
    pace, quiet_passes = Pace(patience_seconds), 0
    while True:
        last = _one_pass(cluster, observer, lease, began)
        phases = last.phases
        on_progress(phases[Phase.DONE] + len(last.deleted), len(lease.entries))
        acted = any(step.acts and step.entry not in last.refused for step, _ in last.files)
        quiet = not acted and not last.in_flight and phases.keys() <= final
        quiet_passes = quiet_passes + 1 if quiet else 0
        state = (frozenset(phases.items()), last.in_flight, last.replicas)
        if quiet_passes == 2 or not pace.rest(state):
            return _finish(cluster, lease, last)


def _take_over(cluster: Cluster, observer: Observer) -> Lease | None:
    for _ in range(_TAKEOVER_ATTEMPTS):
        lease = Lease(Journal(cluster.hdfs().files), observer.fleet)
        if not lease.open:
            return None
        with suppress(LeaseLost):
            lease.commit("release")
            return lease
    raise LeaseLost


def _one_pass(cluster: Cluster, observer: Observer, lease: Lease, began: float) -> _Pass:
    # Counted first: a copy that lands between the two looks then shows in one of them.
    in_flight = 0
    for name_service in {entry.name_service for entry in lease.entries}:
        fleet = observer.fleet(name_service)
        scheduled = sum(node.blocks_scheduled for node in fleet.working(fleet.cloud))
        in_flight += min(scheduled, cluster.hdfs(name_service).namenode.pending_copies())
    observation = observer.observe(lease.entries)
    result = _Pass([], observation.deleted, observation.refused, in_flight)
    for name_service, files in observation.seen.items():
        for batch in batches(files):
            # A holder counts only if heard from since we began; HDFS gives whole seconds.
            heard_within = time.monotonic() - began - 1
            fleet = observer.fleet(name_service)
            counter = CopyCounter(fleet, heard_within)
            racks = [node.rack for node in fleet.working(fleet.on_premise)]
            steps = [
                release_step(e, status, counter.of(blocks), racks) for e, status, blocks in batch
            ]
            result.refused |= carry_out(cluster, lease, "release", steps)
            result.files += zip(steps, (seen.status for seen in batch), strict=True)
            result.replicas += sum(len(block.replicas) for seen in batch for block in seen.blocks)
    return result


def _finish(cluster: Cluster, lease: Lease, last: _Pass) -> Released:
    steps, left = [], defaultdict(list)
    for step, status in last.files:
        if step.entry in last.refused:
            continue
        phase = Phase.DELETING if step.phase is Phase.DONE and last.in_flight else step.phase
        harmless = phase not in _NOT_RESTORED and safe_beside_cloud_copy(step.entry)
        restored = not step.acts and (phase is Phase.DONE or harmless)
        if restored:
            steps.append(last_step(step.entry, status))
        if phase is not Phase.DONE:
            left[phase, restored].append(step.entry.path)
    for batch in batches(steps):
        last.refused |= carry_out(cluster, lease, "release", batch)
    findings = [
        Finding(
            phase.name.lower(),
            "warning" if restored else "error",
            _EXPLANATIONS[phase][0].format(some_of(paths)),
            _EXPLANATIONS[phase][1],
        )
        for (phase, restored), paths in left.items()
    ]
    for error in list(last.refused.values())[:1]:
        cause = f"Cannot restore {some_of(entry.path for entry in last.refused)}. {error.cause}"
        findings.append(Finding("refused", "error", cause, error.fix))
    try:
        refuse_on_errors(findings)
    except RackburstError as error:
        again = "The lease stays open: run `rackburst release` again afterwards."
        raise RackburstError(error.cause, f"{error.fix}\n{again}") from None
    findings += _snapshot_notes(cluster, last.deleted)
    lease.close()
    in_cloud = sum(map(len, left.values()))
    return Released(lease.id, len(last.files), len(last.deleted), in_cloud, findings)


def _snapshot_notes(cluster: Cluster, deleted: Iterable[Entry]) -> Iterator[Finding]:
    folders = {(entry.name_service, path) for entry in deleted for path in ancestors(entry.path)}
    for name_service, folder in sorted(folders):
        with suppress(RemoteError):
            if any(cluster.hdfs(name_service).files.list(posixpath.join(folder, ".snapshot"))):
                yield Finding(
                    "deleted-in-snapshot",
                    "warning",
                    f"Staged files under {some_of([folder])} were deleted. A snapshot taken while "
                    "they were staged would keep their SSD policy and their cloud copy.",
                    "Delete any such snapshot before the next burst.",
                )
