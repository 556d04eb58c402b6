"""Every answer of HadoopSettings, compared with that of Hadoop's own Configuration class."""

import json
import random
import shutil
import subprocess
import sys
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

import pytest

import rackburst.hadoop
from rackburst.errors import RackburstError
from rackburst.hadoop.settings import SITE_FILES, HadoopSettings

pytestmark = pytest.mark.skipif(
    not (shutil.which("java") and shutil.which("mvn")), reason="needs Java and Maven"
)

TABLES = json.loads(Path(rackburst.hadoop.__file__).with_name("settings_tables.json").read_text())
GETTERS = {
    "get": None,
    "get_trimmed": None,
    "get_bool": False,
    "get_int": -7,
    "get_float": -7.0,
    "get_bytes": -7,
    "get_seconds": -7,
    "get_list": (),
}
KEYS = [
    *("a", "b", "c", "d.e", "dfs.block.size", "dfs.blocksize", "fs.default.name", "fs.defaultFS"),
    *("mapred.reduce.tasks", "mapreduce.job.reduces", "yarn.resourcemanager.hostname"),
    *("topology.script.file.name", "net.topology.script.file.name", "dfs.nameservices"),
]
PLAIN = [
    *("", " ", "\n  7\n", "0", "-12", "+5", "010", "0x1F", "-0X10", "1.5", "1e3", ".5", "2f", "3d"),
    *("128m", "1G", "2k", "128MB", "1 m", "9e", "30s", "500ms", "2M", "1h", "1.5s", "10 s", "5x"),
    *("4294967296", "9223372036854775808", "1,000", "1_000", "true", " TRUE ", "yes"),
    *("a, b,\n c", "x,,y,", "a\tb", "é<&>", "\u00a07", "$", "${", "${}", "${a b}", "}", "$${a}"),
]
VARIABLES = [
    *(f"${{{key}}}" for key in KEYS),
    *("${unset}", "${user.name}", "${hadoop.tmp.dir}", "${dfs.replication}", "${${c}}", "${env.}"),
    *(f"${{env.{name}{rest}}}" for name in ("SET", "EMPTY", "UNSET") for rest in ("", "-1", ":-2")),
]


def random_property(rng):
    key = rng.choice(KEYS)
    value = rng.choice(PLAIN)
    if rng.random() < 0.35:
        value = "".join(rng.choices(VARIABLES + PLAIN[:9], k=rng.randint(1, 3)))
    final = rng.choice([None] * 8 + ["true", "true", "false", " true", "TRUE"])
    if rng.random() < 0.15:
        flag = f' final="{final}"' if final else ""
        return f'<property name="{key}" value={quoteattr(value)}{flag}/>'
    text = rng.choice([escape(value)] * 4 + [f"<![CDATA[{value}]]>", f"{escape(value)}<!--c-->"])
    parts = [
        rng.choice([f"<name>{key}</name>"] * 8 + [f"<name>\n {key} </name>", "<name/>"]),
        rng.choice([f"<value>{text}</value>"] * 9 + [""]),
        f"<final>{final}</final>" if final else "",
        rng.choice(["", "<description>A <b>note</b></description>", "<source>x</source>"]),
    ]
    rng.shuffle(parts)
    return "<property>" + "\n".join(parts) + "</property>"


def random_include(rng, folder, depth):
    name = rng.choice(["", "more/"]) + f"part{rng.getrandbits(32)}.xml"
    if rng.random() < 0.75:
        write_random_file(rng, folder, name, depth + 1)
    href = rng.choice([name, name, str(folder / name), (folder / name).as_uri()])
    fallback = f"<xi:fallback>{random_property(rng)}</xi:fallback>"
    inside = rng.choice(["", "<xi:fallback/>", fallback, fallback])
    return f'<xi:include href="{href}">{inside}</xi:include>'


def write_random_file(rng, folder, name, depth=0):
    body = "\n".join(
        random_include(rng, folder, depth)
        if depth < 2 and rng.random() < 0.1
        else random_property(rng)
        for _ in range(rng.randint(0, 7))
    )
    encoding = rng.choice(["UTF-8", "UTF-8", "UTF-16", "ISO-8859-1"])
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(
        f'<?xml version="1.0" encoding="{encoding}"?>\n'
        f'<configuration xmlns:xi="http://www.w3.org/2001/XInclude">{body}</configuration>',
        encoding,
        newline=rng.choice(["\n", "\r\n"]),
    )


def our_answers(folder):
    """The questions that the folder's keys raise, and our answers."""
    try:
        settings = HadoopSettings.load(folder)
    except RackburstError:
        return [], "refused"
    defaults = {key for table in TABLES["defaults"].values() for key in table}
    # For a key that no site file sets, we give the caller's default and Hadoop gives its own.
    others = [key for key in KEYS if TABLES["deprecated"].get(key, key) not in defaults]
    questions = [(getter, key) for key in [*settings, *others] for getter in GETTERS]

    def answer(getter, key):
        try:
            unit = {"unit": "ms"} if getter == "get_seconds" else {}
            return getattr(settings, getter)(key, GETTERS[getter], **unit)
        except RackburstError:
            return "refused"

    return questions, [answer(*question) for question in questions]


def compare(folders):
    """Fail on any difference; return Hadoop's whole reply."""
    ours = [our_answers(folder) for folder in folders]
    cases = [{"folder": str(f), "questions": q} for f, (q, _) in zip(folders, ours, strict=True)]
    script = Path(__file__).with_name("real_configuration.py")
    done = subprocess.run(
        [sys.executable, script], input=json.dumps(cases), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    # Hadoop logs to standard output too.
    reply = json.loads(done.stdout.splitlines()[-1])
    differences = []
    for folder, (questions, mine), real in zip(folders, ours, reply["answers"], strict=True):
        if "refused" in (mine, real):
            differences += [(folder.name, "load")] if mine != real else []
            continue
        differences += [
            (folder.name, *question, one, other)
            for question, one, other in zip(questions, mine, real, strict=True)
            if one != (pytest.approx(other, rel=1e-12) if isinstance(other, float) else other)
        ]
    assert not differences, "\n".join(map(repr, differences[:50]))
    return reply


def test_generated_files_and_the_shipped_tables(tmp_path, monkeypatch):
    monkeypatch.setenv("SET", "64")
    monkeypatch.setenv("EMPTY", "")
    monkeypatch.delenv("UNSET", raising=False)
    folders = [tmp_path / str(seed) for seed in range(200)]
    for seed, folder in enumerate(folders):
        rng = random.Random(seed)
        for name in rng.sample(SITE_FILES, rng.randint(1, 4)):
            write_random_file(rng, folder, name)
    reply = compare(folders)
    assert reply["tables"] == TABLES
    assert 0 < reply["answers"].count("refused") < len(folders) / 3


def test_other_clusters_files(samples):
    folders = sorted((samples / "conf").iterdir())
    assert all(len(answers) > 50 for answers in compare(folders)["answers"])
