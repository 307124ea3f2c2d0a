"""The Earth Mover's Distance and the search by it, beside POT."""

import json
import os
import platform
import subprocess
import sys
import time
from itertools import pairwise

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import ot
from harness import main
from scipy.spatial.distance import cdist

from heatprint import EmdIndex, emd
from heatprint.recognition.methods.hemd import Hemd
from heatprint.simulation.study import Cohort

TARGETS = {"128 points": 12, "256 points": 25, "800 prints": 200, "10,000 prints": 500}
NARROW = {"NUMBA_CPU_NAME": "x86-64-v2", "NUMBA_CPU_FEATURES": ""}  # 128 bits, like a Pi's NEON

# Thumb to little finger, in mm and radians.
BASES = np.array([[-45, -10], [-30, 48], [-9, 53], [12, 50], [32, 41]])
LENGTHS = np.array([62, 72, 80, 75, 58])
ANGLES = np.array([-0.85, -0.2, 0.0, 0.17, 0.45])


def outline(person, count, rng):
    """A hand with freely spread fingers, turned upright by PCA, with uneven weights."""
    own = np.random.default_rng([person, 4])
    bases, lengths = BASES + own.normal(0, 1.5, (5, 2)), LENGTHS * own.normal(1, 0.05, 5)
    angles = ANGLES * rng.normal(1, 0.15) + rng.normal(0, 0.04, 5)
    along = lengths * 1j * np.exp(-1j * angles)
    across = own.normal(8.5, 0.5) * np.exp(-1j * angles)
    sides = np.outer(along, [0, 0.9, 1, 0.9, 0]) + np.outer(across, [-1, -0.9, 0, 0.9, 1])
    corners = np.r_[-30 - 50j, (bases @ [[1], [1j]] + sides).ravel(), 42 - 10j, 30 - 50j, -30 - 50j]
    walked = np.r_[0, np.abs(np.diff(corners)).cumsum()]
    steps = (np.arange(count) + rng.random()) * walked[-1] / count
    points = own.normal(1, 0.05) * np.interp(steps, walked, corners)
    points -= points.mean()
    points *= np.exp(-0.5j * np.angle(-np.sum(points**2)))
    weights = rng.uniform(0.5, 1.5, count)
    noise = rng.normal(0, 0.4, (count, 2))
    return np.column_stack([points.real, points.imag]) + noise, weights / weights.sum()


def shuffled(weighted, rng):
    order = rng.permutation(len(weighted[0]))
    return weighted[0][order], weighted[1][order]


def pot(x, a, y, b):
    return ot.emd2(a, b, cdist(x, y))


def ours(x, a, y, b):
    return emd(x, y, a, b)


def seconds_each(rivals, repeats):
    """For each (function, cases), the mean of each case's best time. Rivals take turns."""
    best = [np.full(len(cases), np.inf) for _, cases in rivals]
    for _ in range(repeats):
        for times, (function, cases) in zip(best, rivals, strict=True):
            for k, case in enumerate(cases):
                start_s = time.process_time()
                function(*case)
                times[k] = min(times[k], time.process_time() - start_s)
    return [float(times.mean()) for times in best]


def pot_rivals(pairs, rng):
    """As given, and shuffled: POT gets whichever is faster."""
    mixed = [(*shuffled(pair[:2], rng), *shuffled(pair[2:], rng)) for pair in pairs]
    return [(pot, pairs), (pot, mixed)]


def one_pair(sets, repeats, rng):
    pairs = [(*first, *second) for first, second in pairwise(sets)]
    ours_s, *pot_s = seconds_each([(ours, pairs), *pot_rivals(pairs, rng)], repeats)
    error = max(abs(ours(*pair) / pot(*pair) - 1) for pair in pairs)
    assert error < 1e-9
    times = {"heatprint_us": 1e6 * ours_s, "pot_us": 1e6 * min(pot_s)}
    return {**times, "times_faster": min(pot_s) / ours_s, "worst_error": float(error)}


