"""Carry a burst out: observe, let the controller decide, journal, act."""

import time
from contextlib import suppress
from typing import NamedTuple, Self

from msgspec.structs import replace

from rackburst.advice.capacity import containers
from rackburst.burst.cloud_watch import CloudWatch, Sighting
from rackburst.burst.controller import Seen, Step, step
from rackburst.burst.copying import Copying, copies_data
from rackburst.burst.following import Follower, Fronts
from rackburst.burst.gating import Tail
from rackburst.burst.grant import Grant, publish_grant
from rackburst.burst.lease import Lease, LeaseLost, read_lease
from rackburst.burst.manner import Manner
from rackburst.burst.preflight import preflight
from rackburst.burst.reckoning import Reckoning
from rackburst.burst.release import GivingBack, Released, site_of
from rackburst.burst.rental import Rental
from rackburst.burst.replacement import Prospects
from rackburst.burst.request import Forecast, Request
from rackburst.burst.state import ACTIVE, Burst
from rackburst.burst.vigil import Vigil
from rackburst.config.schema import Config
from rackburst.errors import RackburstError, some_of
from rackburst.hadoop.cluster import Cluster
from rackburst.hadoop.transport import RemoteError, Unreachable

PASS_SECONDS = 0.5
# A daemon that has just restarted refuses some calls for a while.
_REFUSAL_SECONDS = 120.0
# What changes on every pass is journalled only this often.
_JOURNAL_SECONDS = 30.0


class Busy(RackburstError):
    """The lease is another's for now."""


class Status(NamedTuple):
    burst: Burst
    may_start: bool
    # What has happened since the last pass that a person should know.
    notes: list[str]

    @property
    def over(self) -> bool:
        """Whether it is time to call `finish`."""
        return self.burst.phase not in ACTIVE


def require_free(lease: Lease) -> None:
    """Files that `stage` has left in the cloud are in no burst's way."""
    if burst := lease.burst:
        holder = f"a burst of the user {some_of([burst.user or burst.owner])}"
    elif lease.open and (lease.open.releasing or lease.open.scratch):
        holder = "a release or a calibration"
    else:
        return
    raise Busy(
        f"Lease {lease.id} is held by {holder}.",
        "Wait for its end. If its process is gone, run `rackburst release`.",
    )


