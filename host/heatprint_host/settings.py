"""A host's settings file. docs/admin.md describes each key."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta

from heatprint.settings import Section

_Endpoint = Annotated[str, Meta(pattern=r"^tcp://\S+:\d+$")]
_Days = Annotated[float, Meta(gt=0, le=36_500)]


class Retention(Section, frozen=True):
    after_leaving_days: _Days = 30.0  # from a revocation, or from the person's expiry
    unused_days: _Days = 1095.0  # from an enrolled person's last entry


class Settings(Section, frozen=True):
    state: Path
    key_file: Path
    postgresql: Annotated[str, Meta(pattern=r"^postgres(ql)?://")] | None = None
    listen: _Endpoint = "tcp://0.0.0.0:5570"
    feed: _Endpoint | None = None
    metrics: Annotated[str, Meta(pattern=r"^\S+:\d+$")] | None = None
    retention: Retention = Retention()

    @property
    def database(self) -> Path | str:
        return self.postgresql or self.state / "site.db"
