"""Erasing people whom the site has no more reason to know."""

from heatprint_host.removal import bury
from heatprint_host.site import Site
from heatprint_host.store import log, queries, tables
from heatprint_host.store.transaction import Transaction

DAY_S = 86_400
_CATCH_UP = 10
_BATCH = 100


def expire(site: Site, now_utc: float, served_s: float) -> bool:
    """Erase some of the people who are due, and say whether there were any.

    Retention has a clock of its own, which follows the host's at no more than ten times the
    `served_s` since the last call. So a date that is set wrongly does not erase the site.
    """
    rules = site.settings.retention
    with site.writing() as tx:
        if tx.head.held_since is not None:  # the backup's dates may since have been put off
            return False
        before_utc = tx.head.retention_utc
        now_utc = min(now_utc, before_utc + _CATCH_UP * served_s)
        tx.head.retention_utc = max(before_utc, now_utc)
        left = _erase_leavers(tx, now_utc - rules.after_leaving_days * DAY_S)
        return _erase_idle(tx, now_utc - rules.unused_days * DAY_S) or left


def _erase_leavers(tx: Transaction, before_utc: float) -> bool:
    due = queries.people_before(tx, "leaves_utc", before_utc, _BATCH)
    for row in due:
        bury(tx, row.id, "erased", cause="retention")
    return bool(due)


def _erase_idle(tx: Transaction, before_utc: float) -> bool:
    due = queries.people_before(tx, "used_utc", before_utc, _BATCH)
    for row in due:  # entering does not touch a person's row, so the log has the last word
        entered_utc = log.last_accept_utc(tx, row.id)
        if entered_utc >= before_utc:
            tx.update(tables.people, {"id": row.id}, used_utc=entered_utc)
        else:
            bury(tx, row.id, "erased", cause="retention")
    return bool(due)
