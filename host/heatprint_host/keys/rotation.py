"""Backing the keys up, and replacing the storage key that seals each person's and model's own."""

from msgspec.structs import replace

from heatprint.support.sealing import new_secret
from heatprint_host.audit import chain
from heatprint_host.biometrics import models
from heatprint_host.keys.key_file import Keys, new_id
from heatprint_host.people import blind_indexes, records
from heatprint_host.site import Site
from heatprint_host.store import queries
from heatprint_host.store.transaction import Transaction

KEYS_NOT_BACKED_UP = (
    "No key backup holds the storage key that is in use, so none can open a new backup of the "
    "database. Back the keys up now."
)


def back_up_keys(site: Site, passphrase: str) -> bytes:
    """The keys, sealed under the passphrase.

    They are read from the file, as this process may still hold keys that were destroyed since.
    """
    locked = Keys.load(site.settings.key_file).locked(passphrase)
    with site.writing() as tx:
        chain.note(tx, "keys_backed_up")
    return locked


def keys_backed_up(site: Site) -> bool:
    """Whether the keys have been backed up, and not rotated since."""

    def last(action: str) -> int:
        entries = chain.latest(site, chain.Filter(kind="admin", what=action), limit=1)
        return int(entries[0]["number"]) if entries else 0

    return last("keys_backed_up") > last("key_rotated")


def add_key(site: Site) -> str:
    """Put a new key in the key file. With several hosts, copy the file to each before `rotate`."""
    keys, key_id = Keys.load(site.settings.key_file), new_id()
    replace(keys, storage=keys.storage | {key_id: new_secret()}).save(site.settings.key_file)
    return key_id


def rotate(site: Site) -> str:
    """Move everything to the newest key in one transaction, making one if that is in use."""
    with site.writing() as old:
        keys = Keys.load(site.settings.key_file)
        key_id = list(keys.storage)[-1]
        key_id = add_key(site) if key_id == old.head.key_id else key_id
        keys = Keys.load(site.settings.key_file)
        new = Transaction(old.connection, replace(old.head, key_id=key_id), keys, old.actor)
        _reseal(old, new)
        old.head.key_id, old.destroyed = key_id, True
        chain.note(old, "key_rotated", key=key_id)
    return key_id


def forget_old_keys(site: Site) -> int:
    """Destroy the keys that came before the one in use. Backups made under them are then lost."""
    with site.writing() as tx:
        keys = Keys.load(site.settings.key_file)
        earlier = list(keys.storage).index(tx.head.key_id)
        kept = dict(list(keys.storage.items())[earlier:])
        replace(keys, storage=kept).save(site.settings.key_file)
        chain.note(tx, "keys_forgotten", keys=list(keys.storage)[:earlier])
    return earlier


def _reseal(old: Transaction, new: Transaction) -> None:
    """Wrap every model's and person's key anew. Blind indexes depend on the storage key too."""
    models.rewrap_keys(old, new)
    before = None
    while rows := queries.people_page(old, [], None, records.NOT_ERASED, before, 10_000):
        before = rows[-1].serial
        records.rewrap_keys(old, new, rows)
        blind_indexes.rebuild(old, new, rows)
