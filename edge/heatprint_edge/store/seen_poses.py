"""The poses that a camera door has seen, kept on disk so that a restart forgets no film."""

import logging
from pathlib import Path

import numpy as np

from heatprint.camera.replays import POSES, REMEMBERED_POSES, SeenPoses
from heatprint.errors import HeatprintError
from heatprint_edge.store.mirrored import MirroredFile

_MOST_RECENT = 250
_POSE_BYTES = 96  # with room to spare

log = logging.getLogger(__name__)


class SeenPosesFile:
    """Keeps the poses in mirrored files, which outlast a full disk and a damaged block.

    The latest poses have a small file of their own, so that nobody waits for the large one to be
    written, and an SD card lasts. If the files cannot be used, that is only logged, since the
    random cues still stop most films.
    """

    def __init__(self, state: Path) -> None:
        self._all = MirroredFile(state / "seen-poses", REMEMBERED_POSES * _POSE_BYTES)
        self._recent = MirroredFile(state / "seen-poses-recent", _MOST_RECENT * _POSE_BYTES)
        earlier, recent = _read(self._all), _read(self._recent)
        self.seen = SeenPoses(np.vstack([earlier, recent]))
        self._saved = self.seen.added
        # The count of added poses at which the large file was written. An empty one is due now.
        self._gathered = self._saved - (len(recent) if len(earlier) else _MOST_RECENT)

    def save(self) -> None:
        """Write the poses, if any have been added."""
        poses, added = self.seen.poses, self.seen.added
        if added == self._saved:
            return
        self._saved = added
        try:
            if added - self._gathered > _MOST_RECENT:
                self._all.write(POSES.dump(poses))
                self._gathered = added
            self._recent.write(POSES.dump(poses[len(poses) - (added - self._gathered) :]))
        except OSError as error:
            log.warning("this presentation is remembered only until a restart: %s", error)


def _read(file: MirroredFile) -> np.ndarray:
    try:
        if file.path.exists():
            return POSES.load(file.read())
    except (HeatprintError, OSError) as error:
        log.warning("earlier presentations are forgotten: %s", error)
    return SeenPoses().poses
