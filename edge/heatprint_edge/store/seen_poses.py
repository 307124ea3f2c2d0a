"""The poses that a camera door has seen, kept on disk so that a restart forgets no film."""

import logging
from pathlib import Path

from heatprint.camera.replays import POSES, SeenPoses
from heatprint.errors import HeatprintError
from heatprint_edge.store.mirrored import MirroredFile

_ROOM_BYTES = 1800 << 10  # for all the poses that are remembered

log = logging.getLogger(__name__)


class SeenPosesFile:
    """Mirrored, so that neither a full disk nor a damaged block lets a film be played again.

    A worse fault is logged and shuts nobody out, since the random cues still stop most films.
    """

    def __init__(self, state: Path) -> None:
        self._file, self.seen = MirroredFile(state / "seen-poses", _ROOM_BYTES), SeenPoses()
        try:
            if self._file.path.exists():
                self.seen = SeenPoses(POSES.load(self._file.read()))
        except (HeatprintError, OSError) as error:
            log.warning("earlier presentations are forgotten: %s", error)
        self._saved = self.seen.poses

    def save(self) -> None:
        """Write the poses, if any have been added."""
        if self.seen.poses is not self._saved:
            self._saved = self.seen.poses
            try:
                self._file.write(POSES.dump(self._saved))
            except OSError as error:
                log.warning("this presentation is remembered only until a restart: %s", error)
