"""`rackburst topology check`: the map beside the racks that Hadoop's daemons hold."""

from rackburst.checks.daemons import check_daemons
from rackburst.checks.racks import Placing, check_placings, compare_racks, sites_as_built
from rackburst.checks.survey import answering, require_hdfs, survey
from rackburst.cli.common import print_json
from rackburst.cli.prose import paragraph, printable
from rackburst.config.schema import Config
from rackburst.hadoop.cluster import Cluster

_AT_ODDS = 3


def check(config: Config, *, as_json: bool) -> int:
    sites = sites_as_built(config)
    daemons = survey(Cluster.from_environment(config))
    require_hdfs(daemons)
    placings = compare_racks(sites, daemons)
    odd = [placing for placing in placings if placing.state != "agrees"]
    unasked = [
        one for one in check_daemons(daemons) if one.check in ("no-yarn", "daemon-unchecked")
    ]
    agrees = not odd and all(finding.severity == "note" for finding in unasked)
    if as_json:
        print_json(
            {
                "agrees": agrees,
                "unmapped": sorted({one.worker.host for one in odd if one.state == "unmapped"}),
                "nodes": [_as_json(placing) for placing in placings],
                "not_asked": [finding.cause for finding in unasked],
            }
        )
    else:
        for placing in odd:
            print(printable(_as_line(placing)))
        for finding in unasked:
            print(paragraph(finding.cause))
        for fix in dict.fromkeys(finding.fix for finding in check_placings(config, odd)):
            print(paragraph(fix, "Fix: "))
        print(
            f"{len(placings) - len(odd):,} of the {len(placings):,} racks held by "
            f"{len(answering(daemons))} daemon(s) agree with the map."
        )
    return 0 if agrees else _AT_ODDS


def _as_line(placing: Placing) -> str:
    worker = placing.worker
    return (
        f"{placing.state:8} {worker.host} ({worker.address or 'no address'}): the {placing.daemon} "
        f"has {worker.rack or 'not told'}, the map {placing.mapped_rack or 'nothing'}"
    )


def _as_json(placing: Placing) -> dict[str, str | None]:
    return {
        "daemon": placing.daemon.kind,
        "daemon_url": placing.daemon.url,
        "host": placing.worker.host,
        "address": placing.worker.address,
        "live_rack": placing.worker.rack,
        "mapped_rack": placing.mapped_rack,
        "state": placing.state,
    }
