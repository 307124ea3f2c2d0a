"""A remote unlock, from the admin's request to the terminal's word on what happened."""

import time

from heatprint.errors import Conflict
from heatprint_host.access import doors, terminals
from heatprint_host.audit import chain
from heatprint_host.audit.chain import Entry
from heatprint_host.site import Site

_ANSWER_S = 3.0  # after the unlock's own deadline, for the terminal's answer to reach the log
_POLL_S = 0.05


def unlock(site: Site, door: str) -> None:
    """Unlock a door, and return only once a terminal there has confirmed it.

    A terminal answers through the log: with a release when its door board has taken the command,
    and otherwise with a `not_opened` alarm. Raises with that alarm's reason if every terminal
    fails, and also if no answer comes.
    """
    with site.reading() as tx:
        door, after = doors.row_of(tx, door).name, tx.head.audited
    # The time keeps out answers to earlier unlocks, which a terminal may still be delivering.
    wanted = chain.Filter(door=door, since_utc=time.time() - terminals.CLOCK_SLACK_S)
    unanswered, failures = set(terminals.request_unlock(site, door)), []
    deadline_s = time.monotonic() + terminals.UNLOCK_WITHIN_S + _ANSWER_S
    while unanswered and time.monotonic() < deadline_s:
        time.sleep(_POLL_S)
        with site.reading() as tx:
            entries = chain.page(tx, after, wanted)
        for entry in entries:
            after = entry["number"]
            if (entry["kind"], entry["what"]) == ("release", "remote"):
                return
            if _is_failed_unlock(entry):
                unanswered.discard(entry["terminal"])
                failures.append(entry["detail"])
    if unanswered:
        failures.append("a terminal did not answer, and will not unlock later")
    raise Conflict(f"door {door} did not confirm the unlock: {'; '.join(failures)}")


def _is_failed_unlock(entry: Entry) -> bool:
    """The same alarm with a person is about an accept at the door."""
    return entry["what"] == "not_opened" and entry["person"] is None
