"""The templates, and the few ways in which they spell values."""

from datetime import datetime, time, timedelta
from typing import Any
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from jinja2 import Environment, PackageLoader, StrictUndefined

from heatprint_host import names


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


def _expiry(utc: float, zone: ZoneInfo) -> str:
    """As `rules.parse_moment` reads it: the last day, unless access ends within one."""
    last = datetime.fromtimestamp(utc - 1, zone)
    if last.time() == time(23, 59, 59):
        return last.date().isoformat()
    return (last + timedelta(seconds=1)).strftime("%Y-%m-%dT%H:%M:%S")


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
    "local": _local,
    "expiry": _expiry,
    "sentence": sentence,
    "some": names.some,
    "words": lambda code: code.replace("_", " "),
    "thousands": "{:,}".format,
}
