import os
from pathlib import Path

import click

from heatprint.cli.output import json_option
from heatprint.errors import BadInput
from heatprint.support.disk import write_private
from heatprint_host.commands import Output, ask_secret, check_new, on_site, settings
from heatprint_host.keys import rotation
from heatprint_host.keys.key_file import Keys
from heatprint_host.site import Site

_PASSPHRASE = "HEATPRINT_PASSPHRASE"


@click.group()
def keys() -> None:
    """A backup's passphrase is HEATPRINT_PASSPHRASE, or is asked for, or is on standard input."""


@keys.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@on_site
def backup(site: Site, out: Output, file: Path) -> None:
    """Write the keys under a passphrase. Keep this apart from the database's backups."""
    check_new(file)
    write_private(file, rotation.back_up_keys(site, _passphrase(new=True)))
    out.done(f"Wrote {file}.")


@keys.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@json_option
def restore(file: Path, as_json: bool) -> None:
    """Write the key file from a backup of the keys."""
    key_file = settings().key_file
    key_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    check_new(key_file)
    Keys.unlocked(file.read_bytes(), _passphrase(new=False)).save(key_file)
    Output(as_json).done(f"Wrote {key_file}.")


@keys.command()
@on_site
def prepare(site: Site, out: Output) -> None:
    """With several hosts: add the next storage key, for copying to each before `rotate`."""
    key = rotation.add_key(site)
    out.done(f"Added key {key}. Copy {site.settings.key_file} to every host.", key=key)


@keys.command()
@on_site
def rotate(site: Site, out: Output) -> None:
    """Move the database to a new storage key, while it is being served."""
    key = rotation.rotate(site)
    text = f"The database is under key {key}. {rotation.KEYS_NOT_BACKED_UP}"
    out.done(text, key=key, keys_backed_up=False)


@keys.command()
@click.confirmation_option(prompt="Backups from before the last rotation will be lost. Go on?")
@on_site
def forget(site: Site, out: Output) -> None:
    """Destroy the earlier storage keys, and with them what old backups hold."""
    count = rotation.forget_old_keys(site)
    out.done(f"Keys destroyed: {count}. Destroy their backups too.", forgotten=count)


def _passphrase(new: bool) -> str:
    if passphrase := os.environ.get(_PASSPHRASE) or ask_secret("Passphrase", twice=new):
        return passphrase
    raise BadInput(f"no passphrase was given: set {_PASSPHRASE}, or give it on standard input")
