"""Files and folders, through WebHDFS."""

import posixpath
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from enum import IntEnum
from typing import Any, Literal
from urllib.parse import urlsplit

import requests
from msgspec import Struct, field

from rackburst.errors import RackburstError
from rackburst.hadoop.namenode import NameNode
from rackburst.hadoop.transport import NotFound, RemoteError, Service, TryAgain, Unreachable

PARALLEL_CALLS = 8
_DATANODE_ATTEMPTS = 4


class Policy(IntEnum):
    """HDFS's storage policies, by the ids that it gives them."""

    UNSET = 0
    PROVIDED = 1
    COLD = 2
    WARM = 5
    HOT = 7
    ONE_SSD = 10
    ALL_SSD = 12
    ALL_NVDIMM = 14
    LAZY_PERSIST = 15


SSD_POLICIES = (Policy.ONE_SSD, Policy.ALL_SSD)


class FileStatus(Struct, frozen=True, rename="camel", gc=False):
    type: Literal["FILE", "DIRECTORY", "SYMLINK"]
    name: str = field(default="", name="pathSuffix")
    file_id: int = 0
    length: int = 0
    replication: int = 0
    block_size: int = 0
    modification_time: int = 0
    owner: str = ""
    group: str = ""
    permission: str = ""
    # The one in force, whether set on the file or inherited.
    storage_policy: int = 0
    has_acl: bool = field(default=False, name="aclBit")
    encrypted: bool = field(default=False, name="encBit")
    erasure_coded: bool = field(default=False, name="ecBit")

    @property
    def is_folder(self) -> bool:
        return self.type == "DIRECTORY"


class TypeQuota(Struct, frozen=True):
    quota: int = -1
    consumed: int = 0


class Quota(Struct, frozen=True, rename="camel"):
    space_quota: int = -1
    space_consumed: int = 0
    type_quota: dict[str, TypeQuota] = {}


class Contents(Struct, frozen=True, rename="camel"):
    length: int
    file_count: int


class _Snapshottable(Struct, rename="camel"):
    dir_status: FileStatus
    parent_full_path: str | None = None


def inode_path(file_id: int) -> str:
    """A path that follows a file through renames."""
    return f"/.reserved/.inodes/{file_id}"


def ancestors(path: str) -> list[str]:
    """The folders above a path, nearest first."""
    found = []
    while path != "/":
        path = posixpath.dirname(path)
        found.append(path)
    return found


