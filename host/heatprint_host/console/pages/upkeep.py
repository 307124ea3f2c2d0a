"""The site itself: its hosts, models, subscribers, backups and keys."""

import os
from collections.abc import Iterator
from typing import BinaryIO

import msgspec
from fastapi import APIRouter, Response

from heatprint.errors import BadInput
from heatprint.support.scratch import scratch_folder
from heatprint_host.access import accounts, configuration, subscribers
from heatprint_host.backup import backups
from heatprint_host.biometrics import field_gallery, models
from heatprint_host.console.request_context import Admin, download
from heatprint_host.console.submissions import Notice
from heatprint_host.daemon import health
from heatprint_host.keys import rotation
from heatprint_host.support.edits import Edit

router = APIRouter()


@router.get("/site")
def show(context: Admin) -> Response:
    site = context.site
    with site.reading() as tx:
        addresses = tx.head.addresses
    return context.page(
        "site",
        health=health.check(site),
        addresses=addresses,
        key_warning=None if rotation.keys_backed_up(site) else rotation.KEYS_NOT_BACKED_UP,
        keys_writable=os.access(site.settings.key_file.parent, os.W_OK),
        models=models.listing(site),
        subscribers=subscribers.listing(site),
        roles={name: account.role for name, account in accounts.listing(site).items()},
    )


@router.post("/site")
def configure(context: Admin) -> Response:
    time_zone = Edit(context["shown_time_zone"], context["time_zone"].strip())
    addresses = Edit(context["shown_addresses"].split(), context["addresses"].split())
    configuration.edit_configuration(context.site, time_zone, addresses)
    return context.done("/site", "Saved.")


@router.post("/site/refit")
def refit(context: Admin) -> Response:
    models.request_refit(context.site)
    return context.done("/site", "Refitting. Doors keep their models until the new ones are ready.")


@router.post("/site/subscribers")
def add_subscriber(context: Admin) -> Response:
    keys = msgspec.json.encode(subscribers.add(context.site, context["name"])).decode()
    return context.done("/site", "These are the subscriber's keys. They are not shown again.", keys)


@router.post("/site/subscribers/revoke")
def revoke_subscriber(context: Admin) -> Response:
    subscribers.revoke(context.site, context["name"])
    return context.done("/site", f"Subscriber {context['name']} is cut off.")


@router.post("/site/backup")
def back_up(context: Admin) -> Response:
    context.confirm_password()
    with scratch_folder(context.site.settings.state) as folder:
        path = folder / "site.db"
        backups.back_up(context.site, path)
        # An open file outlasts its name, so a broken download leaves nothing behind.
        return download("heatprint-backup.db", _chunks(path.open("rb")))


@router.post("/site/gallery")
def export_gallery(context: Admin) -> Response:
    context.confirm_password()
    kit_keys, group = context["kit"].split(), context["group"].strip() or None
    data, hands, key = field_gallery.export(context.site, kit_keys, group)
    context.session.notice = Notice(
        f"The gallery holds {hands} hands. On the kit, run:", f"heatprint kit trust {key}"
    )
    return download("heatprint-gallery", [data])


@router.post("/site/keys/backup")
def back_up_keys(context: Admin) -> Response:
    context.confirm_password()
    if context["passphrase"] != context["again"]:
        raise BadInput("the passphrase was not the same both times")
    return download("heatprint-keys", [rotation.back_up_keys(context.site, context["passphrase"])])


@router.post("/site/keys/prepare")
def prepare_key(context: Admin) -> Response:
    context.confirm_password()
    key = rotation.add_key(context.site)
    return context.done("/site", f"Added key {key}. Copy the key file to every host, then rotate.")


@router.post("/site/keys/rotate")
def rotate_keys(context: Admin) -> Response:
    context.confirm_password()
    key = rotation.rotate(context.site)
    return context.done("/site", f"The database is under key {key}. {rotation.KEYS_NOT_BACKED_UP}")


@router.post("/site/keys/forget")
def forget_keys(context: Admin) -> Response:
    context.confirm_password()
    count = rotation.forget_old_keys(context.site)
    return context.done("/site", f"Keys destroyed: {count}. Destroy their backups too.")


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        while chunk := file.read(1 << 20):
            yield chunk
