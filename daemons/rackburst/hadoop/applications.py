"""The ResourceManager's applications. Times are epoch milliseconds, and 0 until they are known."""

import re
from collections.abc import Callable, Collection

from msgspec import Struct, field

from rackburst.errors import RackburstError
from rackburst.hadoop.jobs import Job
from rackburst.hadoop.transport import NotFound, Service, member, members

UNFINISHED = ("NEW", "NEW_SAVING", "SUBMITTED", "ACCEPTED", "RUNNING")
FINISHED = ("FINISHED", "FAILED", "KILLED")
MAPREDUCE = "MAPREDUCE"

_APPS = "/ws/v1/cluster/apps"
_ID = re.compile(r"application_\d+_\d+", re.ASCII)
# A waiting application lists a request for every host that holds some of its input.
_LEAN = {"deSelects": "resourceRequests"}


class Application(Struct, frozen=True, kw_only=True):
    id: str
    user: str
    state: str
    name: str = ""
    queue: str = ""
    type: str = field(default="", name="applicationType")
    final_status: str = field(default="UNDEFINED", name="finalStatus")
    percent_done: float = field(default=0.0, name="progress")
    started_ms: int = field(default=0, name="startedTime")
    finished_ms: int = field(default=0, name="finishedTime")
    allocated_mb: int = field(default=-1, name="allocatedMB")  # -1 once it has finished.
    containers: int = field(default=-1, name="runningContainers")
    tag_list: str | None = field(default=None, name="applicationTags")
    master_address: str | None = field(default=None, name="amHostHttpAddress")
    diagnostics: str | None = None

    @property
    def tags(self) -> frozenset[str]:
        return frozenset(filter(None, (self.tag_list or "").split(",")))

    @property
    def finished(self) -> bool:
        return self.state in FINISHED

    @property
    def succeeded(self) -> bool:
        return self.final_status == "SUCCEEDED"

    @property
    def is_mapreduce(self) -> bool:
        return self.type == MAPREDUCE

    @property
    def job_id(self) -> str:
        return self.id.replace("application", "job", 1)


class Applications:
    def __init__(self, manager: Service, proxy: Service, history: Callable[[], Service]) -> None:
        self._manager = manager
        self._proxy = proxy
        self._history = history

    def find(
        self,
        *,
        tags: Collection[str] = (),
        user: str | None = None,
        states: Collection[str] = (),
        types: Collection[str] = (),
        started_since_ms: int | None = None,
        finished_since_ms: int | None = None,
    ) -> list[Application]:
        """Oldest first. Any one of `tags` will do, in either case.

        The ResourceManager does the filtering, so give `states` or a time when polling.
        """
        filters = {
            "applicationTags": ",".join(tags),
            "user": user,
            "states": ",".join(states),
            "applicationTypes": ",".join(types),
            "startedTimeBegin": started_since_ms,
            "finishedTimeBegin": finished_since_ms,
        }
        query = {name: value for name, value in filters.items() if value}
        reply = self._manager.get_json(_APPS, {**query, **_LEAN})
        if not isinstance(reply, dict) or "apps" not in reply:
            raise self._manager.strange_reply("no list of applications")
        found = self._manager.convert(members(reply, "apps", "app"), list[Application])
        return sorted(found, key=lambda application: (application.started_ms, application.id))

    def get(self, application_id: str) -> Application | None:
        """None if the ResourceManager does not know it, or no longer."""
        try:
            reply = self._manager.get_json(f"{_APPS}/{_checked(application_id)}", _LEAN)
        except NotFound:
            return None
        return self._manager.convert(member(reply, "app"), Application)

    def job(self, application_id: str) -> Job:
        """A MapReduce application's job. Keep it: it remembers the attempts that it has read."""
        return Job(_checked(application_id), self._proxy, self._history)


def _checked(application_id: str) -> str:
    if not _ID.fullmatch(application_id):
        raise RackburstError(
            f"{application_id[:80]!r} is not an application id.",
            "Give one like application_1700000000000_0001.",
        )
    return application_id
