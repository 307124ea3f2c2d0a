"""Targets: 1,000 terminals; 20,000 events a second; a revocation or a lockdown everywhere in 1 s;
nothing lost or duplicated in 100 kills; and with 100,000 people, at most twice the cost of 1,000.
"""

import tempfile
from contextlib import closing
from pathlib import Path

import fleet_crowd
import fleet_growth
import fleet_kills
import harness
from fleet_sites import new_site


def measure(quick):
    """A host and its fleet, on loopback and SQLite"""
    crowd = _on_a_new_site(fleet_crowd.measure, 1000, 100 if quick else 1000)
    kills = _on_a_new_site(fleet_kills.measure, 6 if quick else 100)
    small, large = (
        _on_a_new_site(fleet_growth.measure, size, 3 if quick else 7)
        for size in (1000, 3000 if quick else 100_000)
    )
    ratios = {
        f"{act}_cost_ratio": large[f"{act}_s"] / small[f"{act}_s"] for act in ("enroll", "revoke")
    }
    refit = {"refit_ms_a_hand": _on_a_new_site(fleet_growth.refit_ms_a_hand, 5 if quick else 100)}
    return crowd | kills | ratios | refit | {"small_site": small, "large_site": large}


def _on_a_new_site(part, *sizes):
    with tempfile.TemporaryDirectory() as folder, closing(new_site(Path(folder))) as site:
        return part(site, *sizes)


if __name__ == "__main__":
    harness.main(measure)
