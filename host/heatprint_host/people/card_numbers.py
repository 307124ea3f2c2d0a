"""A card as the host stores and shows it: a number, and the length of its frame if that is known.

A plain number is kept as an int. Anything else is text, which `field_parsers.card` reads back:

- `W37:123:4567` has a length, a facility code and a number, in a format that is built in.
- `W40:987654321` has a length and the data bits.
- `"4611686018427387903"` is a plain number so large that a JSON reader would round it.
"""

import re
from collections.abc import Iterable

from heatprint.errors import BadInput
from heatprint.wire import card_codes, wiegand
from heatprint.wire.door_board import Card

StoredCard = int | str

_EXACT_IN_JSON = range(1 << 53)  # many readers hold each number as a double
_STORED_TEXT = re.compile(r"(?:W(\d\d):(?:(\d{1,9}):)?)?(\d{1,20})")


def stored(number: int, bits: int | None = None) -> StoredCard:
    """The one form in which this card is kept. Raises if no frame can carry it."""
    wiegand.check_fit(number, wiegand.LENGTHS[-1] if bits is None else bits)
    if bits is None:
        return number if number in _EXACT_IN_JSON else str(number)
    if bits not in wiegand.NUMBER_BITS:
        return f"W{bits}:{number}"
    facility, within = divmod(number, 1 << wiegand.NUMBER_BITS[bits])
    return f"W{bits}:{facility}:{within}"


def is_possible(card: Card) -> bool:
    """Whether a reader could have sent it."""
    return card.bits in wiegand.LENGTHS and card.number < 1 << wiegand.data_bits(card.bits)


def parts(card: StoredCard) -> tuple[int, int | None]:
    """A stored card's data bits, and its length if that is known."""
    if isinstance(card, int):
        return card, None
    if not (found := _STORED_TEXT.fullmatch(card)):
        raise BadInput(f"cannot read card {card[:40]!r}")
    bits, number = int(found[1]) if found[1] else None, int(found[3])
    return joined(int(found[2]), number, bits) if found[2] else number, bits


def joined(facility: int, number: int, bits: int | None) -> int:
    """The data bits that hold a facility code and the number within that facility.

    With no length given they are split as in 34 bits, which gives the same result as in 26.
    """
    length = 34 if bits is None else bits
    if length not in wiegand.NUMBER_BITS:
        raise BadInput(
            f"no facility code is known in {bits} bits: give the data bits as one number"
        )
    number_bits = wiegand.NUMBER_BITS[length]
    for what, value, width in (
        ("facility code", facility, wiegand.data_bits(length) - number_bits),
        ("number", number, number_bits),
    ):
        if value >> width:
            advice = "" if bits else ". Give a longer card's length, as in W37:123:456789"
            raise BadInput(
                f"card {facility}:{number}: its {what} is over {(1 << width) - 1}{advice}"
            )
    return facility << number_bits | number


def term(card: StoredCard) -> str:
    """The card's search term. It leaves out the length, so a number has only one holder."""
    return f"card {parts(card)[0]}"


def may_be_same(one: StoredCard, other: StoredCard) -> bool:
    """Whether a frame exists that a door would take for either card."""
    (number, bits), (other_number, other_bits) = parts(one), parts(other)
    if number != other_number:
        return False
    length = bits or other_bits
    return not length or all(
        card_codes.has_card(codes([card]), Card(number, length)) for card in (one, other)
    )


def distinct(cards: Iterable[StoredCard]) -> tuple[StoredCard, ...]:
    """A person's cards in their stored form: each once, with its length if any copy has one."""
    lengths: dict[int, int | None] = {}
    for number, bits in map(parts, cards):
        if bits and lengths.get(number) not in (None, bits):
            raise BadInput(f"card {number} is given with both {lengths[number]} and {bits} bits")
        lengths[number] = lengths.get(number) if bits is None else bits
    return tuple(stored(number, bits) for number, bits in lengths.items())


def codes(cards: Iterable[StoredCard]) -> tuple[int, ...]:
    """The cards as a door is sent them."""
    return tuple(code for card in cards for code in card_codes.codes_of(*parts(card)))


def other_spelling(card: StoredCard) -> str:
    """The data bits of a card with a length, or else how a 26-bit or 34-bit one is printed."""
    number, bits = parts(card)
    if bits in wiegand.NUMBER_BITS:
        return str(number)
    return "" if bits or number >> 32 else f"{number >> 16}:{number & 0xFFFF}"
