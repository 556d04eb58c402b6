"""The lease journal: immutable numbered records in one HDFS folder.

A record is committed by renaming a draft to the next number, which fails if that exists.
Closing a lease deletes all records but the closing one, so the highest number never falls.
"""

import re
import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import msgspec

from rackburst.burst.records import OpenLease, Record, damaged, decode_record
from rackburst.errors import RackburstError
from rackburst.hadoop.transport import NotFound, RemoteError
from rackburst.hadoop.webhdfs import PARALLEL_CALLS, WebHdfs
from rackburst.placement.sites import Fleet

FOLDER = "/rackburst"
CREATE_FIX = (
    f"As the HDFS superuser, run `hdfs dfs -mkdir -p {FOLDER}`, `hdfs dfs -chown USER:GROUP "
    f"{FOLDER}` and `hdfs dfs -chmod 770 {FOLDER}`, naming those who may stage and release."
)
_REPLICATION = 3
_RECORD = re.compile(r"(\d{10})\.json", re.ASCII)
_DRAFT = re.compile(r"(\d{10})\.[0-9a-f]+\.draft", re.ASCII)


def _path(number: int) -> str:
    return f"{FOLDER}/{number:010}.json"


def scratch_folder(lease: str) -> str:
    """Derived, not recorded, so that no record can make `release` delete anything else."""
    return f"{FOLDER}/scratch-{lease}"


class Journal:
    def __init__(self, files: WebHdfs) -> None:
        self._files = files

    def head(self) -> int:
        """The highest number; 0 if there is no record."""
        return max(self._numbered(_RECORD).values(), default=0)

    def read(self) -> tuple[int, OpenLease | None]:
        head = self.head()
        while True:
            try:
                return head, self._lease_at(head)
            except NotFound as error:
                # Unless the lease was closed meanwhile, a record has been lost.
                if head == (head := self.head()):
                    raise damaged(f"The lease journal lacks a record. {error.cause}") from None

    def commit(self, number: int, record: Record, fleet: Callable[[], Fleet]) -> bool:
        """False if another holder has taken that number, or gone past it."""
        data = msgspec.json.encode(record)
        draft = f"{FOLDER}/{number:010}.{secrets.token_hex(8)}.draft"
        if number == 1:
            self._create_folder()
        self._write_on_premise(draft, data, fleet())
        if not self._files.rename(draft, _path(number)):
            self._files.delete(draft)
            # A rename that is repeated after a failover fails though it has happened.
            try:
                if self._files.read(_path(number)) != data:
                    return False
            except NotFound:
                return False
        # The number may have been free only because a later close had cleared it away.
        return self.head() == number

    def clear_before(self, number: int) -> None:
        for name, found in (self._numbered(_RECORD) | self._numbered(_DRAFT)).items():
            if found <= number and f"{FOLDER}/{name}" != _path(number):
                with suppress(RemoteError):
                    self._files.delete(f"{FOLDER}/{name}")

    def _numbered(self, pattern: re.Pattern[str]) -> dict[str, int]:
        try:
            matches = [pattern.fullmatch(entry.name) for entry in self._files.list(FOLDER)]
        except NotFound as error:
            if error.exception:
                return {}
            raise
        except RemoteError as error:
            raise _without_rights(error) from None
        return {match[0]: int(match[1]) for match in matches if match}

    def _record(self, number: int) -> Record:
        return decode_record(self._files.read(_path(number)), f"The lease record {_path(number)}")

    def _lease_at(self, head: int) -> OpenLease | None:
        if not head or (last := self._record(head)).event == "close":
            return None
        lease = OpenLease(last)
        with ThreadPoolExecutor(PARALLEL_CALLS) as pool:
            lease.add([*pool.map(self._record, range(last.first, head)), last])
        return lease

    def _create_folder(self) -> None:
        try:
            if not self._files.status(FOLDER):
                self._files.make_folder(FOLDER, "770")
        except RemoteError as error:
            raise _without_rights(error) from None

    def _write_on_premise(self, path: str, data: bytes, fleet: Fleet) -> None:
        trusted = fleet.working(fleet.on_premise)
        if not trusted:
            raise RackburstError(
                "No live DataNode is in an on-premise rack, and only those may carry the journal.",
                "Check that rackburst.toml lists the racks in `hdfs dfsadmin -printTopology`.",
            )
        avoid = [node.address for node in set(fleet.nodes) - set(trusted)]
        through = {node.web_address for node in trusted}
        try:
            self._files.write(path, data, avoid, through, min(_REPLICATION, len(trusted)))
        except RemoteError as error:
            raise _without_rights(error) from None


def _without_rights(error: RemoteError) -> RackburstError:
    if error.exception != "AccessControlException":
        return error
    return RackburstError(f"This user may not use the lease journal. {error.cause}", CREATE_FIX)
