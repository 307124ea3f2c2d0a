import os
import re

from tests.support import heatprint


def test_the_demo_shows_one_accept_and_three_refusals_and_leaves_nothing(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    done = heatprint("demo", cwd=folder, env=os.environ | {"TMPDIR": str(folder), "COLUMNS": "120"})
    assert done.returncode == 0, done.stderr
    assert "simulated" in done.stdout.splitlines()[0]
    assert re.findall("ACCEPT|REJECT", done.stdout)[-4:] == ["ACCEPT", "REJECT", "REJECT", "REJECT"]
    assert re.findall(r"reason: (\w+)", done.stdout)[-3:] == [
        "no_match",
        "not_live",
        "unknown_card",
    ]
    assert done.stdout.count("°C") >= 4
    assert list(folder.iterdir()) == []
