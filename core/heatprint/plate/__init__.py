"""From plate readings to a hand: geometry, calibration, the touch, its rise and its liveness."""