def outlines(people, each, queries, rng):
    """A hard gallery: its people are barely more unlike than one person's prints."""
    prints = [outline(k // each, 128, rng) for k in range(people * each)]
    return prints, [outline(person, 128, rng) for person in rng.integers(people, size=queries)]


def traces(people, each, queries, rng):
    """What `hemd` itself searches: the edges of simulated traces, in even clusters."""
    cohort, method = Cohort("trace", seed=107), Hemd()
    visits = [
        *np.ndindex(people, each),
        *((rng.integers(people), each + k) for k in range(queries)),
    ]
    found = (method.extract(cohort.capture(*visit)) for visit in visits)
    sets = [(own.points.astype(float) * own.size_mm, np.full(128, 1 / 128)) for own in found]
    return sets[:-queries], sets[-queries:]


def search(prints, probes, repeats, rng):
    """POT's loop is timed on 100 of the prints, and scaled to them all."""
    start_s = time.process_time()
    index = EmdIndex(*zip(*prints, strict=True))
    build_s = time.process_time() - start_s
    pairs = [(*probes[k % len(probes)], *prints[rng.integers(len(prints))]) for k in range(100)]
    ours_s, *pot_s = seconds_each([(index.nearest, probes), *pot_rivals(pairs, rng)], repeats)
    brute = np.argsort([ours(*probes[0], *other) for other in prints])[:5]
    assert index.nearest(*probes[0])[1].tolist() == brute.tolist()
    loop_s = min(pot_s) * len(prints)
    times = {"heatprint_ms": 1e3 * ours_s, "pot_loop_ms": 1e3 * loop_s}
    return {**times, "times_faster": loop_s / ours_s, "build_ms": 1e3 * build_s}


def sizes(quick):
    """Repeats, and pairs or queries."""
    return (3, 20) if quick else (9, 100)


def against_pot(quick):
    rng, repeats, count = np.random.default_rng(100), *sizes(quick)
    figures = {"pairs and queries": count}
    for points in (128, 256):
        hands = [outline(person, points, rng) for person in range(count + 1)]
        figures[f"{points} points"] = one_pair(hands, repeats, rng)
    figures["800 prints"] = search(*outlines(20, 40, count, rng), repeats, rng)
    figures["10,000 prints"] = search(*outlines(1000, 10, count, rng), repeats, rng)
    for name, target in TARGETS.items():
        figures[name] |= {"target": target, "met": figures[name]["times_faster"] >= target}
    return figures


def other_data(quick):
    rng, repeats, count = np.random.default_rng(101), *sizes(quick)
    clouds = [(rng.normal(size=(128, 2)), np.full(128, 1 / 128)) for _ in range(count + 1)]
    figures = {"128 scattered points": one_pair(clouds, repeats, rng)}
    for people, each in [(20, 40)] if quick else [(20, 40), (1000, 10)]:
        found = search(*traces(people, each, count, rng), repeats, rng)
        figures[f"{people * each:,} prints of traces"] = found
    if not quick:
        figures["100,000 prints"] = search(*outlines(10_000, 10, 20, rng), 3, rng)
    return figures


def with_narrow_vectors(quick):
    command = [sys.executable, __file__, "--json", *["--quick"] * quick]
    figures = json.loads(subprocess.check_output(command, env=os.environ | NARROW))
    return {name: figures[name]["times_faster"] for name in TARGETS}


def measure(quick):
    """Simulated outlines, one thread: one pair, and the five nearest prints."""
    figures = against_pot(quick)
    if "NUMBA_CPU_NAME" in os.environ:
        return figures
    if platform.machine() == "x86_64":
        figures["times faster with 128-bit vectors"] = with_narrow_vectors(quick)
    return figures | other_data(quick)


if __name__ == "__main__":
    main(measure)
