"""The map phase of one job, event by event.

Slots are grouped into lanes. At full detail a lane is one slot and takes one map at a time.
For a large job a lane is many slots, and takes several waves at once until the end is near.
"""

from heapq import heapify, heappop, heappush
from math import ceil, inf
from typing import NamedTuple

from rackburst.model.link import Lane, Link
from rackburst.model.profile import JobProfile
from rackburst.model.splits import Pending

_LANES_PER_SITE = 5
# Reducers ramp up with progress, so no step may skip more than this part of the job.
_LONGEST_STEP = 1 / 6


class Cluster(NamedTuple):
    """The slots that one job finds. Times count from its submission."""

    on_premise: int
    cloud: int = 0
    cloud_ready: float = 0.0
    cloud_speed: float = 1.0
    cloud_reducers: bool = True
    gated: bool = False
    alpha: float = 1.0
    exact: bool = True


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


def _lanes(slots: int, in_cloud: bool, start: float, ramp: float, exact: bool) -> list[Lane]:
    count = slots if exact else min(slots, _LANES_PER_SITE)
    return [
        (start + ramp * (lane + 0.5) / count, in_cloud, (slots + lane) // count, 0)
        for lane in range(count)
    ]


def run_maps(job: JobProfile, pending: Pending, cluster: Cluster, link: Link) -> MapPhase:
    first_local, split_order, seconds, seconds_before, bytes_before, needs = pending
    on_premise, cloud, cloud_ready, speed, cloud_reducers, gated, alpha, exact = cluster
    total, gap, task_start = len(seconds), job.slot_gap_seconds, job.task_start_seconds
    begin = job.master_seconds + job.launch_seconds
    usable = min(cloud, total + len(job.reducers)) if exact else cloud
    lanes = _lanes(on_premise, False, begin, job.ramp_seconds, exact)
    lanes += _lanes(usable, True, max(begin, cloud_ready), job.ramp_seconds, exact)
    heapify(lanes)

    waiting = reducer_count = len(job.reducers)
    reducer_slots = job.slots_per_reducer
    slow_start = ceil(job.slow_start * total)
    everywhere = cloud_reducers and not gated and cloud_ready <= begin
    headroom = on_premise + cloud if everywhere else on_premise
    ramp_cap = min(headroom * job.reducer_ramp_limit, headroom - 1) / reducer_slots
    ramp_step = headroom / total / reducer_slots
    held = 0.0
    shuffle_each = job.shuffle_bytes / total / reducer_count if reducer_count else 0.0
    map_output = 0.0 if reducer_count else job.output_bytes / total

    map_bytes, map_seconds = bytes_before[-1] / total, seconds_before[-1] / total + gap
    link_slots = link.network.rate_in * map_seconds / map_bytes if map_bytes else inf

    front, local, left, done = 0, first_local, total, 0
    done_on_premise = reducers_in_cloud = cloud_maps = 0
    end = cloud_bytes = shuffled_in = owed = 0.0
    reducers: list[tuple[float, bool, int]] = []
    cloud_outputs: list[tuple[float, int]] = []
    idle: list[Lane] = []
    flows = link.flows

    while lanes or flows:
        if flows or link.staged < link.target:
            arrival = link.advance(lanes[0][0] if lanes else inf)
            if arrival:
                free, _, width, count = arrival
                if width:
                    # A map streams its input, so it lasts as long as the slower of the two.
                    heappush(lanes, (max(free, link.now + task_start + gap), True, width, count))
                else:
                    shuffled_in = link.now
                continue
        now, in_cloud, width, count = heappop(lanes)
        link.now = now
        if count:
            done += count
            if now - gap > end:
                end = now - gap
            if in_cloud:
                cloud_outputs.append((now - gap, count))
            else:
                done_on_premise += count
                owed += count * reducers_in_cloud * shuffle_each
            if idle and (needs[front] <= link.arrived() if left else waiting):
                for _, idle_in_cloud, idle_width, _ in idle:
                    heappush(lanes, (now, idle_in_cloud, idle_width, 0))
                idle.clear()

        if waiting and done >= slow_start and (cloud_reducers or not in_cloud):
            # The ApplicationMaster ramps reducers up with progress, and they outrank maps.
            allowed = int(min(done * ramp_step, ramp_cap)) + waiting - reducer_count
            wanted = min(waiting, allowed) if left else waiting
            if wanted > 0 and not (gated and in_cloud and not cloud_maps):
                taken = min(width, max(0, ceil(wanted * reducer_slots - held)))
                held += taken
                width -= taken
                if started := min(wanted, int(held / reducer_slots + 1e-9)):
                    held -= started * reducer_slots
                    waiting -= started
                    reducers.append((now, in_cloud, started))
                    if in_cloud:
                        reducers_in_cloud += started
                        owed += done_on_premise * started * shuffle_each
        if owed and (owed > link.network.rate_in * 0.1 or done == total):
            link.open(owed, reducers_in_cloud, (now, True, 0, 0))
            owed = 0.0
        if not width:
            continue
        if not left:
            if waiting and done < slow_start:
                idle.append((now, in_cloud, width, 0))
            continue

        # Each site takes its own maps in split order. A cloud slot with none takes any map.
        is_local = front == first_local or (
            local < total and (in_cloud or split_order[local] < split_order[front])
        )
        first = local if is_local else front
        remote = in_cloud and not is_local and needs[first] > link.arrived()
        if remote and gated:
            idle.append((now, True, width, 0))
            continue
        if exact:
            count = waves = 1
            busy = seconds[first]
        else:
            fed = cloud if local < total else min(cloud, link_slots)
            step = min(left / 2, total * _LONGEST_STEP if waiting else inf)
            step /= on_premise + fed * speed
            if in_cloud:
                step *= (
                    min(speed, link_slots / (cloud + link.network.staging_streams))
                    if remote
                    else speed
                )
            waves = max(1, int(step))
            count = min(width * waves, (total if is_local else first_local) - first)
            waves = ceil(count / width)
            if (spare := width - ceil(count / waves)) > 0:
                heappush(lanes, (now, in_cloud, spare, 0))
                width -= spare
            busy = (seconds_before[first + count] - seconds_before[first]) / width
            if left < 2 * (on_premise + fed):
                longest = max(seconds[first : first + count])
                end = max(end, now + (longest / speed if in_cloud else longest))
            busy += (count / width - 1) * gap
        left -= count
        if is_local:
            local += count
        else:
            front += count
        if alpha != 1 and link.staged < link.target and now >= link.begins:
            busy *= alpha
        if not in_cloud:
            heappush(lanes, (now + busy + gap, False, width, count))
            continue
        size = bytes_before[first + count] - bytes_before[first]
        cloud_maps += count
        cloud_bytes += size
        finish = now + busy / speed
        if map_output:
            finish = max(finish, link.send_out(now + task_start, map_output * count))
        if remote and size:
            link.open(size, width, (finish + gap, True, width, count))
        else:
            heappush(lanes, (finish + gap, True, width, count))

    if not exact:
        end = max(end, begin + job.maps.longest / max(1.0, speed if cloud else 1.0))
    if waiting and not reducers:
        reducers.append((end + gap, False, 1))
    return MapPhase(end, cloud_maps, cloud_bytes, reducers, cloud_outputs, shuffled_in)
