"""What was measured on one cluster, link and cloud site. Rates are payload bytes a second."""

from msgspec import Struct


class Calibration(Struct, frozen=True, kw_only=True):
    # How many times longer reads take while data moves.
    alpha: float
    # B(t) as a line: nothing crosses for the delay after staging is asked for, then this rate.
    staging_rate: float
    staging_delay_seconds: float
    # What the link carries into the cloud, and out of it.
    goodput_in: float
    goodput_out: float
    cloud_nodes: int
    measured_at_ms: int
    # The link's nominal rate at the time, so that the figures can be scaled to another link.
    link: float | None = None
    # One undisturbed reader's rate. With it, alpha slows only the part of a map spent reading.
    read_rate: float | None = None
    # B(t) as it was seen: seconds since staging was asked for, and bytes in the cloud.
    arrivals: tuple[tuple[float, float], ...] = ()
