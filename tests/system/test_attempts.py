"""A door that learns, through the real daemons and commands."""

from contextlib import ExitStack

from click.testing import CliRunner

from heatprint.cli import main
from heatprint.readers import read_capture
from heatprint.wire.door_board import Prompt
from heatprint_edge.demo.site import Host
from tests.support import eventually, json_lines
from tests.system.doors import STRANGER, TIME_ZONE, Door


def test_attempts_are_kept_replayed_and_evaluated_and_a_refresh_is_undone(tmp_path):
    host, study = Host(tmp_path / "host", TIME_ZONE), tmp_path / "study"
    with host.settings_file.open("a") as settings:
        settings.write("\n[attempts]\nkeep_days = 3\nrefresh_templates = true\n")
    with ExitStack() as cleanup:
        cleanup.callback(host.daemon.stop)
        host.start()
        host.run("doors", "add", "door-7", "--allow", "door-7")
        door = cleanup.enter_context(Door(tmp_path / "d", host, "door-7", "plate", ""))
        ada, ben = door.add_owner(), door.add_owner()
        door.start()
        assert door.admits_owner_who_lingers(ada)
        door.recorded(what="template_refreshed", name=f"P{ada}")
        assert door.attempt(ben, door.hand(STRANGER)) != Prompt.ACCEPTED
        (refusal,) = eventually(lambda: host.run("attempts", "list", "--person", f"card:{ben}"))
        assert (refusal["reason"], refusal["threshold"]) == ("no_match", 30)

        replayed = host.run("attempts", "replay")
        assert {one["outcome"] for one in replayed} == {"accept", "reject"}
        assert all(one["outcome"] == one["attempt"]["outcome"] for one in replayed)
        assert host.run("attempts", "export", study)[0]["hands"] == 2
        assert {read_capture(file).simulated for file in study.rglob("*.npz")} == {True}
        (undone,) = host.run("refreshes", "undo", f"card:{ada}", "--wait")
        assert (undone["hands"], undone["confirmed"]) == (1, ["door-7"])
        assert host.run("refreshes", "list") == []

    evaluated = CliRunner().invoke(main, ["evaluate", str(study), "--json"], catch_exceptions=False)
    assert json_lines(evaluated.stdout)[0]["fnmr"] > 0  # the stranger counts as Ben until removed
