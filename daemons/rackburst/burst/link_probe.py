"""Time the link in each direction, with files that only the cloud stores."""

import os
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, cycle, islice

from rackburst.hadoop.webhdfs import Policy, WebHdfs

PROBE_SECONDS = 10
_STREAMS = 6
_LARGEST_PIECE_BYTES = 32 * 2**20
_SMALLEST_PIECE_BYTES = 64 * 2**10
# Pieces of one size would all end together, and leave the link idle while they are closed.
_PIECE_SHARES = (0.3, 1.0, 0.5, 0.8, 0.4, 0.9, 0.6)


def piece_sizes(link: float) -> list[int]:
    """As much as the declared link carries in the probe's time."""
    largest = min(max(link, _SMALLEST_PIECE_BYTES), _LARGEST_PIECE_BYTES)
    mean = largest * sum(_PIECE_SHARES) / len(_PIECE_SHARES)
    shares = islice(cycle(_PIECE_SHARES), max(_STREAMS, round(link * PROBE_SECONDS / mean)))
    return [int(largest * share) for share in shares]


def measure_link(files: WebHdfs, folder: str, link: float) -> tuple[float, float]:
    """Payload bytes a second into the cloud, and out of it."""
    files.make_folder(folder)
    files.set_policy(folder, Policy.ALL_SSD)
    sizes = piece_sizes(link)
    # Random, so that a tunnel that compresses cannot flatter the link.
    noise = os.urandom(max(sizes))
    written = []

    def send(number: int) -> int:
        # With one replica, the bytes cross the link once whichever DataNode takes them.
        files.write(f"{folder}/{number}", noise[: sizes[number]], replication=1)
        written.append(number)
        return sizes[number]

    def warm_up(number: int) -> int:
        files.write(f"{folder}/warm-{number}", noise[:1024], replication=1)
        return len(files.read(f"{folder}/warm-{number}"))

    # A DataNode takes seconds over its first web request.
    _rate(warm_up, range(4 * _STREAMS))
    rate_in = _rate(send, range(len(sizes)))
    rate_out = _rate(lambda number: len(files.read(f"{folder}/{number}")), sorted(written))
    files.delete(folder, recursive=True)
    return rate_in, rate_out


def _rate(move: Callable[[int], int], pieces: Iterable[int]) -> float:
    began = time.monotonic()
    finished: list[tuple[float, int]] = []

    def move_in_time(number: int) -> None:
        # The real link may be far slower than the declared one.
        if time.monotonic() - began < PROBE_SECONDS:
            size = move(number)
            finished.append((time.monotonic() - began, size))

    with ThreadPoolExecutor(_STREAMS) as pool:
        list(pool.map(move_in_time, pieces))
    # Whatever had arrived by some moment proves a rate. The best proof leaves out the end,
    # when one stalled stream may keep the clock running on an idle link.
    times, sizes = zip(*sorted(finished), strict=True)
    return float(
        max(total / moment for total, moment in zip(accumulate(sizes), times, strict=True))
    )
