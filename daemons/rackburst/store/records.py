"""Records on disk: one immutable Parquet file each, so that writers never need a lock."""

import hashlib
import os
import time
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from rackburst.errors import RackburstError

VERSION = 1
_VERSION_KEY = b"rackburst.version"
Record = TypeVar("Record", bound=msgspec.Struct)


def data_folder() -> Path:
    home = os.environ.get("XDG_DATA_HOME", "")
    return (Path(home) if os.path.isabs(home) else Path.home() / ".local/share") / "rackburst"


class Shelf(Generic[Record]):
    """Records of one type, filed by key in the order of saving. `keep` bounds each key's files."""

    def __init__(self, name: str, record_type: type[Record], keep: int) -> None:
        self._name = name
        self._type = record_type
        self._keep = keep

    def save(self, key: str, record: Record) -> Path:
        import pyarrow as pa
        import pyarrow.parquet as pq

        table = pa.Table.from_pylist([msgspec.to_builtins(record)])
        metadata = {_VERSION_KEY: b"%d" % VERSION, b"rackburst.key": _encode(key)}
        path = self._folder(key) / f"{time.time_ns():020}-{os.urandom(4).hex()}.parquet"
        # Tools that read a folder of Parquet files pass over names that begin with a dot.
        draft = path.with_name(f".{path.stem}.draft")
        try:
            data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("xb") as file:
                try:
                    stamped = table.replace_schema_metadata(metadata)
                    pq.write_table(stamped, file, write_page_checksum=True)
                    file.flush()
                    os.fsync(file.fileno())
                    draft.rename(path)
                finally:
                    draft.unlink(missing_ok=True)
            for old in self._files(key)[: -self._keep]:
                old.unlink(missing_ok=True)
        except OSError as error:
            raise RackburstError(
                f"Cannot store a record in {path.parent}: {error.strerror or error}.",
                "Free some space there, or set XDG_DATA_HOME to a folder that you can write to.",
            ) from error
        return path

    def latest(self, key: str) -> Record | None:
        for path in reversed(self._files(key)):
            if (record := self._read(path)) is not None:
                return record
        return None

    def all(self, key: str) -> list[Record]:
        return [record for path in self._files(key) if (record := self._read(path)) is not None]

    def _folder(self, key: str) -> Path:
        return data_folder() / self._name / hashlib.sha256(_encode(key)).hexdigest()[:16]

    def _files(self, key: str) -> list[Path]:
        return sorted(self._folder(key).glob("*.parquet"))

    def _read(self, path: Path) -> Record | None:
        """None when another process has just pruned the file."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        try:
            content = pa.BufferReader(path.read_bytes())
            file = pq.ParquetFile(content, page_checksum_verification=True)
            version = int((file.schema_arrow.metadata or {})[_VERSION_KEY])
            if version > VERSION:
                raise RackburstError(
                    f"{path} has format {version}, and this rackburst reads up to {VERSION}.",
                    "Upgrade rackburst, or set XDG_DATA_HOME to another folder.",
                )
            (row,) = file.read(use_threads=False).to_pylist()
            return msgspec.convert(row, self._type)
        except FileNotFoundError:
            return None
        except (OSError, KeyError, ValueError, pa.ArrowException, msgspec.MsgspecError) as error:
            raise RackburstError(
                f"The stored record {path} cannot be read: {' '.join(str(error).split())}",
                "Check its rights, or delete it; no other record depends on it.",
            ) from error


def _encode(key: str) -> bytes:
    return key.encode("utf-8", "backslashreplace")
