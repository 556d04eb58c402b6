"""The applications that belong to a burst, and how far their maps have come."""

import time
from collections.abc import Collection, Sequence
from contextlib import suppress

from rackburst.burst.command import MARK
from rackburst.burst.gating import Front, Tail, front_of
from rackburst.hadoop.applications import FINISHED, UNFINISHED, Application
from rackburst.hadoop.cluster import Cluster
from rackburst.hadoop.transport import Unreachable

# Listing a job's tasks may take a fifth of its ApplicationMaster's time, and no more.
_REST_FACTOR = 4
# No job begins and ends within this, so one that is polled more often is seen while it runs.
_SHORTEST_JOB_SECONDS = 5.0
_WAITING = ("NEW", "SCHEDULED")


class Follower:
    def __init__(self, cluster: Cluster, user: str, tags: Collection[str]) -> None:
        self._applications, self._user, self._tags = cluster.applications, user, tags
        self._ours: dict[str, Application] = {}
        self._others: set[str] = set()
        # Those that the command submitted with tags of its own, and so without ours.
        self.untagged: list[str] = []
        self.polled_at = float("-inf")
        self._swept_to_ms = 0

    @property
    def jobs(self) -> list[Application]:
        """Oldest first, as last polled."""
        return sorted(self._ours.values(), key=lambda job: (job.started_ms, job.id))

    def poll(self, admitted: Collection[str] = (), last: bool = False) -> list[Application]:
        """Usually one call. The `last` poll also finds jobs that were refused at once."""
        find, now = self._applications.find, time.monotonic()
        found = {}
        for job in find(user=self._user, states=UNFINISHED):
            if job.id in admitted or job.id in self._ours or self._is_ours(job):
                found[job.id] = job
        if self._tags and (last or now - self.polled_at > _SHORTEST_JOB_SECONDS):
            since = self._swept_to_ms
            ended = find(user=self._user, tags=self._tags, states=FINISHED, finished_since_ms=since)
            found |= {job.id: job for job in ended}
            self._swept_to_ms = max((job.finished_ms for job in ended), default=since)
        settled = {job.id for job in self._ours.values() if job.finished}
        for id in {*admitted, *self._ours} - settled - found.keys():
            # A ResourceManager that restarts without recovery forgets them.
            lost = Application(id=id, user=self._user, state="FAILED")
            found[id] = self._applications.get(id) or lost
        self._ours |= found
        self.polled_at = now
        return self.jobs

    def _is_ours(self, job: Application) -> bool:
        if not job.tags.isdisjoint(self._tags):
            return True
        if (
            self._tags
            and job.is_mapreduce
            and job.state == "RUNNING"
            and job.id not in self._others
        ):
            with suppress(Unreachable):
                if (settings := self._applications.job(job.id).settings()) is not None:
                    if settings.get(MARK) in self._tags:
                        self.untagged.append(job.id)
                        return True
                    self._others.add(job.id)
        return False


class Fronts:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._watches: dict[str, FrontWatch] = {}

    def of(self, running: Sequence[Application], tail: Tail) -> list[Front]:
        self._watches = {
            job.id: self._watches.get(job.id) or FrontWatch(self._cluster, job.id, tail)
            for job in running
        }
        return [self._watches[job.id].front(job, tail) for job in running]


class FrontWatch:
    """One job's waiting tasks. `at_submission` is what had arrived when it was first seen."""

    def __init__(self, cluster: Cluster, application_id: str, at_submission: Tail) -> None:
        self._job = cluster.applications.job(application_id)
        self._at_submission = at_submission
        # Until the ApplicationMaster lists its tasks, each block stands for a waiting map.
        self._splits = at_submission.input_blocks
        self._waiting = list(range(self._splits))
        self._waiting_reducers = self._running = 0
        self._has_offered = False
        self._next_look = 0.0
        self._fastest = float("inf")

    def front(self, job: Application, now: Tail) -> Front:
        # A slot that is open before the ApplicationMaster has its place might be given to it.
        if job.state != "RUNNING":
            return Front(0, ())
        if (began := time.monotonic()) >= self._next_look:
            with suppress(Unreachable):
                self._look(began)
        front = front_of(self._waiting, self._splits, self._at_submission, now)
        self._has_offered |= front.offers(1) > 0
        if self._has_offered and not self._waiting:
            front = front._replace(reducers=self._waiting_reducers)
        # A task is listed as waiting for a second or more after YARN has given it a container.
        return front.less(max(0, job.containers - 1 - self._running))

    def _look(self, began: float) -> None:
        tasks = self._job.tasks() or ()
        if maps := [task for task in tasks if task.type == "MAP"]:
            numbers = (int(task.id.rpartition("_")[2]) for task in maps if task.state in _WAITING)
            self._splits, self._waiting = len(maps), sorted(numbers)
            self._waiting_reducers = sum(
                task.type == "REDUCE" and task.state in _WAITING for task in tasks
            )
            self._running = sum(task.state == "RUNNING" for task in tasks)
            # The first answer is slow whatever the job's size, so it sets no rest.
            took, first = time.monotonic() - began, self._fastest == float("inf")
            self._fastest = min(self._fastest, took)
            self._next_look = 0 if first else began + _REST_FACTOR * self._fastest
