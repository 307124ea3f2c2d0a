"""The differences between a staff list and the site, in words for an admin."""

from typing import Literal
from zoneinfo import ZoneInfo

import msgspec

from heatprint.support.printable import printable
from heatprint_host.people.details import Details
from heatprint_host.people.list_differences import (
    Difference,
)
from heatprint_host.support import dates

Action = Literal["add", "change", "suspend", "resume"]


class Change(msgspec.Struct, frozen=True):
    """One person's difference, in words."""

    action: Action
    reference: str
    name: str
    row: int | None  # None for somebody whom the list no longer has
    details: list[str]  # such as "groups lab, staff (was lab)"

    @property
    def line(self) -> str:
        details = f": {'; '.join(self.details)}" if self.details else ""
        return printable(f"{self.action.capitalize()} {self.name} ({self.reference}){details}")


def in_words(difference: Difference, zone: ZoneInfo) -> Change | None:
    """None if the person's status and details stay as they are."""
    before, entry, status, record = difference
    new = record.details
    old = before.record.details if before else Details(new.name, reference=new.reference)
    details = [_phrase(name, old, new, zone) for name in new.fields_unlike(old)]
    action: Action = "change"
    if not before:
        action, details = "add", details + ["suspended"] * (status == "suspended")
    elif status != before.status:
        action = "suspend" if status == "suspended" else "resume"
        details += [] if entry else ["no longer listed"]
    elif not details:
        return None
    return Change(action, new.reference or "", new.name, entry.row if entry else None, details)


def _phrase(name: str, old: Details, new: Details, zone: ZoneInfo) -> str:
    def spelt(value: object) -> str:
        if isinstance(value, tuple):
            return ", ".join(map(str, value))
        if isinstance(value, float):
            spell = dates.start_text if name == "starts_utc" else dates.expiry_text
            return spell(value, zone)
        return "yes" if value is True else str(value or "")

    label = name.removesuffix("_utc").replace("_", " ")
    if name in ("typed_id", "duress_id"):  # a listing of differences is often mailed or logged
        return f"another {label}" if getattr(new, name) else f"no {label}"
    was, becomes = spelt(getattr(old, name)), spelt(getattr(new, name))
    return f"{label} {becomes or 'none'}" + (f" (was {was})" if was else "")
