"""What the simulator says of clusters that the lab cannot stand for. Nothing here is run."""

import json
import sys
from contextlib import nullcontext
from functools import partial
from typing import NamedTuple

from rackburst.lab.spec import BLOCK_BYTES
from rackburst.model.conditions import GOODPUT
from tests.benchmarks.side_by_side import FULL, NODE_SLOTS, WORKERS
from tests.benchmarks.trial import Trial
from tests.benchmarks.whole_process import measure

PUBLISHED_NODES = (3, 6, 9, 12)
# The publication gives no length for a map.
PUBLISHED_MAP_SECONDS = (5, 20)
LARGE_LINKS = ("10Gbit", "100Gbit")
_PUBLISHED_ALPHA = 1.7
_ONE_REDUCER = "--reduces=1 --reduce-seconds=1"
_OTHER_MAPS = (10, 15, 20, 22, 25, 50, 150, 300)
_LARGE_MAPS = 10**14 // 2**27
_KEPT = ("cloud_nodes", "strategy", "share", "seconds", "link_bytes", "node_hours")


def _advise(flags):
    command = [sys.executable, "-m", "rackburst", "advise", "--json", "--iterations=10"]
    figures, output = measure([*command, *flags.split()])
    return figures, json.loads(output)


def _brief(option):
    return {key: option[key] for key in _KEPT}


def _five_ways(job, slots, node_slots, nodes, cloud):
    advice = _advise(f"{job} --slots={slots} --node-slots={node_slots} --nodes={nodes} {cloud}")[1]
    one_site = _advise(f"{job} --slots={slots + nodes * node_slots} --nodes=0")[1]
    options = {option["strategy"]: option for option in advice["options"]}
    return {
        "on-premise": _brief(options["stay"]),
        "two-rack": _brief(options["two-rack"]),
        "remote": _brief(options["remote"]),
        "rackburst": _brief(advice["recommended"]),
        "limit": _brief(one_site["options"][0]),
    }


def published(map_seconds, work):
    """20 GB in 300 blocks, 3 workers of 4 slots, and 1 Gbit/s."""
    calibration = work / "published-alpha.json"
    calibration.write_text(json.dumps({"measured_at_ms": 0, "alpha": _PUBLISHED_ALPHA}))
    job = f"--maps=300 --map-seconds={map_seconds} --input-size=20GB {_ONE_REDUCER}"
    cloud = f"--link=1Gbit --calibration={calibration}"
    by_nodes = {nodes: _five_ways(job, 11, 4, nodes, cloud) for nodes in PUBLISHED_NODES}
    return {"simulated": True, "map_seconds": map_seconds, "by_nodes": by_nodes}


def waves(work):
    """The headline case with other numbers of maps, and a link that keeps step with them."""
    headline, by_maps = FULL.headline, {}
    for maps in _OTHER_MAPS:
        # Its reducer starts after the maps, which a typed job's does not.
        job = f"--maps={maps} --map-seconds={headline.pace_seconds} --reduces=0"
        job += f" --input-size={maps * BLOCK_BYTES}B"
        slots = WORKERS * NODE_SLOTS - 1
        stay = _advise(f"{job} --slots={slots} --nodes=0")[1]["options"][0]
        link = round(maps * BLOCK_BYTES / stay["iterations"][0]["seconds"] / GOODPUT)
        guarded = f"--link={link}B/s --master-on-premise --reducers-on-premise"
        ways = _five_ways(job, slots, NODE_SLOTS, 3, guarded)
        by_maps[maps] = {way: ways[way] for way in ("rackburst", "limit")}
    return {"simulated": True, "by_maps": by_maps}


def large(link, work):
    """100 TB in blocks of 128 MiB, on 1,000 workers of 8 slots, with up to 1,000 more."""
    figures, advice = _advise(
        f"--maps={_LARGE_MAPS} --map-seconds=30 --input-size=100TB --reduces=1000 "
        "--reduce-seconds=30 --shuffle-size=100GB --slots=7999 --node-slots=8 --nodes=0-1000 "
        f"--link={link}"
    )
    return {
        "simulated": True,
        "link": link,
        "advice": figures,
        "verdict": advice["verdict"],
        "on-premise": _brief(advice["options"][0]),
        "rackburst": _brief(advice["recommended"]),
    }


class NoLab(NamedTuple):
    seconds: float = 0

    def open(self, work):
        return nullcontext(work)


def trials():
    return [
        *(
            Trial(f"simulated/published/{seconds}", 5, partial(published, seconds), NoLab())
            for seconds in PUBLISHED_MAP_SECONDS
        ),
        Trial("simulated/waves", 10, waves, NoLab()),
        *(Trial(f"simulated/large/{one}", 15, partial(large, one), NoLab()) for one in LARGE_LINKS),
    ]
