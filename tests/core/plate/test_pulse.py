"""The pulse detector, and pulse samples in files. All pulses here are simulated."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heatprint.errors import HeatprintError
from heatprint.plate.parameters import PulseParameters
from heatprint.plate.pulse.evidence import pulse_evidence
from heatprint.readers import read_capture
from heatprint.readers.recordings import save_capture
from heatprint.recognition.captures import CAPTURE, Recording
from heatprint.simulation.pulse import (
    PULSE_FAKES,
    PulseSettings,
    SimulatedPulseSensor,
    finger,
    still,
)
from heatprint.wire.plate import PulseClock

ENOUGH = np.log(100)
MAPS = {
    "celsius": np.full((2, 44, 23), 22.0),
    "seconds": np.linspace(0, 8, 2024).reshape(2, 44, 23),
}


def samples(*touches, until_s=4.5, per_s=50):
    """Each touch is what covers the sensor, or None, and from when."""
    sensor = SimulatedPulseSensor(PulseSettings(per_s), np.random.default_rng(0))
    for light, at_s in touches:
        sensor.touch(light, at_s)
    return sensor.read(0, until_s)


def judged(counts, seconds):
    return pulse_evidence(counts, seconds, PulseParameters())


def warm_finger(seed=1):
    return finger(np.random.default_rng(seed), perfusion=0.015)


@pytest.mark.parametrize("per_s", [25, 50, 130, 400])
def test_fingers_show_a_pulse_at_any_rate(per_s):
    for seed in range(1, 6):
        assert judged(*samples((warm_finger(seed), 0.5), per_s=per_s)).log_ratio > ENOUGH


@pytest.mark.parametrize(
    ("fake", "check"),
    [
        ("still", "signal"),
        ("wobbled", "colour"),
        ("rocked", "shape"),
        ("driven", "colour"),
        ("tinted-wobbled", "rhythm"),
        ("tinted-rocked", "shape"),
        ("blinking", "edges"),
    ],
)
def test_each_fake_fails_the_check_that_is_named_for_it(fake, check):
    rng = np.random.default_rng(0)
    found = [judged(*samples((PULSE_FAKES[fake](rng), 0.5))) for _ in range(15)]
    assert max(each.log_ratio for each in found) < ENOUGH
    assert np.median([each.checks[check] for each in found]) < -2


def test_a_pulse_upside_down_or_in_the_wrong_colours_is_no_pulse():
    counts, seconds = samples((warm_finger(), -2.0))
    assert judged(counts, seconds).log_ratio > ENOUGH
    level = counts.mean(axis=0)
    for wrong in (2 * level - counts, counts[:, ::-1], counts[:, [0, 0]], counts * [1, 0]):
        assert judged(wrong, seconds).log_ratio < ENOUGH


def test_too_little_is_no_evidence_either_way():
    assert judged(np.empty((0, 2)), np.empty(0)) == (0, 0, {})
    assert judged(*samples((warm_finger(), 3.6))).log_ratio == 0


def test_a_bare_sensor_shows_no_pulse():
    assert judged(*samples()).log_ratio < 0


@pytest.mark.parametrize("dimmed", [1.0, 0.3])
def test_only_the_last_thing_on_the_sensor_is_judged(dimmed):
    cast = still(np.random.default_rng(1))
    live, fake = warm_finger(), lambda seconds: dimmed * cast(seconds)
    assert judged(*samples((live, 0), (None, 5), (fake, 5.3), until_s=7.5)).log_ratio < 0
    assert (
        judged(*samples((fake, 0), (None, 3), (live, 3.3), (None, 7), until_s=9)).log_ratio > ENOUGH
    )


def test_a_lift_is_noticed_on_a_sensor_that_is_bright_when_bare():
    counts, seconds = samples((warm_finger(), 0.5), (None, 4.5), until_s=7)
    assert judged(np.maximum(counts, 30_000), seconds).log_ratio > ENOUGH


def test_gaps_lost_rows_and_a_slip_of_the_finger_are_passed_over():
    counts, seconds = samples((warm_finger(), 0.2), until_s=6)
    counts[seconds > 4.0] *= [0.93, 0.9]
    counts[::7] = np.nan
    kept = (seconds < 2.0) | (seconds > 2.5)
    assert judged(counts[kept], seconds[kept]).log_ratio > ENOUGH


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.integers(0, 2**32), st.integers(0, 400), st.sampled_from([0, 1, 1e3, 1e9]))
def test_any_samples_give_finite_numbers_and_no_pulse(seed, count, spread):
    rng = np.random.default_rng(seed)
    counts = rng.choice([0, 1e5]) + spread * rng.normal(size=(count, 2)).cumsum(
        axis=rng.integers(2)
    )
    steps_s = rng.choice([0, 0.02, 0.04, 0.3], count, p=rng.dirichlet([0.3, 2, 2, 0.3]))
    evidence = judged(counts, steps_s.cumsum())
    assert np.isfinite([evidence.log_ratio, *evidence.checks.values()]).all()
    assert evidence.log_ratio < ENOUGH


@pytest.mark.parametrize("step_s", [0.019, 0.02, 0.021])
def test_samples_get_their_true_times_from_an_oscillator_that_is_off(step_s):
    clock, true_s = PulseClock(), np.arange(1, 600) * step_s
    collected_s = np.random.default_rng(0).uniform(0.05, 0.3, 50).cumsum()
    counts = np.diff(np.searchsorted(true_s, collected_s), prepend=0)
    placed_s = np.concatenate(
        [clock.place(*each) for each in zip(counts, collected_s, strict=True)]
    )
    np.testing.assert_allclose(placed_s, true_s[: len(placed_s)], atol=0.022)
    assert np.diff(placed_s).min() > 0.012


def test_the_pulse_is_saved_and_stored_with_a_recording(tmp_path):
    counts, seconds = samples((warm_finger(), 0.5))
    recording = Recording(*MAPS.values(), counts, seconds)
    save_capture(tmp_path / "saved.npz", recording)
    order = np.random.default_rng(0).permutation(len(seconds) + 1)
    rough = np.vstack([counts, [0, 0]]).astype(np.uint32), np.append(seconds, np.nan)
    np.savez(tmp_path / "rough.npz", **MAPS, pulse=rough[0][order], pulse_seconds=rough[1][order])
    stored = CAPTURE.load(CAPTURE.dump(recording))
    for read in (
        stored,
        read_capture(tmp_path / "saved.npz"),
        read_capture(tmp_path / "rough.npz"),
    ):
        np.testing.assert_array_equal(read.pulse, counts)
        np.testing.assert_array_equal(read.pulse_seconds, seconds)


def test_a_sensor_that_gave_nothing_is_not_read_as_no_sensor(tmp_path):
    save_capture(tmp_path / "a.npz", Recording(*MAPS.values(), np.empty((0, 2)), np.empty(0)))
    assert read_capture(tmp_path / "a.npz").pulse.shape == (0, 2)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda c, s: {"pulse": c}, "go together"),
        (lambda c, s: {"pulse": c.T, "pulse_seconds": s}, r"must be \(n, 2\)"),
        (lambda c, s: {"pulse": c, "pulse_seconds": s[1:]}, r"must be \(n, 2\)"),
        (lambda c, s: {"pulse": c, "pulse_seconds": s * 1000}, "milliseconds"),
        (lambda c, s: {"pulse": c[::5], "pulse_seconds": s[::5]}, "10 samples a second"),
        (lambda c, s: {"pulse": c, "pulse_seconds": s / 20}, "1,000 samples a second"),
        (lambda c, s: {"pulse": c, "pulse_seconds": s * 0}, "repeats its times"),
        (lambda c, s: {"pulse": c, "pulse_seconds": s + 1.7e9}, "not on the clock"),
        (lambda c, s: {"pulse": c - c.mean(axis=0), "pulse_seconds": s}, "raw counts"),
        (lambda c, s: {"pulse": c * np.inf, "pulse_seconds": s}, "finite"),
    ],
)
def test_a_wrong_pulse_is_refused_with_its_cause(tmp_path, spoil, message):
    np.savez(tmp_path / "a.npz", **MAPS, **spoil(*samples((warm_finger(), 0.5))))
    with pytest.raises(HeatprintError, match=message):
        read_capture(tmp_path / "a.npz")
