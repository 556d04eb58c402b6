"""When the ApplicationMaster asks for reducers. Once asked for, they outrank maps."""

from collections import deque
from math import ceil, inf

from rackburst.model.profile import HEARTBEAT_SECONDS, JobProfile

# How long the guard keeps a job's reducers waiting for cloud slots. Reducers.java has the rule.
_PATIENCE_SECONDS = 5.0


def ask_delay(job: JobProfile, phase: float) -> float:
    """How much later than the map that earns a reducer another must end, to hand it its slot.

    The ApplicationMaster decides on the heartbeat that comes `phase` of a period after that map's
    end, and asks on the next. A slot is given away half a heartbeat before its next task starts.
    Slots freed in between go to maps, which can cost the reducer a whole wave.
    """
    return max(0.0, (phase + 1.5) * HEARTBEAT_SECONDS - job.slot_gap_seconds)


class ReducerAsks:
    def __init__(self, job: JobProfile, headroom: int, ask_seconds: float) -> None:
        self._ask_seconds = ask_seconds
        maps, self._size = len(job.map_seconds), job.slots_per_reducer
        self._total = self.unplaced = len(job.reducers)
        self._slow_start = ceil(job.slow_start * maps)
        self._per_map = headroom / maps / self._size
        self._most_beside_maps = min(headroom * job.reducer_ramp_limit, headroom - 1) / self._size
        # When each ask reaches the scheduler, and how many reducers it adds.
        self._on_the_way: deque[tuple[float, int]] = deque()
        self._asked = self._wanted = 0
        self._held = 0.0
        self._patient_until = inf

    def review(self, now: float, maps_done: int, maps_left: int) -> float | None:
        """Ramp up with progress. Return when a new ask arrives, if one is made."""
        if maps_done < self._slow_start:
            return None
        allowed = self._total
        if maps_left:
            allowed = min(allowed, int(min(maps_done * self._per_map, self._most_beside_maps)))
        if allowed <= self._asked:
            return None
        self._on_the_way.append((now + self._ask_seconds, allowed - self._asked))
        self._asked = allowed
        return now + self._ask_seconds

    def place(self, now: float, slots: int) -> tuple[int, int]:
        """Offer free slots. Return how many are taken, and how many reducers then start."""
        if not self._waiting(now):
            return 0, 0
        taken = min(slots, max(0, ceil(self._wanted * self._size - self._held)))
        started = min(self._wanted, int((self._held + taken) / self._size + 1e-9))
        self._held += taken - started * self._size
        self._wanted -= started
        self.unplaced -= started
        return taken, started

    def holds_back(self, now: float, on_premise: int, maps_part: float) -> bool:
        """Whether the guard keeps them off the premises, which ran that part of the maps."""
        waiting = self._waiting(now)
        asked = self._total - self.unplaced + waiting
        if not waiting or maps_part >= 0.5 or on_premise + 0.5 < maps_part * asked:
            return False
        self._patient_until = min(self._patient_until, now + _PATIENCE_SECONDS)
        return now < self._patient_until

    def _waiting(self, now: float) -> int:
        while self._on_the_way and self._on_the_way[0][0] <= now:
            self._wanted += self._on_the_way.popleft()[1]
        return self._wanted

    @property
    def next_arrival(self) -> float | None:
        return self._on_the_way[0][0] if self._on_the_way else None