class Conductor:
    """Call `advance` every PASS_SECONDS until the burst or its work is over, and then `finish`.

    Each raises LeaseLost once another process has taken over. For one thread only.
    """

    def __init__(
        self,
        cluster: Cluster,
        config: Config,
        lease: Lease,
        burst: Burst,
        follower: Follower | None = None,
    ) -> None:
        self._cluster, self._config, self.lease, self.burst = cluster, config, lease, burst
        self._site = site_of(config, burst)
        self._watch = CloudWatch(cluster, config, self._site)
        self.follower = follower or Follower(cluster, burst.user, burst.tags)
        # The latest live α, for planning again.
        self.alpha: float | None = None
        self.copying: Copying | None = None
        self._reckoning = Reckoning(self._site, None, None)
        self._fronts = Fronts(cluster)
        self._grant: Grant | None = None
        self._notes: list[str] = []
        self._vigil = Vigil(cluster, config, self._site, self._watch, self._notes)
        self._seen = Seen(now=0.0, guarded=self._site.tenants != "all")
        self._may_start = False
        self._busy_at = self._nodes_at = self._journalled_at = time.monotonic()
        self._refused_since: float | None = None

    @classmethod
    def begin(
        cls, cluster: Cluster, config: Config, request: Request, follower: Follower | None = None
    ) -> Self:
        """If this raises, nothing has changed. Busy means that it may be asked again later."""
        require_free(lease := read_lease(cluster, config))
        burst, copying, warnings = preflight(cluster, config, lease, request)
        conductor = cls(cluster, config, lease, burst, follower)
        conductor._notes += [one.line for one in warnings]
        try:
            conductor._open(burst, copying, request.forecast)
        except LeaseLost:
            raise Busy("Another command has just taken the lease.", "Wait for its end.") from None
        return conductor

    @classmethod
    def resume(
        cls, cluster: Cluster, config: Config, forecast: Forecast | None = None
    ) -> Self | None:
        """Take over the burst that is under way, if one is."""
        lease = read_lease(cluster, config)
        if not (lease.open and (burst := lease.burst)):
            return None
        conductor = cls(cluster, config, lease, burst)
        if lease.open.releasing or burst.phase not in ACTIVE:
            conductor.burst = replace(burst, phase="draining")
            lease.commit("release", burst=conductor.burst)
            return conductor
        lease.commit("stage")
        copying = None
        try:
            if burst.nodes and copies_data(burst.strategy):
                copying = Copying(cluster, config, conductor._site, lease, burst)
        except RackburstError as error:
            burst = replace(burst, phase="draining", reason=error.cause)
        conductor._open(burst, copying, forecast)
        return conductor

    def change(self, request: Request) -> None:
        """Turn holding the job on-premise into a burst."""
        burst, copying, warnings = preflight(self._cluster, self._config, self.lease, request)
        self._notes += [one.line for one in warnings]
        self._open(replace(burst, gated=self.burst.gated), copying, request.forecast)

    def admit(self, application_id: str) -> None:
        """It takes effect with the next pass."""
        if application_id not in self.burst.applications:
            self.burst = replace(
                self.burst, applications=(*self.burst.applications, application_id)
            )

    def shun(self, host: str, why: str, at: float) -> None:
        """Stop using a cloud node that gave a wrong result at that time, and redo its work.

        It takes effect with the next pass, and may be repeated.
        """
        self.burst = self._vigil.distrust(self.burst, host, why, at)

    def advance(self) -> Status:
        """One pass. Hadoop being away for a while is waited out."""
        try:
            self._pass()
            self._refused_since = None
        except LeaseLost:
            self.leave()
            raise
        except RackburstError as error:
            self._endure(error)
        notes = self._notes.copy()
        self._notes.clear()
        return Status(self.burst, self._may_start or self.burst.phase not in ACTIVE, notes)

    def finish(self, manner: Manner | None = None, reason: str = "The work is done.") -> Released:
        """Give everything back. It lasts as long as the cloud's tasks, and may be repeated."""
        if hiring := self._vigil.hiring:
            hiring.stop()
            self.burst = self._vigil.count(self.burst)
        if self.burst.phase in ACTIVE:
            self.burst = replace(self.burst, phase="draining", reason=reason)
        try:
            self.lease.commit("release", burst=self.burst)
            giving_back = GivingBack(self._cluster, self._config, self.lease, manner)
            try:
                return giving_back.the_burst()
            finally:
                self.burst = giving_back.burst or self.burst
        except LeaseLost:
            self.leave()
            raise

    def _open(self, burst: Burst, copying: Copying | None, forecast: Forecast | None) -> None:
        job = forecast.profile.main_job if forecast else None
        settings = self._cluster.settings
        self._seen = replace(self._seen, slot_mb=containers(job, settings, settings).map_mb)
        if burst != self.lease.burst:
            self.lease.commit("stage", burst=burst)
        self.burst, self.copying = burst, copying
        self._reckoning = Reckoning(self._site, copying, forecast)
        if burst.rented and burst.phase in ACTIVE:
            self._vigil.hire(self.lease.id, burst)

    def _pass(self) -> None:
        self.lease.confirm()
        if self.burst.phase not in ACTIVE:
            return
        # Read before the nodes, so that one that joins between the two is not missed.
        vigil = self._vigil
        hiring = bool(vigil.hiring and vigil.hiring.under_way)
        nodes = (sighting := self._watch.look()).nodes
        jobs = self.follower.poll(self.burst.applications)
        for id in self.follower.untagged:
            self.admit(id)
        known = {node.id for node in self.burst.gated}
        running = [job for job in jobs if not job.finished]
        self.burst = vigil.observe(self.burst, sighting, running, self._tail)
        if running or not self._may_start:
            self._busy_at = time.monotonic()
        if hiring or any(node.capacity.memory_mb or node.id in known for node in nodes):
            self._nodes_at = time.monotonic()
        gated = self.burst.strategy.kind == "gated"
        self._seen = replace(
            self._seen,
            now=time.time(),
            nodes=nodes,
            lost=sorted(sighting.lost),
            idle_slots_on_premise=sum(mb // self._seen.slot_mb for mb in sighting.free_mb),
            absent_seconds=time.monotonic() - self._nodes_at,
            hiring=hiring,
            hopeful=vigil.expects_nodes(self.burst),
            wary=vigil.keeps_cloud_closed(running),
            failure=vigil.hiring.failure if vigil.hiring else None,
            arrived=self.copying.arrived if self.copying else 1.0,
            stalled_seconds=self.copying.stalled_seconds if self.copying else 0.0,
            fronts=self._fronts.of(running, self._tail) if gated else [],
            idle_seconds=time.monotonic() - self._busy_at,
        )
        self.burst, pays = self._reckoning.count(self.burst, jobs, self._seen, self.alpha)
        self._seen = replace(self._seen, pays=pays)
        self._act(step(self.burst, self._seen), sighting)

    def _act(self, next: Step, sighting: Sighting) -> None:
        burst, nodes = next.burst, sighting.nodes
        if next.admit:
            burst = self._vigil.decide(burst, sighting, self._prospects)
        if burst.reason != self.burst.reason:
            self._notes.append(burst.reason)
        self.burst = burst
        self._journal()
        for node in nodes:
            if (wanted := next.capacities.get(node.id, node.capacity)) != node.capacity:
                self.lease.confirm()
                self._watch.gate.set(node, wanted)
        if next.admit and self._seen.guarded:
            self._publish_grant()
        self._may_start |= next.may_start
        lost = [node for node in nodes if node.id in burst.lost]
        user = burst.user if self._seen.guarded else None
        self._watch.rescue.advance(lost, user, sighting.failing_since)
        if burst.phase in ACTIVE:
            self._vigil.act(burst)
        # HDFS takes the last burst's DataNodes for live. A copy that it sends to one holds that
        # block up for five minutes, even once a new node has the address.
        if self.copying and next.admit and not (burst.rented and burst.phase == "booting"):
            self._copy(self.copying)

    def _journal(self) -> None:
        last = self.lease.burst
        due = time.monotonic() - self._journalled_at > _JOURNAL_SECONDS
        if last and not due:
            last = replace(last, staged_bytes=self.burst.staged_bytes)
        if self.burst != last:
            self.lease.commit("stage", burst=self.burst)
            self._journalled_at = time.monotonic()

    def _publish_grant(self) -> None:
        burst = self.burst
        done = {job.id for job in self.follower.jobs if job.finished}
        grant = Grant(
            lease=self.lease.id,
            expires=burst.expires,
            user=burst.user,
            racks=tuple(self._site.racks),
            tags=burst.tags,
            applications=tuple(id for id in burst.applications if id not in done),
            reducers=burst.strategy.cloud_reducers,
        )
        if grant != self._grant:
            self.lease.confirm(within_seconds=0)
            publish_grant(self._cluster, grant)
            self._grant = grant

    def _copy(self, copying: Copying) -> None:
        paused = copying.paused
        sent = copying.advance(self.burst.closed_hosts)
        if copying.paused not in (None, paused) and self.burst.phase == "bursting":
            self._notes.append(f"Staging waits: {copying.paused}")
        self._notes += [one.line for one in copying.take_warnings()]
        self.burst = replace(self.burst, staged_bytes=self.burst.staged_bytes + sent)

    @property
    def _tail(self) -> Tail:
        return self.copying.tail if self.copying else Tail(0, 0, 0)

    def _prospects(self, burst: Burst) -> Prospects:
        boot_seconds = hiring.boot_seconds if (hiring := self._vigil.hiring) else 0.0
        return self._reckoning.prospects(burst, self.follower.jobs, time.time(), boot_seconds)

    def _endure(self, error: RackburstError) -> None:
        """The money and the lease run out whether or not Hadoop answers."""
        now = self._nodes_at = self._busy_at = time.monotonic()
        if self._refused_since is None:
            self._refused_since = now
            self._notes.append(error.cause)
        lasting = now - self._refused_since > _REFUSAL_SECONDS
        passing = isinstance(error, Unreachable) or (isinstance(error, RemoteError) and not lasting)
        failure = None if passing else error.line
        decided = step(self.burst, replace(self._seen, now=time.time(), failure=failure)).burst
        if failure or decided.phase not in ACTIVE:
            self.burst = replace(decided, phase="draining", reason=failure or decided.reason)
            self._notes.append(self.burst.reason)

    def leave(self) -> None:
        """Machines that were still starting as another process released the lease are ours."""
        if not (hiring := self._vigil.hiring):
            return
        hiring.stop()
        with suppress(RackburstError):
            now = read_lease(self._cluster, self._config)
            if now.id != self.lease.id or not now.burst or now.burst.phase == "returning":
                Rental(self._config, self._site).give_back(self.lease.id)
