"""What a lab consists of, and where it keeps its files."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import force_setattr

from rackburst.errors import RackburstError
from rackburst.units import version_numbers

DEFAULT_HADOOP = "3.5.0"
# Jobs under Kerberos need Hadoop's native code, of which Maven has no newer build.
NEWEST_WITH_NATIVE_CODE = "3.4.3"
BLOCK_BYTES = 4 * 2**20
MOST_WORKERS = 24
ON_PREMISE_RACKS = {"/on/a": "10.0.1.0/24", "/on/b": "10.0.2.0/24"}
CLOUD_RACKS = {"/off/a": "10.8.0.0/16"}


class Host(Struct, frozen=True):
    name: str
    address: str
    role: Literal["master", "client", "worker", "cloud"]


class LabSpec(Struct, frozen=True, kw_only=True):
    # Empty for the newest that can do what is asked.
    hadoop: str = ""
    workers: int = 3
    cloud_workers: int = 3
    node_slots: int = 2
    link: str = "24Mbit"
    yarn: bool = True
    ha: bool = False
    tls: bool = False
    kerberos: bool = False
    # One rack, and none of the settings or files that rackburst needs.
    stock: bool = False
    # The guard is installed, and the cloud site admits only granted applications.
    guard: bool = False
    scheduler: Literal["capacity", "fair"] = "capacity"
    # HDFS and YARN take only the hosts in their include lists: all of the lab's.
    include_lists: bool = False
    # The published layout: one on-premise rack, and cloud volumes that are not fenced.
    two_rack: bool = False
    # rackburst starts and stops the cloud nodes itself, through the `lab` provider.
    provider: bool = False
    # Keys for [policy] in the lab's rackburst.toml.
    policy: dict[str, str | int | float | list[str]] = {}
    # Hadoop settings that override the lab's own.
    settings: dict[str, str] = {}

    def __post_init__(self) -> None:
        native = self.kerberos and self.yarn
        if not self.hadoop:
            force_setattr(self, "hadoop", NEWEST_WITH_NATIVE_CODE if native else DEFAULT_HADOOP)
        if (
            native
            and version_numbers(self.hadoop)[:2] > version_numbers(NEWEST_WITH_NATIVE_CODE)[:2]
        ):
            raise RackburstError(
                f"Maven has no native code for Hadoop {self.hadoop}, which Kerberos jobs need.",
                f"Use Hadoop {NEWEST_WITH_NATIVE_CODE}, or start the lab without YARN.",
            )
        if not (1 <= self.workers <= MOST_WORKERS and 0 <= self.cloud_workers <= MOST_WORKERS):
            raise RackburstError(
                f"A lab cannot have {self.workers} workers and {self.cloud_workers} cloud workers.",
                f"Give 1 to {MOST_WORKERS} workers, and 0 to {MOST_WORKERS} in the cloud.",
            )
        if self.node_slots < 1:
            raise RackburstError("A node needs a task slot.", "Give it 1 or more.")
        if self.guard and (self.stock or not self.yarn):
            raise RackburstError(
                "A lab that is stock, or has no YARN, cannot have the guard.", "Leave one out."
            )

    @property
    def hosts(self) -> list[Host]:
        return [
            Host("master", "10.0.1.1", "master"),
            *([Host("master2", "10.0.2.1", "master")] if self.ha else []),
            Host("client", "10.0.1.5", "client"),
            *(
                Host(f"worker{n}", f"10.0.{2 - n % 2}.{10 + n}", "worker")
                for n in range(1, self.workers + 1)
            ),
            *(
                Host(f"cloud{n}", f"10.8.0.{10 + n}", "cloud")
                for n in range(1, self.cloud_workers + 1)
            ),
        ]

    def names(self, role: str) -> list[str]:
        return [host.name for host in self.hosts if host.role == role]


def require_plain(path: Path) -> Path:
    """Hadoop pastes such paths into URIs, lists and shell scripts without quoting them."""
    if not re.fullmatch(r"[\w./+-]+", str(path), re.ASCII):
        raise RackburstError(
            f"Hadoop cannot run from {str(path)!r}, because of the characters in that path.",
            "Point TMPDIR, XDG_STATE_HOME or XDG_CACHE_HOME, whichever leads there, at a folder "
            "whose path has only letters, digits and . _ + -",
        )
    return path


@dataclass(frozen=True)
class LabFolder:
    root: Path

    @property
    def spec(self) -> Path:
        return self.root / "lab.json"

    @property
    def socket(self) -> Path:
        return self.root / "control"

    @property
    def conf(self) -> Path:
        return self.root / "conf"

    @property
    def config(self) -> Path:
        return self.root / "rackburst.toml"

    @property
    def bin(self) -> Path:
        return self.root / "bin"

    @property
    def lib(self) -> Path:
        """Holds jars for the ResourceManagers' class path, and native code for every JVM."""
        return self.root / "lib"

    @property
    def secrets(self) -> Path:
        return self.root / "secrets"

    @property
    def jvm_options(self) -> Path:
        return self.root / "jvm.options"

    def disk(self, host: str) -> Path:
        return self.root / "disks" / host

    def log(self, name: str) -> Path:
        return self.root / "logs" / f"{name}.log"
