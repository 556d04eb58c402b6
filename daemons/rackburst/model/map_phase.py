"""The map phase of one job, event by event.

Slots are grouped into lanes. At full detail a lane is one slot and takes one map at a time.
For a large job a lane is many slots, and takes several waves at once until the end is near.
A lane's clock shows when its next task would start, which is a slot gap after the last one ended.
"""

from heapq import heapify, heappop, heappush
from math import ceil, inf
from random import Random
from typing import NamedTuple

from rackburst.model.gate import PASS_SECONDS, open_slots
from rackburst.model.link import Lane, Link
from rackburst.model.locality import Locality
from rackburst.model.profile import HEARTBEAT_SECONDS, JobProfile
from rackburst.model.slow_start import ReducerAsks
from rackburst.model.splits import Pending

_LANES_PER_SITE = 5
# Reducers ramp up with progress, so no step may skip more than this part of the job.
_LONGEST_STEP = 1 / 6
# A reducer fetches from this many hosts at once.
_PARALLEL_COPIES = 5


class Cluster(NamedTuple):
    """The slots that one job finds. Times count from its submission."""

    on_premise: int
    cloud: int = 0
    on_premise_nodes: int = 1
    cloud_nodes: int = 0
    cloud_ready: float = 0.0
    # What fetching the job's own files adds to a cloud slot's first task.
    cloud_setup: float = 0.0
    cloud_speed: float = 1.0
    cloud_reducers: bool = True
    gated: bool = False
    # The share is chosen from the end of the listing, but its first file is sent first.
    in_listing_order: bool = True
    alpha: float = 1.0
    exact: bool = True
    # What Hadoop leaves to chance.
    seed: int = 0
    ask_seconds: float = 0.0
    # For grouped slots, how many reducers land in the cloud; None gives it its proportion.
    landing: int | None = None
    # What a map stores on-premise before it ends.
    result_bytes: float = 0.0
    guarded: bool = False


class MapPhase(NamedTuple):
    end: float
    cloud_maps: int
    cloud_bytes: float
    # Start, site and number of the reducers that got a slot without waiting for another reducer.
    reducers: list[tuple[float, bool, int]]
    # End and number of the maps that ran in the cloud.
    cloud_outputs: list[tuple[float, int]]
    # When the cloud's reducers had all the on-premise map output.
    shuffled_in: float


