"""Fitting each method to the site's people, in the background.

A new model is `building` until every hand has a template under it, and then becomes `current` in
one transaction. The slow work runs outside transactions and is checked when it is saved, so a
host may be killed at any point, and several may work at once.
"""

from collections.abc import Sequence

import msgspec

from heatprint.errors import Conflict
from heatprint.methods import BEST, method_named
from heatprint.recognition.model import FITTED_PEOPLE, MODEL_FORMAT, AnyMethod, Model
from heatprint.recognition.refit import FOR_SITES
from heatprint.recognition.tuning import Tuning
from heatprint.support.sealing import new_secret, seal, unseal
from heatprint_host.access import doors, terminals
from heatprint_host.audit import chain
from heatprint_host.biometrics import hands, refreshes, tunings
from heatprint_host.biometrics.hands import SealedHand
from heatprint_host.keys.key_file import new_id
from heatprint_host.people import records
from heatprint_host.site import Site
from heatprint_host.store import queries, tables
from heatprint_host.store.transaction import Row, Transaction

_BATCH = 50


class ModelSummary(msgspec.Struct, frozen=True):
    method: str
    state: str
    fitted_on: int  # hands
    stale: bool


def listing(site: Site) -> list[ModelSummary]:
    with site.reading() as tx:
        rows = queries.models_in(tx, "current", "building")
    return [ModelSummary(row.method, row.state, row.fitted_on, row.stale) for row in rows]


def request_refit(site: Site) -> None:
    """Have a running host refit every model. Doors keep the old ones until then."""
    with site.writing() as tx:
        tx.update(tables.models, {"state": "current"}, stale=True)
        tx.config_changed()
        chain.note(tx, "refit_requested")


def adopt_tuning(site: Site, tuning: Tuning, allow_simulated: bool = False) -> None:
    """Fit the tuning's method with it from now on, beginning with a refit."""
    if tuning.simulated and not allow_simulated:
        raise Conflict(
            "the tuning is from simulated hands, and says nothing of real ones: "
            "add --simulated if this site is a rehearsal"
        )
    with site.writing() as tx:
        tunings.put(tx, tuning)
        _outdate(tx, tuning.method)


def drop_tuning(site: Site, method: str) -> None:
    """Fit the method with its defaults from now on, beginning with a refit."""
    with site.writing() as tx:
        tunings.remove(tx, method)
        _outdate(tx, method)


def _outdate(tx: Transaction, method: str) -> None:
    tx.update(tables.models, {"method": method, "state": ["current", "building"]}, stale=True)
    tx.config_changed()


def current(tx: Transaction, method: str) -> Row | None:
    return next((row for row in queries.models_in(tx, "current") if row.method == method), None)


def data_of(tx: Transaction, model: str) -> bytes:
    (row,) = tx.rows(tables.models, id=model)
    return unseal(tx.unwrap(row.key, model), row.sealed, "a model")


def rewrap_keys(old: Transaction, new: Transaction) -> None:
    """Move the models' keys from the storage key of one transaction to that of the other."""
    for row in old.rows(tables.models, state=["building", "current"]):
        new.update(tables.models, {"id": row.id}, key=new.wrap(old.unwrap(row.key, row.id), row.id))


def catch_up(site: Site) -> bool:
    """Give newly enrolled hands their templates under the current models, and publish them."""
    with site.reading() as tx:
        rows = queries.models_in(tx, "current")
    # An enrollment ends when the best method has its hand, so the others go first.
    rows = sorted(rows, key=lambda row: row.method in BEST.values())
    return any(_make_templates(site, row) for row in rows)


def refit(site: Site) -> bool:
    """Take one step toward the models that the site should have; False when there is none."""
    with site.reading() as tx:
        wanted = _wanted(tx)
        rows = queries.models_in(tx, "current", "building", "retired")
        sizes = {sensor: len(queries.hand_numbers(tx, sensor, 0, FITTED_PEOPLE)) for sensor in BEST}
    for row in rows:
        if row.state != "retired" and row.method not in wanted:
            return _retire(site, row)
        if row.state == "building" and row.stale:
            return _retire(site, row)
        if row.state == "building":
            return _make_templates(site, row) or _switch(site, row)
    live = {row.method: row for row in rows if row.state == "current"}
    for method, sensor in wanted.items():
        old = live.get(method)
        if _is_due(method, old, sizes[sensor]) and not _can_wait(site, old) and _fit(site, method):
            return True
        if old and old.stale:  # too few hands are left to replace it, and it may not stay
            return _retire(site, old)
    return any(_delete_retired(site, row) for row in rows if row.state == "retired")


def _wanted(tx: Transaction) -> dict[str, str]:
    """The methods that need a model, each with its sensor.

    They are those of the doors, and each sensor's best, with which enrollments are judged.
    """
    in_use = {door.method: door.sensor for door in doors.load(tx).values()}
    return in_use | {method: sensor for sensor, method in BEST.items()}


