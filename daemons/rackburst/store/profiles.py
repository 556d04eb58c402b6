"""Profiles, kept by name so that advice outlives the history server's seven days."""

from rackburst.model.profile import Profile
from rackburst.store.records import Shelf

_SHELF = Shelf("profiles", Profile, keep=20)


def save_profile(name: str, profile: Profile) -> None:
    _SHELF.save(name, profile)


def latest_profile(name: str) -> Profile | None:
    return _SHELF.latest(name)