class WebHdfs:
    def __init__(self, service: Service) -> None:
        self._service = service

    def absolute(self, path: str) -> str:
        """Resolve a user's path as `hdfs dfs` does."""
        if not path or ":" in path or any("\ud800" <= c <= "\udfff" for c in path):
            raise RackburstError(
                f"{path!r} is not an HDFS path.", "Give UTF-8 text with no colon, as /data/input."
            )
        if not path.startswith("/"):
            path = f"{self.home()}/{path}"
        return posixpath.normpath("/" + path.lstrip("/"))

    def home(self) -> str:
        return self._service.convert(self._json("GET", "/", "GETHOMEDIRECTORY", "Path"), str)

    def status(self, path: str) -> FileStatus | None:
        try:
            found = self._json("GET", path, "GETFILESTATUS", "FileStatus")
        except NotFound as error:
            if error.exception:
                return None
            raise self._service.strange_reply("404 for WebHDFS itself") from None
        return self._service.convert(found, FileStatus)

    def require(self, path: str) -> FileStatus:
        if status := self.status(path):
            return status
        raise NotFound(
            f"{path!r} does not exist in HDFS.",
            "Check it with `hdfs dfs -ls`. Wildcards are not expanded: name the folder.",
            404,
        )

    def list(self, path: str) -> Iterator[FileStatus]:
        """A folder's entries, in HDFS's order. Raises NotFound if there is no such folder."""
        after: dict[str, str] = {}
        while True:
            listing = self._json("GET", path, "LISTSTATUS_BATCH", "DirectoryListing", **after)
            found = self._dig(listing, "partialListing", "FileStatuses", "FileStatus")
            page = self._service.convert(found, tuple[FileStatus, ...])
            if page and page[-1].name in after.values():
                raise self._service.strange_reply("the same page of a listing twice")
            yield from page
            if not page or not listing.get("remainingEntries"):
                return
            # Hadoop's manual says startAfter, which 3.5 ignores.
            after = {"startafter": page[-1].name}

    def walk(
        self,
        path: str,
        skip: Callable[[str], bool] = lambda name: False,
        denied: Callable[[str], None] | None = None,
    ) -> Iterator[tuple[str, FileStatus]]:
        """Everything below a folder, level by level, with paths relative to it, as `/a/b`.

        With `denied`, a folder that may not be read is passed to that and counts as empty.
        """

        def children(folder: str) -> tuple[FileStatus, ...]:
            try:
                return tuple(self.list(path.rstrip("/") + folder or "/"))
            except NotFound:
                return ()
            except RemoteError as error:
                if not denied or error.exception != "AccessControlException":
                    raise
                denied(folder)
                return ()

        level = [""]
        with ThreadPoolExecutor(PARALLEL_CALLS) as pool:
            while level:
                listings, level = zip(level, pool.map(children, level), strict=True), []
                for folder, entries in listings:
                    for entry in entries:
                        if entry.name and not skip(entry.name):
                            yield f"{folder}/{entry.name}", entry
                            if entry.is_folder:
                                level.append(f"{folder}/{entry.name}")

    def snapshots(self) -> Iterator[tuple[str, FileStatus]]:
        """Those of this user's folders; for the superuser, all."""
        found = self._json(
            "GET", "/", "GETSNAPSHOTTABLEDIRECTORYLIST", "SnapshottableDirectoryList"
        )
        for one in self._service.convert(found or (), tuple[_Snapshottable, ...]):
            folder = posixpath.join(one.parent_full_path or "/", one.dir_status.name, ".snapshot")
            yield from ((f"{folder}/{status.name}", status) for status in self.list(folder))

    def contents(self, path: str) -> Contents:
        """HDFS sums the whole tree for this."""
        found = self._json("GET", path, "GETCONTENTSUMMARY", "ContentSummary")
        return self._service.convert(found, Contents)

    def may(self, path: str, action: str) -> bool:
        """Whether this user has rights such as `rw-` on the path."""
        try:
            self._json("GET", path, "CHECKACCESS", fsaction=action)
        except RemoteError as error:
            if error.exception == "AccessControlException":
                return False
            raise
        return True

    def quota(self, path: str) -> Quota | None:
        """None if it cannot be had at once: HDFS sums the whole tree where no quota is set."""
        try:
            reply = self._service.call(
                "GET",
                f"/webhdfs/v1{path}",
                {"op": "GETQUOTAUSAGE"},
                read=self._service.decode,
                timeout=2,
                retry=False,
            )
        except RemoteError, Unreachable:
            return None
        return self._service.convert(self._dig(reply, "QuotaUsage"), Quota)

    def make_folder(self, path: str, permission: str = "755") -> None:
        self._json("PUT", path, "MKDIRS", "boolean", permission=permission)

    def rename(self, path: str, destination: str) -> bool:
        """False if the destination is an existing file, or the source is missing."""
        return bool(self._json("PUT", path, "RENAME", "boolean", destination=destination))

    def delete(self, path: str, recursive: bool = False) -> None:
        self._json("DELETE", path, "DELETE", "boolean", recursive=str(recursive).lower())

    def set_replication(self, path: str, replication: int) -> None:
        if not self._json("PUT", path, "SETREPLICATION", "boolean", replication=replication):
            raise NotFound(f"{path!r} is not a replicated file.", "Check the path.", 404)

    def set_policy(self, path: str, policy: Policy) -> None:
        if policy is Policy.UNSET:
            self._json("POST", path, "UNSETSTORAGEPOLICY")
        else:
            self._json("PUT", path, "SETSTORAGEPOLICY", storagepolicy=policy.name)

    def read(self, path: str, limit: int | None = None, offset: int = 0) -> bytes:
        """At most `limit` bytes of a file. HDFS refuses an offset at or past its end."""
        length = {} if limit is None else {"length": limit}
        return self._at_datanode("GET", path, {"op": "OPEN", "offset": offset, **length})

    def write(
        self,
        path: str,
        data: bytes,
        avoid: Collection[str] = (),
        through: Collection[str] | None = None,
        replication: int | None = None,
    ) -> None:
        """Create or replace a file.

        The NameNode is asked not to pick the DataNodes in `avoid` (transfer addresses), and
        the data is sent to none but those in `through` (web addresses, as host:port).
        """
        params: dict[str, str | int] = {"op": "CREATE", "overwrite": "true", "permission": "644"}
        if replication:
            params["replication"] = replication
        self._at_datanode("PUT", path, params, data, avoid, through)

    def _at_datanode(
        self,
        method: str,
        path: str,
        params: dict[str, str | int],
        body: bytes | None = None,
        avoid: Collection[str] = (),
        through: Collection[str] | None = None,
    ) -> bytes:
        service, excluded, reason = self._service, [*avoid], ""

        def redirect(reply: requests.Response) -> str | bytes:
            location = reply.headers.get("Location")
            if location and reply.url.startswith("https:") and not location.startswith("https:"):
                raise service.strange_reply("a redirect from HTTPS to plain HTTP")
            return location or reply.content

        for attempt in range(_DATANODE_ATTEMPTS):
            # The last attempt forgives, as the fault may have been the NameNode's failover.
            names = avoid if attempt == _DATANODE_ATTEMPTS - 1 else excluded
            query = params | ({"excludedatanodes": ",".join(names)} if names else {})
            try:
                location = service.call(method, f"/webhdfs/v1{path}", query, read=redirect)
            except RemoteError as error:
                if reason and error.exception == "IOException":
                    continue
                raise
            if isinstance(location, bytes):
                if body is None:
                    return location
                raise service.strange_reply("no DataNode to write to")
            datanode = urlsplit(location)
            try:
                if through is not None and datanode.netloc.lower() not in through:
                    raise TryAgain("is not on-premise")
                headers = {"Content-Type": "application/octet-stream"}
                reply = service.send(method, location, headers, body, timeout=120)
                return service.finish(reply, lambda reply: reply.content)
            except TryAgain as error:
                reason = f"{datanode.netloc}: {error}"
                excluded += self._transfer_addresses(datanode.netloc.lower())
        raise Unreachable(
            f"No DataNode would serve {path!r} ({reason}).",
            "Check that this host can resolve the DataNodes' names and reach their web ports.",
        )

    def _transfer_addresses(self, web_address: str) -> tuple[str, ...]:
        """A redirect names a host, but the NameNode excludes only by IP address."""
        try:
            nodes = NameNode(self._service).info().nodes
        except RemoteError:
            return ()
        return tuple(node.address for node in nodes if node.web_address == web_address)

    def _json(self, method: str, path: str, op: str, *keys: str, **params: str | int) -> Any:
        service = self._service
        reply = service.call(
            method, f"/webhdfs/v1{path}", {"op": op, **params}, read=service.decode
        )
        return self._dig(reply, *keys)

    def _dig(self, reply: Any, *keys: str) -> Any:
        for key in keys:
            if not isinstance(reply, dict) or key not in reply:
                raise self._service.strange_reply(f"a reply that lacks {key}")
            reply = reply[key]
        return reply