def _is_due(method: str, row: Row | None, size: int) -> bool:
    if row and not row.stale:
        return FOR_SITES.is_due(row.fitted_on, size)
    return size > 0 and size >= method_named(method).min_people


def _can_wait(site: Site, old: Row | None) -> bool:
    """A refit for the site's growth waits until every terminal that would get it can read it."""
    if old is None or old.stale or old.format == MODEL_FORMAT:
        return False
    with site.reading() as tx:
        users = [door.name for door in doors.load(tx).values() if door.model == old.id]
        return terminals.oldest_model_format(tx, users) < MODEL_FORMAT


def fit_sample(site: Site, method: AnyMethod) -> tuple[Model | None, list[SealedHand]]:
    """Fit a model without storing it. It is None if too few of the sampled hands are usable."""
    with site.reading() as tx:
        sample = hands.sample(tx, method.kind, FITTED_PEOPLE)
    people = [references for hand in sample if (references := hand.references(method))]
    return Model.fit(method, people) if len(people) >= method.min_people else None, sample


def _fit(site: Site, name: str) -> bool:
    with site.reading() as tx:
        method = tunings.method_in(tx, name)
    model, sample = fit_sample(site, method)
    if model is None:
        return False
    with site.writing() as tx:
        building = any(row.method == name for row in queries.models_in(tx, "building"))
        now = tunings.method_in(tx, name)
        retuned = any(
            getattr(now, part) != getattr(method, part)
            for part in ("parameters", "prior", "margin_points")
        )
        if not building and not retuned and len(_still_enrolled(tx, sample)) == len(sample):
            _save(tx, model, sample)
    return True


def _save(tx: Transaction, model: Model, sample: Sequence[SealedHand]) -> None:
    name, key = new_id(), new_secret()
    what = {
        "id": name,
        "method": model.method.name,
        "sensor": model.method.kind,
        "format": MODEL_FORMAT,
    }
    state = {"state": "building", "stale": False, "fitted_on": len(sample), "through": 0}
    data = {"key": tx.wrap(key, name), "sealed": seal(key, model.data, "a model")}
    tx.insert(tables.models, what | state | data)
    tx.insert(tables.fitted, *({"person": p, "model": name} for p in {h.person for h in sample}))


def _make_templates(site: Site, row: Row) -> bool:
    unchanged = {"id": row.id, "state": row.state, "through": row.through}
    with site.reading() as tx:
        batch = hands.read(tx, queries.hand_numbers(tx, row.sensor, row.through, _BATCH))
        if not batch or not tx.count(tables.models, **unchanged):
            return bool(batch)
        model = Model(data_of(tx, row.id))
    made = [
        (hand, hands.seal_template(hand.key, template))
        for hand in batch
        if (template := hand.template(model))
    ]
    with site.writing() as tx:
        entries = refreshes.of_hands(tx, [hand.number for hand in batch])
        if any(hand.entries != entries[hand.number] for hand in batch):
            return True  # one was refreshed or put back meanwhile, so the batch is made again
        if tx.update(tables.models, unchanged, through=batch[-1].number):
            enrolled = _still_enrolled(tx, batch)
            kept = [(hand, sealed) for hand, sealed in made if hand.number in enrolled]
            hands.add_templates(tx, row.id, kept)
            if row.state == "current":
                records.publish(tx, [hand.person for hand in batch])
    return True


def _still_enrolled(tx: Transaction, some: Sequence[SealedHand]) -> set[int]:
    theirs = queries.hands_of(tx, [hand.person for hand in some])
    return {row.number for row in theirs} & {hand.number for hand in some}


def _switch(site: Site, row: Row) -> bool:
    with site.writing() as tx:
        old = current(tx, row.method)
        ready = {"id": row.id, "state": "building", "stale": False, "through": row.through}
        missed = queries.hand_numbers(tx, row.sensor, row.through, limit=1)
        if not missed and tx.update(tables.models, ready, state="current"):
            chain.note(tx, "model_switched", method=row.method, fitted_on=row.fitted_on)
            _replace(tx, old)
    return True


def _retire(site: Site, row: Row) -> bool:
    with site.writing() as tx:
        _replace(tx, row)
    return True


def _replace(tx: Transaction, old: Row | None) -> None:
    """Destroy a model, move its doors on, and settle the erasures that were waiting for it."""
    if old:
        tx.update(tables.models, {"id": old.id}, state="retired", key=None, sealed=None)
        tx.delete(tables.fitted, model=old.id)
        tx.destroyed = True
    doors.assign_models(tx)
    queries.settle_erasures(tx)


def _delete_retired(site: Site, row: Row) -> bool:
    """A retired model's templates go a batch at a time, so that no writer waits long."""
    with site.writing() as tx:
        if not hands.delete_templates(tx, row.id, limit=10 * _BATCH):
            tx.delete(tables.models, id=row.id)
    return True
