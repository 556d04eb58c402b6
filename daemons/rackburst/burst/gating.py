"""Which of a running job's maps the cloud could take without reading over the link. No I/O."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rackburst.model.gate import open_slots


class Tail(NamedTuple):
    """The share, in blocks of the input's listing."""

    input_blocks: int
    blocks: int
    # From the share's start, with no gap.
    arrived: int

    def holds(self, split: int, splits: int) -> bool:
        """Splits are taken to be spread evenly over the listing, as they are for whole blocks."""
        middle = (split + 0.5) * self.input_blocks / splits
        return 0 <= middle - (self.input_blocks - self.blocks) < self.arrived


class Front(NamedTuple):
    """A job's waiting tasks. The maps are as `open_slots` takes them."""

    local_maps: int
    queue: Sequence[bool]
    # Those that wait, once no map does, if the cloud was offered any of the job's maps.
    reducers: int = 0

    def offers(self, slots: int) -> int:
        """How many of so many free cloud slots it has maps for."""
        return open_slots(slots, 0, self.local_maps, self.queue)

    def less(self, granted: int) -> Front:
        """Without the tasks that are about to start in so many containers."""
        local = min(granted, self.local_maps)
        queue = self.queue[granted - local :]
        return Front(self.local_maps - local, queue, max(0, self.reducers - granted))


def front_of(waiting: Sequence[int], splits: int, at_submission: Tail, now: Tail) -> Front:
    """`waiting` are split numbers, in order."""
    others = [split for split in waiting if not at_submission.holds(split, splits)]
    return Front(len(waiting) - len(others), [now.holds(split, splits) for split in others])


def spread(
    sizes: Mapping[str, int],
    running: Mapping[str, int],
    fronts: Sequence[Front],
    with_reducers: bool = False,
) -> dict[str, int]:
    """The slots to open on each node. A node with none starts nothing as its tasks end."""
    room = sum(sizes.values())
    offered = sum(front.offers(room) + front.reducers * with_reducers for front in fronts)
    free = sorted((slot, node) for node in sizes for slot in range(running[node], sizes[node]))
    slots = dict.fromkeys(sizes, 0) | {node: slot + 1 for slot, node in free[:offered]}
    # A busy slot that is open is filled again before the next pass, so it needs a task too.
    spare = offered - len(free) - sum(running[node] for node in sizes if slots[node])
    for node in sizes:
        if not slots[node] and running[node] <= spare:
            slots[node] = running[node]
            spare -= running[node]
    return slots


def held_memory(running: Mapping[str, int], slot_mb: int, idle_on_premise: int) -> dict[str, int]:
    """The memory to leave on shut nodes, in MB: as near to what runs there as starts nothing new.

    A queue may use only what the nodes add up to, so each task on a node of no size would keep
    an on-premise slot idle. One MB less than its tasks, a node has no room when one of them ends.
    """
    # Two tasks that end at once do leave room, so that is risked only while a slot is idle.
    counted = running if idle_on_premise else dict.fromkeys(running, 1)
    held = {node: counted[node] * slot_mb - 1 for node, tasks in running.items() if tasks}
    if held and idle_on_premise == 1:
        # Those few MB are all that the last slot lacks.
        quietest = min(running, key=running.__getitem__)
        held[quietest] = held.get(quietest, 0) + len(held)
    return held
