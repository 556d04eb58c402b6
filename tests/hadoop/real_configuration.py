"""Asks Hadoop's own Configuration class, in a process of its own because a JVM cannot restart.

With `--tables`, rewrites the package's tables of defaults and deprecated keys from the jars.
Otherwise reads a JSON list of {folder, questions} and prints the answers to each.
"""

import json
import sys
from pathlib import Path

import jpype

import rackburst.hadoop
from rackburst.lab.jars import DEFAULT_HADOOP, hadoop_classpath

TABLES = Path(rackburst.hadoop.__file__).parent


def start():
    """Return the Configuration class, and its files in the order that a job's client has them."""
    classpath = [str(jar) for jar in hadoop_classpath()]
    jpype.startJVM("-XX:TieredStopAtLevel=1", classpath=classpath, convertStrings=True)
    for name in ("mapred.JobConf", "yarn.conf.YarnConfiguration", "hdfs.HdfsConfiguration"):
        jpype.JClass(f"org.apache.hadoop.{name}")()
    configuration = jpype.JClass("org.apache.hadoop.conf.Configuration")
    names = map(str, private(configuration.class_, "defaultResources"))
    return configuration, [name for name in names if "-rbf-" not in name]


def private(java_class, name, instance=None):
    field = java_class.getDeclaredField(name)
    field.setAccessible(True)
    return field.get(instance)


def tables(configuration, resources):
    context = private(configuration.class_, "deprecationContext").get()
    renamed = private(context.getClass(), "deprecatedKeyMap", context)
    deprecated = {
        str(old): [str(key) for key in private(info.getClass(), "newKeys", info)]
        for old, info in renamed.items()
    }
    defaults = {}
    for name in (name for name in resources if name.endswith("-default.xml")):
        values = configuration(False)
        values.addResource(name)
        found = {str(entry.getKey()): str(entry.getValue()) for entry in values.iterator()}
        site = name.replace("-default", "-site")
        defaults[site] = {key: found[key] for key in sorted(found) if key not in deprecated}
    return {
        "hadoop": DEFAULT_HADOOP,
        "deprecated": {old: " ".join(deprecated[old]) for old in sorted(deprecated)},
        "defaults": defaults,
    }


def answers(configuration, resources, folder, questions):
    values = configuration(False)
    # Hadoop's scripts put the folder on the class path, where includes are looked for first.
    url = jpype.JClass("java.io.File")(folder).toURI().toURL()
    values.setClassLoader(jpype.JClass("java.net.URLClassLoader")([url], values.getClassLoader()))
    milliseconds = jpype.JClass("java.util.concurrent.TimeUnit").MILLISECONDS
    getters = {
        "get": values.get,
        "get_trimmed": values.getTrimmed,
        "get_bool": lambda key: bool(values.getBoolean(key, False)),
        "get_int": lambda key: int(values.getLong(key, -7)),
        "get_float": lambda key: float(values.getDouble(key, -7.0)),
        "get_bytes": lambda key: int(values.getLongBytes(key, -7)),
        "get_seconds": lambda key: values.getTimeDuration(key, -7000, milliseconds) / 1000,
        "get_list": lambda key: [str(item) for item in values.getTrimmedStrings(key) if item],
    }
    try:
        for name in resources:
            values.addResource(name)
        values.size()
    except jpype.JException:
        return "refused"

    def answer(getter, key):
        try:
            return getters[getter](key)
        except jpype.JException:
            return "refused"

    return [answer(*question) for question in questions]


if __name__ == "__main__":
    hadoop = start()
    if sys.argv[1:] == ["--tables"]:
        (TABLES / "settings_tables.json").write_text(json.dumps(tables(*hadoop), indent=0) + "\n")
    else:
        replies = [answers(*hadoop, **case) for case in json.load(sys.stdin)]
        print(json.dumps({"tables": tables(*hadoop), "answers": replies}))
