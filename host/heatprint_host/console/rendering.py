"""The templates, and the few ways in which they spell values."""

from datetime import datetime
from typing import Any
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined

from heatprint.recognition.advice import refusal_sentences
from heatprint_host.audit import exporting, log_wording
from heatprint_host.audit.chain import Entry
from heatprint_host.people import card_numbers
from heatprint_host.support import dates, names


def render(template: str, **values: Any) -> str:
    return _templates.get_template(f"{template}.html").render(values)


def url(path: str, **query: object) -> str:
    """Names go in the query, where a slash or a pair of dots means nothing."""
    given = {name: value for name, value in query.items() if value}
    return f"{path}?{urlencode(given)}" if given else path


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}{'' if text.endswith('.') else '.'}"


def _local(moment: float | str, zone: ZoneInfo) -> datetime:
    if isinstance(moment, str):
        return datetime.fromisoformat(moment).astimezone(zone)
    return datetime.fromtimestamp(moment, zone)


def _advice(entry: Entry) -> str:
    """What a refusal's record tells of its cause. It gives scores away, so it is for admins."""
    if entry["kind"] != "decision":
        return ""
    found = refusal_sentences(entry.get("reason"), entry.get("score"), entry.get("liveness"))
    return " ".join(found)


_templates = Environment(
    loader=PackageLoader("heatprint_host.console"),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals["url"] = url
_templates.filters |= {
    "json": lambda value: msgspec.json.encode(value).decode(),
    "local": _local,
    "entry_time": exporting.local_time,
    "entry_title": log_wording.title,
    "entry_details": log_wording.details,
    "entry_advice": _advice,
    "other_spelling": card_numbers.other_spelling,
    "start": dates.start_text,
    "expiry": dates.expiry_text,
    "sentence": sentence,
    "some": names.some,
    "words": lambda code: code.replace("_", " "),
    "thousands": "{:,}".format,
}
