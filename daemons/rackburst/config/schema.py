"""What rackburst.toml can say."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

VERSION = 1
# Every level of an unknown host's rack has this label, so no site may use it for a rack.
UNMAPPED = "/unmapped"

_LARGEST = 1e9  # Also keeps out TOML's inf and nan.
Amount = Annotated[float, Meta(ge=0, le=_LARGEST)]
Ratio = Annotated[float, Meta(gt=0, le=_LARGEST)]
Count = Annotated[int, Meta(ge=1, le=100_000)]
Text = Annotated[str, Meta(min_length=1)]


class Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Site(Table, frozen=True):
    name: Text
    racks: dict[str, list[str]]
    cloud: bool = False
    link: str | None = None
    node_slots: Count | None = None
    price: Amount | None = None
    tenants: Literal["admitted", "all"] = "admitted"
    node_speed: Ratio | None = None
    boot_seconds: Amount | None = None
    drain_seconds: Amount | None = None
    billing_increment_seconds: Ratio | None = None
    billing_minimum_seconds: Amount | None = None
    price_per_gb_in: Amount | None = None
    price_per_gb_out: Amount | None = None


class Topology(Table, frozen=True):
    linked_maps: list[Text] = []


class Kerberos(Table, frozen=True):
    principal: Text | None = None
    keytab: Text | None = None


class Tls(Table, frozen=True):
    ca_file: Text | None = None


class Config(Table, frozen=True, rename={"sites": "site"}):
    sites: list[Site]
    version: Literal[1] = 1
    topology: Topology = Topology()
    kerberos: Kerberos = Kerberos()
    tls: Tls = Tls()

    def site_of_rack(self, rack: str) -> Site | None:
        return next((site for site in self.sites if rack in site.racks), None)

    @property
    def cloud_sites(self) -> list[Site]:
        return [site for site in self.sites if site.cloud]

    @property
    def on_premise_sites(self) -> list[Site]:
        return [site for site in self.sites if not site.cloud]

    @property
    def racks(self) -> dict[str, list[str]]:
        return {rack: hosts for site in self.sites for rack, hosts in site.racks.items()}
