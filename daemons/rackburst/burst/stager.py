"""Add a cloud replica to each file of a dataset's tail, and see it arrive."""

import posixpath
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from rackburst.burst import journal
from rackburst.burst.act import batches, carry_out
from rackburst.burst.journal import Journal
from rackburst.burst.lease import Lease, LeaseLost
from rackburst.burst.observe import Observer
from rackburst.burst.pace import Pace
from rackburst.burst.plan import Plan, entry_for, plan_share
from rackburst.burst.records import Entry, recorded_name
from rackburst.burst.release import release
from rackburst.burst.steps import Phase, Step, stage_step
from rackburst.checks.finding import Finding, refuse_on_errors
from rackburst.checks.hdfs import check_cloud_is_up, check_hdfs
from rackburst.checks.hdfs_files import Unfit, check_files, why_unfit
from rackburst.checks.hdfs_survey import survey_hdfs
from rackburst.config.schema import Config
from rackburst.errors import RackburstError
from rackburst.hadoop.cluster import Cluster, Hdfs
from rackburst.hadoop.webhdfs import Policy, inode_path
from rackburst.placement.census import take_census
from rackburst.placement.copies import CopyCounter, blocks_by_file
from rackburst.placement.listing import InputFile, list_input
from rackburst.placement.sites import Fleet
from rackburst.units import format_seconds

# HDFS gives up on a copy after five minutes, and then tries it again.
PATIENCE_SECONDS = 900.0
# A write returns before all its replicas are reported, or made: HDFS needs a round or two.
_SETTLING_SECONDS = 12
_MAY_SETTLE = (Unfit.UNDER_REPLICATED, Unfit.ONE_RACK)
_GO_ON = "Then repeat the command, or undo it with `rackburst release`."


@dataclass
class Progress:
    """Of all the files in the lease."""

    blocks: int = 0
    bytes: int = 0
    cloud_blocks: int = 0
    cloud_bytes: int = 0
    done: bool = True