def _first_lanes(job: JobProfile, cluster: Cluster, luck: Random) -> list[Lane]:
    begin, tasks = job.master_seconds + job.launch_seconds, len(job.map_seconds) + len(job.reducers)
    lanes: list[Lane] = []
    for slots, nodes, start in (
        (cluster.on_premise, 0, begin),
        (cluster.cloud, cluster.cloud_nodes, max(begin, cluster.cloud_ready)),
    ):
        slots = min(slots, ceil(tasks * job.slots_per_reducer))
        # An idle cloud node's slots wait for its heartbeat together, and part as they get maps.
        count = min(slots, (nodes or slots) if cluster.exact else _LANES_PER_SITE)
        step = job.ramp_seconds / (count or 1)
        # Nodes report at moments of their own. This is small enough only to break ties.
        start += (luck.random() - 0.5) / 50 if nodes else 0.0
        lanes += [
            (start + step * (lane + 0.5), nodes and 1 + lane % nodes, (slots + lane) // count, 0)
            for lane in range(count)
        ]
    heapify(lanes)
    return lanes


def run_maps(job: JobProfile, pending: Pending, cluster: Cluster, link: Link) -> MapPhase:
    # One loop over local names: a sweep runs it some hundred thousand times.
    first_local, split_order, seconds, seconds_before, bytes_before, needs = pending
    on_premise, cloud, hosts, nodes, ready, cloud_setup, speed, cloud_reducers = cluster[:8]
    gated, in_listing_order, alpha, exact, seed, ask_seconds, landing, result_bytes = cluster[8:16]
    total, gap, task_start = len(seconds), job.slot_gap_seconds, job.task_start_seconds
    begin = job.master_seconds + job.launch_seconds
    luck = Random(seed)
    lanes = _first_lanes(job, cluster, luck)
    # Slots that have run nothing yet, on-premise and in the cloud.
    cold = [on_premise, cloud]
    locality = None
    if exact and cloud and job.locality_delay:
        locality = Locality(hosts + nodes, nodes, total - first_local, luck, cluster.guarded)

    everywhere = not gated and ready <= begin
    asks = ReducerAsks(job, on_premise + cloud if everywhere else on_premise, ask_seconds)
    # A group of cloud slots comes free as often as a larger one on-premise, so it is rationed.
    most_in_cloud = len(job.reducers) * (1 if exact else cloud / (on_premise + cloud))
    most_in_cloud = round(most_in_cloud if landing is None else landing) if cloud_reducers else 0
    most_on_premise = len(job.reducers) - (most_in_cloud if landing and everywhere else 0)
    steered = exact and cloud_reducers and cluster.guarded
    shuffle_each = job.shuffle_bytes / total / len(job.reducers) if job.reducers else 0.0
    map_output = 0.0 if job.reducers else job.output_bytes / total
    map_bytes, map_seconds = bytes_before[-1] / total, seconds_before[-1] / total + gap
    link_slots = link.network.rate_in * map_seconds / map_bytes if map_bytes else inf

    front, local, left, done = 0, first_local, total, 0
    done_on_premise = reducers_in_cloud = cloud_maps = 0
    end = cloud_bytes = shuffled_in = owed = 0.0
    shuffling = False
    reducers: list[tuple[float, bool, int]] = []
    cloud_outputs: list[tuple[float, int]] = []
    idle: list[Lane] = []
    flows = link.flows

    def wake(when: float) -> None:
        for _, idle_node, idle_width, _ in idle:
            turn = luck.random() * HEARTBEAT_SECONDS if cloud else HEARTBEAT_SECONDS / 2
            heappush(lanes, (when + turn, idle_node, idle_width, 0))
        idle.clear()

    there_at_first = link.arrived()

    def need(index: int) -> float:
        """How much must have arrived for the data of a map that was not local to be there."""
        size = needs[index]
        if in_listing_order and size <= link.target:
            before_it = link.target - size + bytes_before[index + 1] - bytes_before[index]
            return min(link.target, there_at_first + before_it)
        return size

    def reopen(now: float) -> None:
        """Wake the gated slots, if the first waiting map's data is there before the next event."""
        if (size := need(front)) <= link.arrived():
            wake(now + PASS_SECONDS)
        elif exact and size <= link.target and (soon := link.soonest_arrival(size)) < lanes[0][0]:
            wake(soon + PASS_SECONDS)

    while lanes or flows or owed:
        if owed and not shuffling:
            streams = reducers_in_cloud * min(hosts, _PARALLEL_COPIES)
            link.open(owed, streams, (0.0, 1, 0, 0))
            owed, shuffling = 0.0, True
        if flows or link.staged < link.target:
            arrival = link.advance(lanes[0][0] if lanes else inf)
            if arrival:
                free, node, width, count = arrival
                if width:
                    # A map streams its input, so it lasts as long as the slower of the two.
                    heappush(lanes, (max(free, link.now + task_start + gap), node, width, count))
                else:
                    shuffled_in, shuffling = link.now, False
                continue
        now, node, width, count = heappop(lanes)
        link.now = now
        if count:
            done += count
            if now - gap > end:
                end = now - gap
            if node:
                cloud_outputs.append((now - gap, count))
            else:
                done_on_premise += count
                owed += count * reducers_in_cloud * shuffle_each

        if asks.unplaced:
            if (asked := asks.review(now, done, left)) and idle:
                wake(asked)
            placed_here = len(job.reducers) - asks.unplaced - reducers_in_cloud
            room = most_in_cloud - reducers_in_cloud if node else most_on_premise - placed_here
            if node and gated:
                # The gate opens for a map, and for reducers only once no map waits.
                has_map = left and (local < total or need(front) <= link.arrived())
                room *= bool(cloud_maps and (has_map or not left))
            elif (
                steered
                and cloud_maps
                and not node
                and asks.holds_back(now, placed_here, 1 - cloud_maps / (total - left))
            ):
                room = 0
                if not left:
                    heappush(lanes, (now + HEARTBEAT_SECONDS, node, width, 0))
                    continue
            if room > 0:
                taken, started = asks.place(now, min(width, ceil(room * job.slots_per_reducer)))
                if started:
                    reducers.append((now, node > 0, started))
                    if node:
                        reducers_in_cloud += started
                        owed += done_on_premise * started * shuffle_each
                if not (width := width - taken):
                    continue
        if not left:
            if asks.unplaced and (cloud_reducers or not node):
                idle.append((now, node, width, 0))
                if (asked := asks.next_arrival) and asked > now:
                    wake(asked)
            continue

        # Each site takes its own maps in split order. A cloud slot with none takes any map.
        is_local = front == first_local or (
            local < total and (node > 0 or split_order[local] < split_order[front])
        )
        first = local if is_local else front
        remote = False
        if node and not is_local:
            last = first if exact else min(first + width, first_local) - 1
            remote = needs[first] > link.target or need(last) > link.arrived()
            if gated and not open_slots(1, 0, 0, (not remote,)):
                idle.append((now, node, width, 0))
                if exact and lanes:
                    reopen(now)
                continue
        if exact:
            if locality:
                if not node:
                    locality.granted_on_premise(is_local)
                elif retry := locality.wait(node, now, count > 0, left):
                    heappush(lanes, (retry, node, width, 0))
                    continue
            if width > 1:
                heappush(lanes, (now, node, width - 1, 0))
            width = count = 1
            busy = seconds[first]
        else:
            fed = cloud if local < total else min(cloud, link_slots)
            step = min(left / 2, total * _LONGEST_STEP if asks.unplaced else inf)
            step /= on_premise + fed * speed
            if remote:
                step *= min(speed, link_slots / (cloud + link.network.staging_streams))
            elif node:
                step *= speed
                if not is_local and map_bytes and link.staged < link.target:
                    step = min(step, 1 + (link.arrived() - need(last)) / map_bytes / width)
            count = min(width * max(1, int(step)), (total if is_local else first_local) - first)
            if (spare := width - ceil(count / ceil(count / width))) > 0:
                heappush(lanes, (now, node, spare, 0))
                width -= spare
            busy = (seconds_before[first + count] - seconds_before[first]) / width
            if left < 2 * (on_premise + fed):
                longest = max(seconds[first : first + count])
                end = max(end, now + (longest / speed if node else longest))
            busy += (count / width - 1) * gap
        left -= count
        if is_local:
            local += count
        else:
            front += count
        if not left and asks.unplaced:
            wake(asks.review(now, done, 0) or now)
        if alpha != 1 and link.staged < link.target and now >= link.begins:
            busy *= alpha
        if cold[node > 0] > 0:
            cold[node > 0] -= width
            now += job.first_task_seconds + (cloud_setup if node else 0.0)
        if not node:
            heappush(lanes, (now + busy + gap, 0, width, count))
            if idle and front < first_local:
                reopen(link.now)
            continue
        size = bytes_before[first + count] - bytes_before[first]
        cloud_maps += count
        cloud_bytes += size
        finish = now + busy / speed
        if map_output:
            finish = max(finish, link.send_out(now + task_start, map_output * count))
        if result_bytes:
            # A lane of several waves stores all but its last as it goes.
            first_ready = now + (finish - now) * width / count
            stored = link.store(first_ready, result_bytes * count)
            finish = max(stored, finish + result_bytes * count / width / link.network.rate_out)
        if remote and size:
            link.open(size, width, (finish + gap, node, width, count))
        else:
            heappush(lanes, (finish + gap, node, width, count))

    if not exact:
        end = max(end, begin + job.maps.longest / max(1.0, speed if cloud else 1.0))
    if asks.unplaced and not reducers:
        reducers.append((end + gap, False, 1))
    return MapPhase(end, cloud_maps, cloud_bytes, reducers, cloud_outputs, shuffled_in)
