"""The hold that keeps a restored site from giving anybody access that they had lost.

A backup cannot know what was withdrawn after it. Tombstones bring back the withdrawals that a
terminal, or the replaced database, has seen (see `lost_withdrawals`). Nothing can vouch for the
rest, so the site is held until an admin approves it (see `approval`). Meanwhile no gallery leaves
it, nobody signs in, the feed is silent and retention erases nobody.

Taking access away never waits for the approval. A person's tombstone reaches the doors at once,
also for someone whom the backup does not know (see `unlisted`). A rule can only travel with a
gallery, so a door whose rules are narrowed is released from the hold.

Only this module reads or writes the hold's fields in the site's head.
"""

from typing import NamedTuple

from heatprint.errors import Unavailable
from heatprint.wire.messages import Revision
from heatprint_host.audit import chain
from heatprint_host.site import Site, later_epoch
from heatprint_host.store import queries
from heatprint_host.store.transaction import Transaction

_HELD = "the site is on hold after a restore: run `heatprint host review`"
_FEED_ENTRIES = 1000  # at a time


class Hold(NamedTuple):
    since: int  # the log entry with which it began
    backup: Revision  # what the site was restored to
    released_doors: set[str]  # those whose rules an admin has narrowed since

    def withholds_gallery(self, door: str, terminal_has: Revision) -> bool:
        """Whether this terminal must wait for the approval before it gets a gallery.

        It need not if its door is released and its gallery is no older than the backup. Such a
        terminal hands back every later withdrawal first, so the new gallery lets nobody back in.
        """
        return door not in self.released_doors or terminal_has < self.backup


def is_on(tx: Transaction) -> bool:
    """Whether the site is held. If so, the doors may know of changes that the database lacks."""
    return tx.head.held_since is not None


def is_held(site: Site) -> bool:
    with site.reading() as tx:
        return is_on(tx)


def current(tx: Transaction) -> Hold | None:
    head = tx.head
    if head.held_since is None:
        return None
    backup = Revision(head.epoch + 1, 0)  # 0.2.0 did not note it, and its holds release no door
    if head.backup_epoch is not None and head.backup_revision is not None:
        backup = Revision(head.backup_epoch, head.backup_revision)
    return Hold(head.held_since, backup, queries.doors_narrowed_after(tx, backup.number))


def refuse_if_held(tx: Transaction) -> None:
    if is_on(tx):
        raise Unavailable(_HELD)


def feed_entries(tx: Transaction, after: int) -> list[chain.Entry]:
    """The feed's next entries. On hold it has none, as a subscriber may have been removed."""
    return [] if is_on(tx) else chain.page(tx, after, limit=_FEED_ENTRIES)


def begin(tx: Transaction, after_epoch: int, cause: str) -> None:
    """Hold the site in a new epoch, which has every terminal hand back its tombstones."""
    head = tx.head
    head.backup_epoch, head.backup_revision = head.epoch, head.revision
    head.epoch = later_epoch(max(after_epoch, head.epoch))
    chain.note(tx, "epoch_started", epoch=head.epoch, cause=cause)
    head.held_since = head.held_since or head.audited


def end(tx: Transaction) -> None:
    tx.head.held_since = tx.head.backup_epoch = tx.head.backup_revision = None
    tx.next_revision()
