"""What an admin or a staff list says of a person: their name, credentials, groups and dates."""

import re
import time
import unicodedata
from collections.abc import Mapping
from math import inf
from typing import Any
from zoneinfo import ZoneInfo

import msgspec
from msgspec.structs import replace

from heatprint.errors import BadInput
from heatprint_host.people import card_numbers, field_parsers
from heatprint_host.people.card_numbers import StoredCard
from heatprint_host.support import dates, names

MAX_CARDS = 16
MAX_GROUPS = 100
_LAST_UTC = 253_402_387_200  # a day after the year 9999 ends


class Details(msgspec.Struct, frozen=True):
    """The fields of a person that can be set. Only `checked` details may be stored."""

    name: str
    cards: tuple[StoredCard, ...] = ()
    groups: tuple[str, ...] = ()
    typed_id: str | None = None
    duress_id: str | None = None
    card_only: bool = False
    expires_utc: float | None = None
    reference: str | None = None  # the site's own number for the person
    starts_utc: float | None = None

    def checked(self) -> "Details":
        """These details in their stored form, or an error that says what is wrong with them."""
        if len(self.cards) > MAX_CARDS or len(self.groups) > MAX_GROUPS:
            raise BadInput(f"a person has at most {MAX_CARDS} cards and {MAX_GROUPS} groups")
        for typed in (self.typed_id, self.duress_id):
            if typed is not None and not re.fullmatch("[0-9]{1,12}", typed):
                raise BadInput(f"typed id {typed!r} is not 1 to 12 digits")
        if self.duress_id and self.duress_id == self.typed_id:
            raise BadInput("the duress id must differ from the typed id")
        for what, utc in (("start", self.starts_utc), ("expiry", self.expires_utc)):
            if utc is not None and not 0 < utc < _LAST_UTC:
                raise BadInput(f"the {what} is not between the years 1970 and 9999")
        if (self.starts_utc or 0) >= (self.expires_utc or inf) > time.time():
            raise BadInput("the access would expire before it starts")
        if self.card_only and not self.cards:
            raise BadInput("card-only access needs a card")
        return replace(
            self,
            name=names.clean(self.name, "name"),
            cards=card_numbers.distinct(self.cards),
            groups=tuple(sorted({names.group(group) for group in self.groups})),
            reference=names.clean(self.reference, "reference") if self.reference else None,
        )

    def is_narrower_than(self, old: "Details") -> bool:
        """Whether going back to the old details could let in someone whom these keep out."""
        return (
            not set(old.cards) <= set(self.cards)
            or not set(old.groups) <= set(self.groups)
            or old.typed_id not in (None, self.typed_id)
            or old.duress_id not in (None, self.duress_id)
            or old.card_only > self.card_only
            or (old.expires_utc or inf) > (self.expires_utc or inf)
            or (old.starts_utc or 0) < (self.starts_utc or 0)
        )

    @property
    def has_expired(self) -> bool:
        return (self.expires_utc or inf) <= time.time()

    @property
    def reference_key(self) -> str:
        """The reference as it is compared, whatever its case, spacing and encoding of accents."""
        return " ".join(unicodedata.normalize("NFC", self.reference or "").casefold().split())

    def fields_unlike(self, other: "Details") -> list[str]:
        return [
            name for name in self.__struct_fields__ if getattr(self, name) != getattr(other, name)
        ]

    def without(self, credential: str) -> "Details":
        """These details, less one of their cards or typed ids, written as in `credentials`."""
        cards = tuple(card for card in self.cards if card_numbers.term(card) != credential)
        typed = {
            name: None
            for name in ("typed_id", "duress_id")
            if f"typed id {getattr(self, name)}" == credential
        }
        return replace(self, cards=cards, card_only=self.card_only and bool(cards), **typed)

    def credentials(self) -> list[str]:
        """The search terms that no two people may share: cards, typed ids and the reference."""
        typed = [f"typed id {typed}" for typed in (self.typed_id, self.duress_id) if typed]
        reference = [f"reference {self.reference.casefold()}"] if self.reference else []
        return [*map(card_numbers.term, self.cards), *typed, *reference]


def parse_fields(given: Mapping[str, Any], zone: ZoneInfo) -> dict[str, Any]:
    """Fields that were typed into a command, a form or a request, as `Details` holds them.

    `cards` is a list of texts. `starts` and `expires` are texts too, or None for no such date.
    """
    fields = dict(given)
    if "cards" in fields:
        cards = (names.clean(card, "card") for card in fields["cards"])
        fields["cards"] = tuple(map(field_parsers.card, cards))
    if "groups" in fields:
        fields["groups"] = tuple(fields["groups"])
    for name, read in ("starts", dates.start_utc), ("expires", dates.expiry_utc):
        if name in fields:
            text = fields.pop(name)
            fields[f"{name}_utc"] = None if text is None else read(names.clean(text, "date"), zone)
    return fields
