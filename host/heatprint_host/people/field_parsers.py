"""Cards, groups and other fields, as people write them in a spreadsheet or a form.

What could be read in two ways is refused: a misread card would let a stranger's card in.
"""

import re
from functools import lru_cache

from heatprint.errors import BadInput
from heatprint.wire import wiegand
from heatprint_host.people import card_numbers
from heatprint_host.people.card_numbers import StoredCard
from heatprint_host.support import names

_CARD_SEPARATOR = re.compile(r"[;|\r\n]|(?<=\d{4}), (?=\d{4})|, (?=[Ww]\d\d:)")
_WITH_LENGTH = re.compile(r"w(\d\d) ?: ?(.+)")
_FORMAT_NAMES = {"h10301": 26, "h10306": 34, "h10302": 37, "h10304": 37, "c1k35s": 35, "c1k48s": 48}
_FORMAT_LENGTH = re.compile(r"\b(?:w|wiegand)?([2-6]\d)(?:[- ]?bits?)?\b")
_SPREADSHEET_DIGITS = 15  # it keeps so many, and turns the rest into zeros
_WHOLE = re.compile(r"(\d{1,20}|\d{1,3}(,\d{3}){2,5}|\d{1,3}(\.\d{3}){2,5})([.,]00?)?")
_FACILITY_AND_NUMBER = re.compile(r"(?:fc:? ?)?(\d{1,9})(?: ?[:/-] ?|,? cn:? ?)(\d{1,9})")
_WITH_DECIMALS = re.compile(r"(\d+)[.,]00?")
_HEXADECIMAL = re.compile(r"0x[0-9a-f]{1,16}")
_MANGLED = {
    r"[\d.,]+e[+-]\d+": "was rounded by a spreadsheet",
    r"\d+:\d\d:\d\d.*|.* [ap]m|\d+[.,]\d{6,}": "was turned into a time by a spreadsheet",
    r"\d+[-/.]\d+[-/.]\d+|(\d+[-/. ]+)?[^\W\d]{3,4}[-/. ]+\d+|\d+[-/. ]+[^\W\d]{3,4}": (
        "was turned into a date by a spreadsheet"
    ),
}

_NOTHING = re.compile(
    r"-*|n[/.]?a\.?|none|null|nil|never|not set|unlimited|no (expiry|expiration|end date)"
    r"|0000-00-00( 00:00:00)?"
)
_YES = {"yes", "y", "true", "1", "x", "✓"}
_NO = {"no", "n", "false", "0", ""}


def card(text: str, facility: str | None = None, bits: int | None = None) -> StoredCard:
    """One card: its data bits or FACILITY:NUMBER, after its length if that is given, as `W37:`."""
    if sized := _WITH_LENGTH.fullmatch(text.lower()):
        if bits not in (None, int(sized[1])):
            raise BadInput(f"card {text} does not have {bits} bits")
        text, bits = sized[2], int(sized[1])
    return card_numbers.stored(_data_bits(text, facility, bits), bits)


def cards(
    text: str, facility: str | None = None, bits: int | None = None
) -> tuple[StoredCard, ...]:
    """Any number of cards. `facility` and `bits` come from columns of their own, if any."""
    return tuple(card(one, facility, bits) for one in split_cards(text))


def split_cards(text: str) -> list[str]:
    return [one for part in _CARD_SEPARATOR.split(text) if (one := part.strip())]


def card_term(text: str) -> str:
    """The search term of a card that somebody typed, with or without `card:` before it."""
    return card_numbers.term(card(text.removeprefix("card:").strip()))


def refuse_rounded_card(cell: str) -> None:
    """Raise if a cell is a long number that ends as it would once a spreadsheet had cut it."""
    written = str(_whole(cell, "card")) if _WHOLE.fullmatch(cell) else ""
    if set(written[_SPREADSHEET_DIGITS:]) == {"0"}:
        raise BadInput(
            f"card {cell} may have been rounded by a spreadsheet: format the column as text and "
            "enter it again or, if it is right, put an apostrophe before it"
        )


@lru_cache(maxsize=4096)
def card_length(text: str) -> int | None:
    """The length of frame that a card format's name gives, as `37`, `35-bit` and `H10304` do.

    A name such as `Standard` gives none. Nor does `32-bit CSN`, since a reader adds parity to that,
    or a 26-bit format, whose plain numbers match no longer card as they are.
    """
    spelt = text.lower().replace("_", " ")
    lengths = {int(length) for length in _FORMAT_LENGTH.findall(spelt)}
    lengths |= {length for name, length in _FORMAT_NAMES.items() if name in spelt}
    if len(lengths) > 1 or (not lengths and re.search("corp.*1000", spelt)):
        raise BadInput(f"card format {text[:40]!r} does not give one length: write it in bits")
    length = lengths.pop() if lengths else None
    is_frame = length in wiegand.NUMBER_BITS or spelt.isdecimal()
    return length if is_frame and length != 26 else None


@lru_cache(maxsize=4096)
def groups(text: str) -> tuple[str, ...]:
    parts = re.split(r"[,;|\r\n]", text)
    return tuple(names.group(part) for part in parts if part.strip())


def digits(text: str) -> str | None:
    """A typed id. Its leading zeros count; the decimals that a program gave it do not."""
    whole = _WITH_DECIMALS.fullmatch(text)
    return whole[1] if whole else text or None


def is_nothing(text: str) -> bool:
    """Whether a cell is empty, or says in one of the usual ways that there is no value."""
    return bool(_NOTHING.fullmatch(text.lower()))


def yes_or_no(text: str) -> bool:
    if text.lower() not in _YES | _NO:
        raise BadInput(f"{text[:40]!r} is neither yes nor no")
    return text.lower() in _YES


def _data_bits(text: str, facility: str | None, bits: int | None) -> int:
    if both := _FACILITY_AND_NUMBER.fullmatch(text.lower()):
        if facility and _whole(facility, "facility code") != int(both[1]):
            raise BadInput(f"card {text} is not of facility {facility}")
        return card_numbers.joined(int(both[1]), int(both[2]), bits)
    number = _whole(text, "card")
    if facility:
        return card_numbers.joined(_whole(facility, "facility code"), number, bits)
    if facility is not None and number < 1 << wiegand.NUMBER_BITS.get(bits or 26, 0):
        raise BadInput(f"card {text} has no facility code: write 0 if that is what it is")
    return number


def _whole(text: str, what: str) -> int:
    spelt = text.lower()
    if whole := _WHOLE.fullmatch(spelt):
        return int(whole[1].replace(",", "").replace(".", ""))
    if _HEXADECIMAL.fullmatch(spelt):
        return int(spelt, 16)
    for pattern, cause in _MANGLED.items():
        if re.fullmatch(pattern, spelt[:40]):
            raise BadInput(
                f"{what} {text!r} {cause}: format the column as text, and enter it again"
            )
    raise BadInput(
        f"cannot read {what} {text[:40]!r}: write plain digits, 0x and hexadecimal, or "
        "facility:number, with ; between two cards"
    )
