"""Erasing people whom the site has no more reason to know.

Retention has a clock of its own, so that a date that is set wrongly does not erase the site. It
never goes back. When it is behind the host's clock, it advances by at most ten days for each day
that a host runs.

When the host's clock leaps far ahead, it may have been slow before, and dates that were noted
then are too early. So the retention clock first runs at its true speed for one whole retention
period, which gives everybody who has left their full time, and only then catches up.
"""

from heatprint_host.backup import restore_hold
from heatprint_host.people import records
from heatprint_host.people.removal import withdraw_for_good
from heatprint_host.site import Site
from heatprint_host.store import log, queries
from heatprint_host.store.transaction import Head, Transaction
from heatprint_host.support.dates import DAY_S

_CATCH_UP = 10
_LEAP_SHARE = 0.1  # of the retention period: a smaller lag is caught up at once
_BATCH = 100


def expire(site: Site, now_utc: float, served_s: float) -> bool:
    """Erase some of the people who are due, and say whether there were any.

    `served_s` is the time that has really passed since the last call.
    """
    rules = site.settings.retention
    with site.writing() as tx:
        if restore_hold.is_on(tx):  # the backup's dates may since have been put off
            return False
        _advance_clock(tx.head, now_utc, served_s, rules.after_leaving_days * DAY_S)
        now_utc = min(now_utc, tx.head.retention_utc)
        left = _erase_leavers(tx, now_utc - rules.after_leaving_days * DAY_S)
        return _erase_idle(tx, now_utc - rules.unused_days * DAY_S) or left


def _advance_clock(head: Head, now_utc: float, served_s: float, period_s: float) -> None:
    lag_s = now_utc - head.retention_utc
    if lag_s - served_s < _LEAP_SHARE * period_s:
        head.catch_up_from_utc = None
    elif head.catch_up_from_utc is None:
        head.catch_up_from_utc = head.retention_utc + period_s
    speed = _CATCH_UP if head.retention_utc >= (head.catch_up_from_utc or 0) else 1
    head.retention_utc += max(min(lag_s, speed * served_s), 0)


def _erase_leavers(tx: Transaction, before_utc: float) -> bool:
    due = queries.people_before(tx, "leaves_utc", before_utc, _BATCH)
    for row in due:
        withdraw_for_good(tx, row.id, "erased", cause="retention")
    return bool(due)


def _erase_idle(tx: Transaction, before_utc: float) -> bool:
    due = queries.people_before(tx, "used_utc", before_utc, _BATCH)
    for row in due:  # entering does not touch a person's row, so the log has the last word
        entered_utc = log.last_accept_utc(tx, row.id)
        if entered_utc >= before_utc:
            records.set_last_use(tx, row.id, entered_utc)
        else:
            withdraw_for_good(tx, row.id, "erased", cause="retention")
    return bool(due)