class Stager:
    def __init__(self, cluster: Cluster, config: Config) -> None:
        self._cluster, self._config = cluster, config
        self._observer = Observer(cluster, config)
        self._journal = Journal(cluster.hdfs().files)
        self.lease = Lease(self._journal, self._observer.fleet)
        self.warnings: list[Finding] = []
        if self.lease.open and self.lease.open.releasing:
            raise RackburstError(
                "The last lease is still being released.", "Finish that with `rackburst release`."
            )

    def fleet(self) -> Fleet:
        return self._observer.fleet()

    def scratch_folder(self) -> str:
        """Open a lease that owns a folder: `release` deletes it with all that it holds."""
        if self.lease.open:
            raise RackburstError(
                "A lease is open, and this command needs one of its own.",
                "Run `rackburst release` once the staged data is no longer needed.",
            )
        hdfs = self._cluster.hdfs()
        self._check_cluster(hdfs)
        self.lease.commit("stage", scratch=True)
        hdfs.files.make_folder(folder := journal.scratch_folder(self.lease.id))
        return folder

    def stage(
        self, dataset: str, share: float, on_told: Callable[[int, int], None] = lambda n, of: None
    ) -> Plan:
        """Return once HDFS has been told. Nothing changes unless every check passes."""
        hdfs, path = self._cluster.locate(dataset)
        if {".snapshot", ".reserved"} & set(path.split("/")):
            raise RackburstError(
                f"{path!r} is a snapshot or a reserved path.", "Name the dataset's own folder."
            )
        dataset_id = hdfs.files.require(path).file_id
        earlier = self.lease.entries
        plan, new = self._plan(hdfs, path, share)
        name_service = recorded_name(self._cluster, hdfs.name)
        entries = [entry_for(file, name_service, dataset_id, path) for file in new]
        for batch in batches(entries):
            self._apply([Step(e, Phase.COPYING, Policy.ONE_SSD, e.replication + 1) for e in batch])
            on_told(len(self.lease.entries) - len(earlier), len(entries))
        if earlier:
            if not entries:
                self.lease.commit("stage")
            self._look(earlier, act=True)
        return plan

    def progress(self) -> Progress:
        """Only looks."""
        return self._look(self.lease.entries, act=False)

    def reconcile(self) -> Progress:
        """Look, and put right what owners or a busy cloud have undone."""
        return self._look(self.lease.entries, act=True)

    def wait(
        self,
        on_progress: Callable[[Progress], None] = lambda progress: None,
        patience_seconds: float = PATIENCE_SECONDS,
    ) -> Progress:
        pace = Pace(patience_seconds)
        while True:
            on_progress(progress := self.reconcile())
            if progress.done:
                return progress
            if not pace.rest(progress.cloud_blocks):
                raise RackburstError(
                    f"No block has reached the cloud for {format_seconds(patience_seconds)}; "
                    f"{progress.cloud_blocks:,} of {progress.blocks:,} are there.",
                    f"Check the link, and the cloud DataNodes' disks and logs. {_GO_ON}",
                )

    def _leased_ids(self, hdfs: Hdfs) -> set[int]:
        name = recorded_name(self._cluster, hdfs.name)
        return self.lease.open.file_ids(name) if self.lease.open else set()

    def _check_cluster(self, hdfs: Hdfs) -> Fleet:
        survey = survey_hdfs(hdfs, self._config, self._leased_ids(hdfs))
        findings = [*check_hdfs(survey), *check_cloud_is_up(survey)]
        refuse_on_errors(findings)
        self.warnings = [finding for finding in findings if finding.severity == "warning"]
        return survey.fleet

    def _plan(self, hdfs: Hdfs, path: str, share: float) -> tuple[Plan, list[InputFile]]:
        """The share, and those of its files that are not in the lease yet."""
        deadline = time.monotonic() + _SETTLING_SECONDS
        while True:
            plan, fleet = self._choose(hdfs, path, share)
            if plan.skipped.keys().isdisjoint(_MAY_SETTLE) or time.monotonic() > deadline:
                break
            time.sleep(1)
        refuse_on_errors(findings := plan.findings())
        self.warnings += findings
        leased = self._leased_ids(hdfs)
        if new := [file for file in plan.files if file.status.file_id not in leased]:
            refuse_on_errors(check_files(hdfs.files, fleet, path, new))
        return plan, new

    def _choose(self, hdfs: Hdfs, path: str, share: float) -> tuple[Plan, Fleet]:
        with ThreadPoolExecutor() as pool:
            listing = pool.submit(list_input, hdfs.files, path)
            census = pool.submit(take_census, hdfs, path, storage_types=True)
            fleet = self._check_cluster(hdfs)
        blocks = blocks_by_file(census.result())
        counter, leased = CopyCounter(fleet), self._leased_ids(hdfs)

        def unfit(file: InputFile) -> Unfit | None:
            if file.status.file_id in leased:
                return None
            seen = blocks.get(file.relative_path)
            if not seen or seen.open or seen.length != file.status.length:
                return why_unfit(file.status, None)
            return why_unfit(file.status, counter.of(seen.blocks))

        inputs = [
            file
            for file in listing.result()
            if posixpath.dirname(path.rstrip("/") + file.relative_path) != journal.FOLDER
        ]
        return plan_share(path, inputs, share, unfit), fleet

    def _look(self, entries: Sequence[Entry], act: bool) -> Progress:
        if act:
            self.lease.confirm(within_seconds=0)
        observation = self._observer.observe(entries)
        progress = Progress(done=not observation.refused)
        for entry, error in observation.refused.items():
            if error.status != 404:
                raise _refusal(entry, error)
        for name_service, files in observation.seen.items():
            for batch in batches(files):
                fleet = self._observer.fleet(name_service)
                counter, steps = CopyCounter(fleet), []
                for entry, status, blocks in batch:
                    copies = counter.of(blocks)
                    steps.append(stage_step(entry, status, copies))
                    arrived = [b.length for b, c in zip(blocks, copies, strict=True) if c.cloud]
                    progress.blocks += len(blocks)
                    progress.bytes += sum(block.length for block in blocks)
                    progress.cloud_blocks += len(arrived)
                    progress.cloud_bytes += sum(arrived)
                progress.done &= all(step.phase is Phase.DONE and not step.acts for step in steps)
                if act:
                    if not fleet.working(fleet.cloud):
                        raise RackburstError(
                            "No cloud DataNode answers any more.", f"Start them. {_GO_ON}"
                        )
                    self._apply(steps)
        return progress

    def _apply(self, steps: Sequence[Step]) -> None:
        try:
            refused = carry_out(self._cluster, self.lease, "stage", steps)
        except LeaseLost:
            self._undo_late_changes([step.entry for step in steps if step.acts])
            raise
        # A file left with our policy and no extra replica would lose one to the Mover.
        undo = [
            Step(step.entry, Phase.COPYING, step.entry.own_policy)
            for step in steps
            if step.entry in refused and step.policy and step.replication
        ]
        if refused:
            carry_out(self._cluster, self.lease, "stage", undo)
            raise _refusal(*next(iter(refused.items())))

    def _undo_late_changes(self, entries: Sequence[Entry]) -> None:
        """A call sent just before this process was paused may land after a whole release."""
        successor = Lease(self._journal, self._observer.fleet)
        if successor.open:
            return
        late = [entry for entry in entries if self._is_changed(entry)]
        if late:
            successor.commit("release", late)
            release(self._cluster, self._config)

    def _is_changed(self, entry: Entry) -> bool:
        status = self._cluster.hdfs(entry.name_service).files.status(inode_path(entry.file_id))
        return status is not None and (
            status.storage_policy == Policy.ONE_SSD or status.replication > entry.replication
        )


def _refusal(entry: Entry, error: RackburstError) -> RackburstError:
    return RackburstError(f"Cannot stage {entry.path!r}. {error.cause}", f"{error.fix} {_GO_ON}")
