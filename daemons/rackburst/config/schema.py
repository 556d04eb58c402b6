"""What rackburst.toml can say."""

from typing import Literal

from msgspec import Struct


class Site(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    racks: dict[str, list[str]]
    cloud: bool = False
    link: str | None = None
    node_slots: int | None = None
    price: float | None = None
    tenants: Literal["admitted", "all"] = "admitted"


class Config(Struct, frozen=True, forbid_unknown_fields=True, rename={"sites": "site"}):
    sites: list[Site]
    version: Literal[1] = 1

    def site_of_rack(self, rack: str) -> Site | None:
        return next((site for site in self.sites if rack in site.racks), None)

    @property
    def cloud_sites(self) -> list[Site]:
        return [site for site in self.sites if site.cloud]
