"""How a template follows its owner: which entries may refresh it, and when a refresh counts.

The enrolled template is never changed. A refreshed one, made of the enrolled references and the
newest entries, stands beside it. An impostor may have chosen those entries, so three rules keep
it from helping anybody but the owner:

1. An entry must be a sure match, and must match the *enrolled* template by itself. So refreshes
   cannot be chained to walk toward another hand.
2. The enrolled template has a veto. It must pass a hand outright on one count, its score or its
   signs of life, and nearly on the other. For a plate those signs include the owner's pattern of
   warm skin, which a hand of a similar shape seldom shares.
3. The refreshed template must accept that hand with room to spare. If it does not, the enrolled
   template's verdict stands, so a refresh adds nothing to the score of a hand that stays out.
"""

from collections.abc import Sequence
from typing import TypeVar

from msgspec.structs import replace

from heatprint.recognition.model import Features, Model, Template

T = TypeVar("T")

SURE_POINTS = 40.0  # that an entry needs
MATCH_SPARE_POINTS = 3.0  # above the threshold, that it needs against the enrolled template alone
NEAR_POINTS, NEAR_EVIDENCE = 6.0, 10.0  # by which a hand may fall short of the enrolled template
SPARE_POINTS, SPARE_EVIDENCE = 3.0, 2.0  # that it must have in hand against the refreshed one
REST_DAYS = 6.0  # between two refreshes of one hand
_MOST_ENTRIES = 2
_ENTRY_WEIGHT = 2  # in references


def newest(entries: Sequence[T]) -> list[T]:
    """Which of a hand's entries, given oldest first, count."""
    return list(entries[-_MOST_ENTRIES:])


def template_of(
    model: Model, references: Sequence[Features], entries: Sequence[Features]
) -> Template:
    """A hand's enrolled template and, if it has entries, the refreshed one beside it."""
    refreshed = model.template([*references, *_ENTRY_WEIGHT * [*entries]]).body if entries else None
    return replace(model.template(references), refreshed=refreshed)


def as_enrolled(template: Template) -> Template:
    """The template without its refreshes."""
    return replace(template, refreshed=None)


def latest(template: Template) -> Template:
    """The refreshed template by itself, or else the enrolled one."""
    return Template(template.model_hash, template.refreshed or template.body)
