"""The steps that fit a cluster for bursting, and those that undo them."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from rackburst.checks.finding import Finding
from rackburst.checks.script import MAPPING_KEY, SCRIPT_KEY, SCRIPT_MAPPING, uses_script
from rackburst.checks.survey import Daemon, answering
from rackburst.checks.uninstall import LOAD_KEY
from rackburst.hadoop.settings import HadoopSettings
from rackburst.store.records import data_folder
from rackburst.topology.build import SCRIPT_NAME, TABLE_NAME

_WHERE = {"core-site.xml": "every host", "hdfs-site.xml": "each NameNode"}


@dataclass(frozen=True)
class Setting:
    file: str
    key: str
    # None to remove it.
    value: str | None


@dataclass(frozen=True)
class Step:
    text: str
    commands: list[str] = field(default_factory=list)
    settings: list[Setting] = field(default_factory=list)
    restart: list[str] = field(default_factory=list)
    # Lines for rackburst.toml.
    toml: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Plan:
    daemons: list[Daemon]
    local: HadoopSettings
    config_path: Path
    script_folder: Path
    needs_script: bool
    # What stands in the way, apart from the racks.
    obstacles: list[Finding]
    journal_folder: str

    def install(self) -> Iterator[Step]:
        if self.needs_script:
            yield Step(
                "Build the topology script.",
                [self._rackburst("topology", "build", str(self.script_folder))],
            )
            yield Step(
                f"Copy {self._script} to the same path on every host, cloud nodes included, "
                "keeping its mode (755). It needs only Python 3."
            )
        yield from self._edit_and_restart(self._new_values())
        for obstacle in self.obstacles:
            if not obstacle.settings:
                yield Step(f"{obstacle.cause} {obstacle.fix}")
        yield Step("Check the result.", [self._rackburst("doctor")])

    def undo(self) -> Iterator[Step]:
        yield Step("Give back what is staged.", [self._rackburst("release")])
        yield Step("Stop the cloud nodes and destroy their disks.")
        yield Step(
            "Only once `release` has succeeded, remove the journal, as the HDFS superuser.",
            [f"hdfs dfs -rm -r -f -skipTrash {self.journal_folder}"],
        )
        yield from self._edit_and_restart({key: self._present(key) for key in self._new_values()})
        if self.needs_script:
            files = [str(self._script), str(self.script_folder / TABLE_NAME)]
            yield Step("Remove the script from every host.", [f"rm -f {shlex.join(files)}"])
        yield Step(
            "Remove stored profiles, see that nothing else is left, and remove the configuration.",
            [
                shlex.join(["rm", "-rf", str(data_folder())]),
                self._rackburst("doctor", "--uninstall"),
                shlex.join(["rm", str(self.config_path)]),
            ],
        )

    @property
    def _script(self) -> Path:
        return self.script_folder / SCRIPT_NAME

    def _rackburst(self, *words: str) -> str:
        return shlex.join(["rackburst", *words, "--config", str(self.config_path)])

    def _running(self) -> list[HadoopSettings]:
        return [daemon.runs_with(self.local) for daemon in answering(self.daemons)]

    def _new_values(self) -> dict[str, str]:
        values = {}
        if self.needs_script:
            values[SCRIPT_KEY] = str(self._script)
            if not all(map(uses_script, [self.local, *self._running()])):
                values[MAPPING_KEY] = SCRIPT_MAPPING
        for obstacle in self.obstacles:
            values |= obstacle.settings
        return values

    def _present(self, key: str) -> str | None:
        """The value to go back to. A daemon shows a default as if it were set."""
        live = self._running()[0].get_trimmed(key)
        value = self.local.get_trimmed(key) or (None if key == LOAD_KEY else live)
        return None if value == self._new_values()[key] else value

    def _edit_and_restart(self, values: Mapping[str, str | None]) -> Iterator[Step]:
        settings = [
            Setting("hdfs-site.xml" if key.startswith("dfs.") else "core-site.xml", key, value)
            for key, value in values.items()
        ]
        for file, hosts in _WHERE.items():
            if own := [setting for setting in settings if setting.file == file]:
                yield Step(f"Edit {file} on {hosts}. A key must stand only once.", settings=own)
        if not settings:
            return
        yarn_too = self.needs_script and answering(self.daemons, "ResourceManager")
        daemons = [one for one in self.daemons if one.kind == "NameNode" or yarn_too]
        text = "Restart these one at a time, standbys first, and wait until safe mode ends."
        if yarn_too and not self.local.get_bool("yarn.resourcemanager.recovery.enabled"):
            text += " Running jobs will not survive it."
        yield Step(f"{text} Workers need no restart.", restart=[str(one) for one in daemons])
