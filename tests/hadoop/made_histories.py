"""Histories written by fastavro, for cases and sizes that no lab run gives."""

import io
import json
import random
from pathlib import Path

import fastavro

FIXTURES = Path(__file__).with_name("histories")
PACKAGE = "org.apache.hadoop.mapreduce.jobhistory."


def load(path):
    """The schema and the events of a binary history. An event is (type, record's name, fields)."""
    with open(path, "rb") as file:
        assert file.readline() == b"Avro-Binary\n"
        schema = json.loads(file.readline())
        parsed, events = fastavro.parse_schema(schema), []
        while file.peek(1):
            found = fastavro.schemaless_reader(file, parsed, return_record_name=True)
            events.append((found["type"], *found["event"]))
    return schema, events


def encode(schema, events, form):
    """Yield a history's header, and then each event, as bytes."""
    yield f"{form}\n{json.dumps(schema)}\n".encode()
    parsed = fastavro.parse_schema(schema)
    optional = {
        PACKAGE + record["name"]: [
            f["name"] for f in record["fields"] if isinstance(f["type"], list)
        ]
        for record in schema["fields"][1]["type"]
    }
    for kind, record, fields in events:
        if form == "Avro-Binary":
            buffer = io.BytesIO()
            fastavro.schemaless_writer(buffer, parsed, {"type": kind, "event": (record, fields)})
            yield buffer.getvalue()
        else:
            wrapped = fields | {name: _in_json_union(fields.get(name)) for name in optional[record]}
            line = json.dumps({"type": kind, "event": {record: wrapped}}, separators=(",", ":"))
            yield f"{line}\n\n".encode()


def _in_json_union(value):
    if value is None:
        return None
    return {"string": value} if isinstance(value, str) else dict([value])


def many_maps(events, tasks):
    """The job with its first map repeated, in waves of 2,000, with other times and counters."""
    rng = random.Random(0)
    first = next(fields["taskid"] for _, _, fields in events if fields.get("taskType") == "MAP")
    template = [event for event in events if event[2].get("taskid") == first]
    job = [event for event in events if "taskid" not in event[2]]
    for kind, record, fields in job[:-1]:
        totals = {"totalMaps": tasks, "totalReduces": 0} if kind == "JOB_INITED" else {}
        yield kind, record, fields | totals
    for number in range(tasks):
        delay, extra = number // 2000 * 60_000, rng.randrange(9000)
        for kind, record, original in template:
            fields = dict(original)
            for name, value in original.items():
                if name in ("taskid", "attemptId", "successfulAttemptId"):
                    fields[name] = value.replace("_m_000000", f"_m_{number:06}")
                elif name in ("startTime", "finishTime"):
                    fields[name] += delay + (extra if name == "finishTime" else 0)
                elif name == "counters":
                    for counter in (each for group in value["groups"] for each in group["counts"]):
                        counter["value"] = counter["value"] and 1 + rng.getrandbits(extra % 36)
            yield kind, record, fields
    kind, record, fields = job[-1]
    yield kind, record, fields | {"finishedMaps": tasks, "finishedReduces": 0}


def with_attempts(events, attempts):
    """The job with other maps. Each attempt is (task, start, end, end events), in seconds."""
    real = {kind: (record, fields) for kind, record, fields in events}
    job = [event for event in events if "taskid" not in event[2]]
    zero = real["JOB_INITED"][1]["launchTime"]
    yield from job[:-1]
    for number, (task, start, end, outcomes) in enumerate(attempts):
        names = {"taskid": f"task_{task}", "attemptId": f"attempt_{task}_{number}"}
        if start is not None:
            record, fields = real["MAP_ATTEMPT_STARTED"]
            yield "MAP_ATTEMPT_STARTED", record, fields | names | {"startTime": zero + 1000 * start}
        for outcome in outcomes:
            record, fields = real["MAP_ATTEMPT_FINISHED"]
            if outcome != "FINISHED":
                record = PACKAGE + "TaskAttemptUnsuccessfulCompletion"
                fields = fields | {"status": outcome, "error": "", "counters": None}
            yield (
                f"MAP_ATTEMPT_{outcome}",
                record,
                fields | names | {"finishTime": zero + 1000 * end},
            )
    yield job[-1]
