"""The plate in hardware/, as heat sees it: worked out from its parts, and fitted to nothing.

A thermistor stands on the laminate, under a film. Heat reaches it through a spot of the hand no
wider than itself, and leaves through a like spot of the board. Both hold it firmly, so it
jumps to about a third of the hand's contrast. It then creeps, as the whole board warms through
the air under the film. Each sensor is one chain of nodes:

    depths of the hand - shells around the spot - thermistor - shells in the board - the board

Besides, the hand's surface warms the board across the air, and the board spreads and loses heat.
"""

from dataclasses import dataclass

import numpy as np

from heatprint.plate.geometry import NEIGHBOURS, PITCH_MM, SENSORS
from heatprint.simulation.materials import AIR, COPPER, FR4, POLYIMIDE, Material
from heatprint.simulation.things import Thing

_PITCH_M = PITCH_MM / 1000
_CELL_M2 = _PITCH_M**2
_LAYERS_M = np.array([6.4, 3.2, 1.6, 0.8, 0.4]) / 1000  # of the hand, from within to its surface
_SHELLS, _OUTER_SHELL_M = 3, 2.2e-3
_THERMISTOR = len(_LAYERS_M) + _SHELLS  # its place in the chain
_SURFACE = len(_LAYERS_M) - 1
_STANDOFF_M = 0.6e-3  # of skin that lies over the film without pressing on it


@dataclass(frozen=True)
class Board:
    """The defaults are the build that hardware/BUILDING.md specifies."""

    film_m: float = 50e-6  # with its adhesive
    laminate_m: float = 1.6e-3
    copper_m: float = 35e-6  # on the outer layers, with its plating
    track_m: float = 0.127e-3  # the width of each of a thermistor's two tracks
    tracks_between: float = 2.0  # that run from one sensor's cell to each neighbour's
    thermistor_j_k: float = 1.1e-3  # 1 x 0.5 x 0.5 mm of ceramic, and its solder
    touched_m2: float = 3e-6  # of film that skin presses onto it and its joints
    pads_m: float = 0.35e-3  # the radius of a half sphere that feeds the laminate as its pads do
    contact_w_m2k: float = 3000.0  # between dry skin and the film, under a light load
    air_m: float = 0.5e-3  # between film and laminate: the thermistor's height
    loss_w_m2k: float = 10.0  # from each face, by convection and radiation


class BoardHeat:
    """The temperatures in a board and in whatever lies on it."""

    step_s = 0.05

    def __init__(self, board: Board, room_c: float, joints: np.ndarray) -> None:
        """`joints` is each thermistor's conductance to the film, as a multiple of the usual."""
        self._board, self._joints = board, joints
        track_w_m_k = COPPER.conductivity_w_mk * board.copper_m * board.track_m
        shells, self._board_links = _shells(FR4, board.pads_m, board.laminate_m, 2 * track_w_m_k)
        whole = FR4.capacity_j_m3k * board.laminate_m * _CELL_M2
        self._board_capacities = [board.thermistor_j_k, *shells, whole - shells.sum()]
        # Six neighbours share what a square grid would give to four.
        sheet_w_k = 2 / 3 * FR4.conductivity_w_mk * board.laminate_m
        self._leak_w_k = sheet_w_k + board.tracks_between * track_w_m_k / _PITCH_M
        self._celsius = np.full((_THERMISTOR + len(self._board_capacities), SENSORS), float(room_c))

    def touch(self, thing: Thing) -> None:
        board, material = self._board, thing.material
        self._next: dict[tuple[float, float], np.ndarray] = {}  # by step and room, once worked out
        shells, shell_links = _shells(material, np.sqrt(board.touched_m2 / (2 * np.pi)))
        layers = material.capacity_j_m3k * _CELL_M2 * _LAYERS_M
        layer_links = material.conductivity_w_mk * _CELL_M2 * 2 / (_LAYERS_M[1:] + _LAYERS_M[:-1])
        links = [*layer_links, *shell_links[::-1], *self._board_links, 0.0]
        self._capacities = np.array([*layers, *shells[::-1], *self._board_capacities])
        self._links = np.tile(np.array(links)[:, None], SENSORS)
        # Skin that does not press on a thermistor still reaches it, and the board, across the air.
        cover = thing.contact if thing.cover is None else thing.cover
        film_m2k_w = board.film_m / POLYIMIDE.conductivity_w_mk
        pressed_w_m2k = thing.contact / (film_m2k_w + 1 / board.contact_w_m2k)
        apart_w_m2k = cover * (1 - thing.contact) * AIR.conductivity_w_mk / _STANDOFF_M
        film_w_k = self._joints * board.touched_m2 * (pressed_w_m2k + apart_w_m2k)
        spot_w_k = self._links[_THERMISTOR - 1]
        self._links[_THERMISTOR - 1] = film_w_k * spot_w_k / (film_w_k + spot_w_k)
        gap_m = board.air_m + (1 - thing.contact) * _STANDOFF_M
        self._gap_w_k = cover * _CELL_M2 / (gap_m / AIR.conductivity_w_mk + film_m2k_w)
        self._loss_w_k = (2 - cover) * board.loss_w_m2k * _CELL_M2
        self._celsius[:_THERMISTOR] = thing.celsius

    def ahead(self, sensors: np.ndarray, by_s: np.ndarray, room_c: float) -> np.ndarray:
        """What the thermistors will show, each less than a step from now."""
        now_c, next_c = (
            celsius[_THERMISTOR, sensors]
            for celsius in (self._celsius, self._after(self.step_s, room_c))
        )
        return np.asarray(now_c + (next_c - now_c) * by_s / self.step_s)

    def step(self, step_s: float, room_c: float) -> None:
        self._celsius, self._next = self._after(step_s, room_c), {}

    def _after(self, step_s: float, room_c: float) -> np.ndarray:
        if (step_s, room_c) not in self._next:
            self._next[step_s, room_c] = self._conducted(step_s, room_c)
        return self._next[step_s, room_c]

    def _conducted(self, step_s: float, room_c: float) -> np.ndarray:
        from heatprint.kernels.simulation.conduction import conduct

        board_c, heat_w = self._celsius[-1], np.zeros_like(self._celsius)
        across_w = self._gap_w_k * (self._celsius[_SURFACE] - board_c)
        leaked_w = self._leak_w_k * (6 * board_c - board_c[NEIGHBOURS].sum(axis=0))
        heat_w[_SURFACE] = -across_w
        heat_w[-1] = across_w - leaked_w - self._loss_w_k * (board_c - room_c)
        return conduct(self._celsius, self._capacities, self._links, heat_w, step_s)


def _shells(
    material: Material, spot_m: float, thickness_m: float = np.inf, track_w_m_k: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """The capacities of the shells around a spot, and the conductances to, between and from them.

    They are half spheres, which become rings once they reach through the material. Tracks run
    straight out through all of them.
    """

    def areas_m2(radii_m: np.ndarray) -> np.ndarray:
        between_m = np.sqrt(radii_m[1:] * radii_m[:-1])
        return np.asarray(2 * np.pi * between_m * np.minimum(between_m, thickness_m))

    walls_m = np.geomspace(spot_m, _OUTER_SHELL_M, _SHELLS + 1)
    nodes_m = np.array([walls_m[0], *np.sqrt(walls_m[1:] * walls_m[:-1]), walls_m[-1]])
    links = (material.conductivity_w_mk * areas_m2(nodes_m) + track_w_m_k) / np.diff(nodes_m)
    return material.capacity_j_m3k * areas_m2(walls_m) * np.diff(walls_m), links
