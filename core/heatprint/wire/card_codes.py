"""How a door is told of a person's cards, and which frames it then takes for them.

Two different cards can have the same data bits in frames of different lengths. So a card is sent
as an exact code where its length is known, and otherwise as its plain number. An exact code is
negative, which no frame's number is, so a terminal that knows no exact codes matches none.
"""

from collections.abc import Sequence

from heatprint.wire.door_board import Card

_SHORT_LENGTHS = (26, 34)  # a reader can be set to send a 26-bit card in either
_SHORT_NUMBERS = range(1 << 24)  # all that a 26-bit card can have


def exact_code(card: Card) -> int:
    """The data bits with a 1 in front to mark their length, negated. It fits 64 bits."""
    return -(1 << card.bits - 2 | card.number)


def codes_of(number: int, bits: int | None) -> tuple[int, ...]:
    """What a door is sent for one card. `bits` is None if its length is not known."""
    if bits is None:
        return (number,)
    exact = exact_code(Card(number, bits))
    # The plain number is for terminals that read only these lengths, and know no exact codes.
    return (number, exact) if bits in _SHORT_LENGTHS else (exact,)


def decoded(codes: Sequence[int]) -> dict[int, int | None]:
    """Each card's number, in order, with its length if that is known."""
    cards: dict[int, int | None] = {}
    for code in codes:
        if code < 0:
            top = (-code).bit_length() - 1
            cards[-code - (1 << top)] = top + 2
        else:
            cards.setdefault(code, None)
    return cards


def has_card(codes: Sequence[int], card: Card) -> bool:
    """Whether the card that was presented is one of these.

    A plain number that a 26-bit card could have stands for such a card, and not for a longer one
    with zeros in front. A larger plain number stands for those data bits at any length.
    """
    cards = decoded(codes)
    if card.number not in cards:
        return False
    if bits := cards[card.number]:
        return card.bits == bits
    return card.bits in _SHORT_LENGTHS or card.number not in _SHORT_NUMBERS
