"""From what is seen of a burst to what is done next. No I/O."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from rackburst.burst.gate import CLOSED, CloudManager, slots_of
from rackburst.burst.gating import Front, held_memory, spread
from rackburst.burst.state import ACTIVE, Burst, Gated
from rackburst.hadoop.resourcemanager import Capacity
from rackburst.units import format_seconds

# How long the nodes are kept with no job running: between iterations, and after the last.
IDLE_SECONDS = 300.0
IDLE_AT_END_SECONDS = 30.0
# After a restart the ResourceManager lists no node until each tries it again, every 30 s.
ABSENT_SECONDS = 120.0
# HDFS gives up on a copy after five minutes, and then tries it again.
STALL_SECONDS = 900.0


class Seen(Struct, frozen=True, kw_only=True):
    now: float
    guarded: bool = False
    nodes: Sequence[CloudManager] = ()
    lost: Sequence[str] = ()
    slot_mb: int = 1024
    idle_slots_on_premise: int = 0
    # For how long the ResourceManager has listed none.
    absent_seconds: float = 0.0
    # Whether more nodes may yet come.
    hiring: bool = False
    # Whether lost ones may yet come back, or be replaced.
    hopeful: bool = False
    # Another loss might fail the job, so nothing more is to start in the cloud for now.
    wary: bool = False
    # What went wrong with the provider, or with staging, and will not mend itself.
    failure: str | None = None
    # The part of the share that has arrived, and for how long none has.
    arrived: float = 1.0
    stalled_seconds: float = 0.0
    fronts: Sequence[Front] = ()
    idle_seconds: float = 0.0
    pays: bool = True


class Step(NamedTuple):
    """Journal `burst` if it has changed, and then do the rest."""

    burst: Burst
    # By node id.
    capacities: dict[str, Capacity]
    admit: bool
    may_start: bool


def step(burst: Burst, seen: Seen) -> Step:
    if burst.phase not in ACTIVE:
        return Step(burst, {}, admit=False, may_start=True)
    burst = _with_nodes(burst, seen)
    live = {node.id for node in seen.nodes if node.id not in burst.lost}
    known = [node for node in burst.gated if node.id in live]
    closed = burst.closed_hosts
    used = [node for node in known if node.host not in closed][: burst.nodes]
    burst = _in_its_phase(burst, seen, len(used))
    if burst.phase not in ACTIVE:
        return Step(burst, {}, admit=False, may_start=True)
    capacities = {node.id: CLOSED for node in known}
    if burst.phase == "holding":
        # The guard keeps the job out by itself.
        return Step(burst, {} if seen.guarded else capacities, admit=False, may_start=True)
    whole = {} if seen.wary else {node.id: node.capacity for node in used}
    capacities |= _gated(burst, seen, whole) if burst.strategy.kind == "gated" else whole
    wait = burst.strategy.wait
    may_start = not wait or (bool(used) and seen.arrived >= wait)
    return Step(burst, capacities, admit=True, may_start=may_start)


def _gated(burst: Burst, seen: Seen, whole: Mapping[str, Capacity]) -> dict[str, Capacity]:
    sizes = {id: capacity.memory_mb // seen.slot_mb for id, capacity in whole.items()}
    tasks = {node.id: node.containers for node in seen.nodes}
    running = {id: min(size, tasks[id]) for id, size in sizes.items()}
    slots = spread(sizes, running, seen.fronts, burst.strategy.cloud_reducers)
    shut = {id: count for id, count in running.items() if not slots[id]}
    held = held_memory(shut, seen.slot_mb, seen.idle_slots_on_premise)
    capacities = {id: slots_of(whole[id], count, seen.slot_mb) for id, count in slots.items()}
    return capacities | {id: replace(whole[id], memory_mb=mb) for id, mb in held.items()}


def _with_nodes(burst: Burst, seen: Seen) -> Burst:
    """A node that is closed when first seen is not ours to open."""
    known = {node.id for node in burst.gated}
    new = [
        Gated(node.id, node.host, node.capacity.memory_mb, node.capacity.cores)
        for node in sorted(seen.nodes, key=lambda node: node.id)
        if node.id not in known and node.capacity.memory_mb
    ]
    return replace(burst, gated=(*burst.gated, *new), lost=tuple(sorted(seen.lost)))


def _in_its_phase(burst: Burst, seen: Seen, nodes: int) -> Burst:
    if seen.now >= burst.expires - burst.margin_seconds:
        cause = _over_budget(burst, burst.expires + 1) or "The lease is about to expire."
        return replace(burst, phase="draining", reason=cause)
    if burst.phase == "holding":
        return burst
    if reason := _why_end(burst, seen, nodes):
        # Nodes that are not rented stay up, and with no guard the job would go on using them.
        if burst.rented or seen.guarded or seen.failure:
            return replace(burst, phase="draining", reason=reason)
        early = (*burst.returned_early, *[seen.now - burst.began] * burst.nodes)
        return replace(burst, phase="holding", reason=reason, nodes=0, returned_early=early)
    if nodes:
        reason = f"{nodes} of {burst.nodes + burst.vacancies} cloud node(s) are in use."
        return replace(burst, phase="bursting", reason=reason)
    if burst.phase == "bursting":
        return replace(burst, reason="No cloud node answers, so the job runs on-premise.")
    return burst


def _why_end(burst: Burst, seen: Seen, nodes: int) -> str | None:
    if seen.failure:
        return seen.failure
    if reason := _over_budget(burst, seen.now + burst.margin_seconds):
        return reason
    all_lost = all(n.id in burst.lost or n.host in burst.closed_hosts for n in burst.gated)
    absent = all_lost or not burst.nodes or seen.absent_seconds > ABSENT_SECONDS
    if burst.rented and not nodes and not (seen.hiring or seen.hopeful) and absent:
        return "All cloud nodes are lost." if burst.gated else "No cloud node has joined."
    if seen.stalled_seconds > STALL_SECONDS and seen.arrived < 1:
        return f"No data has reached the cloud for {format_seconds(STALL_SECONDS)}."
    over = burst.iterations_done >= burst.iterations
    idle = IDLE_AT_END_SECONDS if over else IDLE_SECONDS
    if burst.rented and seen.idle_seconds > idle:
        return f"No job has run for {format_seconds(idle)}."
    if not seen.pays and not burst.forced:
        return "The rest would be no slower on-premise."
    return None


def _over_budget(burst: Burst, when: float) -> str | None:
    if burst.max_cost is None or (burst.bill(when).cost or 0) <= burst.max_cost:
        return None
    return f"The cost is about to pass its limit of {burst.max_cost:g}."
