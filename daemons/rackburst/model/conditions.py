"""A setup with its gaps filled, and the assumptions that filled them."""

from math import ceil

from rackburst.model.link import Network
from rackburst.model.profile import BETWEEN_JOBS_SECONDS, JobProfile, Profile
from rackburst.model.setup import Setup

ASSUMED_LINK = 10**9 / 8
# TCP payload in a full Ethernet frame, less HDFS's checksums.
GOODPUT = 1448 / 1514 * 512 / 516
# HDFS's defaults: every 3 s, a DataNode is handed blocks until it is sending 2.
_ROUND_SECONDS = 3.0
_STREAMS_PER_DATANODE = 2
STAGING_DELAY_SECONDS = 4.0


class Conditions:
    def __init__(self, profile: Profile, setup: Setup) -> None:
        job, calibration = profile.main_job, setup.calibration
        self._setup = setup
        self.slots = setup.slots or profile.slots
        slots_per_host = ceil(job.slots / job.hosts) if job.hosts else 2
        self.node_slots = setup.cloud.node_slots or slots_per_host
        self._datanodes = max(job.hosts or 1, self.slots // max(slots_per_host, self.node_slots))
        self.bytes_per_map = job.input_bytes / len(job.map_seconds)
        self.dilution = 1 + setup.dataset.other_bytes / (job.input_bytes or 1)
        gaps = (setup.between_jobs_seconds, profile.between_jobs_seconds, BETWEEN_JOBS_SECONDS)
        self.between_jobs_seconds = next(gap for gap in gaps if gap is not None)

        self.alpha = self.map_slowdown = calibration.alpha if calibration else 1.0
        self.staging_delay_seconds = STAGING_DELAY_SECONDS
        self.rate_in = self.rate_out = (setup.cloud.link or ASSUMED_LINK) * GOODPUT
        if calibration:
            self.staging_delay_seconds = calibration.staging_delay_seconds
            allowed = setup.cloud.link or float("inf")
            self.rate_in = min(allowed, calibration.goodput_in)
            self.rate_out = min(allowed, calibration.goodput_out)
            if calibration.read_rate and job.maps.mean:
                reading = min(1.0, self.bytes_per_map / calibration.read_rate / job.maps.mean)
                self.map_slowdown = 1 + (self.alpha - 1) * reading

    def slots_for(self, job: JobProfile, nodes: int) -> tuple[int, int]:
        """The on-premise and the cloud slots that `job` may use."""
        everything = self.slots + nodes * self.node_slots
        limit = min(
            everything, self._setup.queue_limit or everything, job.running_limit or everything
        )
        return min(self.slots, limit), max(0, limit - self.slots)

    def network(self, diluted: bool = False) -> Network:
        """`diluted`: staging is spread over everything in HDFS, and only the input counts."""
        streams = _STREAMS_PER_DATANODE * self._datanodes
        rate = streams * self.bytes_per_map / _ROUND_SECONDS
        if calibration := self._setup.calibration:
            rate = calibration.staging_rate
        return Network(
            self.rate_in,
            self.rate_out,
            streams,
            min(rate, self.rate_in) or self.rate_in,
            self.bytes_per_map * (streams - 1) / 2,
            1 / self.dilution if diluted else 1.0,
        )
