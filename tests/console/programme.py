"""A clinic with two sites and second reading, and its people."""

import httpx

from store.clinics import update_clinic
from store.keys import create_key
from store.sites import add_site
from store.store import Store

_STAFF = {
    "North camera": ("photographer", "north"),
    "South camera": ("photographer", "south"),
    "First reader": ("grader", None),
    "Second reader": ("grader", None),
    "Third reader": ("arbitrator", None),
    "Records office": ("officer", None),
}


def staff_of(service, clinic):
    """A client for each, by name."""
    store = Store(service.settings)
    with store.database.write() as connection:
        for site in ("north", "south"):
            add_site(connection, clinic, site)
        update_clinic(connection, clinic, second_reading_percent=0)
        keys = {
            name: create_key(connection, clinic, name=name, role=role, site=site)
            for name, (role, site) in _STAFF.items()
        }
    store.database.close()
    return {
        name: httpx.Client(base_url=service.url, headers={"Authorization": f"Bearer {key}"}, timeout=180, verify=False)
        for name, key in keys.items()
    }
