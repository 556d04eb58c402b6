"""The published makespan bounds, with nothing added."""

from rackburst.model.profile import JobProfile


def usable_map_slots(
    on_premise: int, all_slots: int, cloud_bytes: float, bytes_per_map: float
) -> float:
    """k_Mi: every block in the cloud makes one more cloud slot usable."""
    if not bytes_per_map:
        return all_slots
    return min(all_slots, on_premise + cloud_bytes / bytes_per_map)


def map_bounds(job: JobProfile, slots: float, alpha: float = 1.0) -> tuple[float, float]:
    count, mean = len(job.map_seconds), alpha * job.maps.mean
    return mean * count / slots, mean * (count - 1) / slots + job.maps.longest


def reduce_bounds(job: JobProfile, slots: int) -> tuple[float, float]:
    """The shuffle and reduce terms, which a burst leaves as they are."""
    count = len(job.reducers)
    if not count:
        return 0.0, 0.0
    low = job.first_shuffle.mean + job.reduces.mean * count / slots
    high = job.first_shuffle.longest + job.reduces.mean * (count - 1) / slots + job.reduces.longest
    if count > slots:
        low += job.later_shuffle.mean * (count / slots - 1)
        high += job.later_shuffle.mean * ((count - 1) / slots - 1) + job.later_shuffle.longest
    return low, high
