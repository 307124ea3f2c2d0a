"""What a running host does for enrollments. Each job says whether it found anything to do."""

from collections.abc import Iterator

from heatprint.methods import BEST
from heatprint.model import Model
from heatprint.scale import DEFAULT_THRESHOLD, search_cost
from heatprint_host import audit, hands, models, records
from heatprint_host.enrollment import states
from heatprint_host.enrollment.states import PLACEMENTS, Judgement
from heatprint_host.site import Site
from heatprint_host.store import queries, tables
from heatprint_host.store.transaction import Row, Transaction

MAX_STEPS = 12
_MAX_LOOKALIKES = 5
_SEARCH_BATCH = 1000


def advance(site: Site) -> bool:
    return _judge(site) or models.catch_up(site) or _finish(site)


def search(site: Site) -> bool:
    """Warn of a hand that is enrolled under another name. This alone grows with the site."""
    with site.reading() as tx:
        row = tx.row(tables.enrollments, state="searching")
        if row is None:
            return False
        scores = list(_scores(tx, row))
        needed = DEFAULT_THRESHOLD + search_cost(tx.count(tables.hands, sensor=row.sensor) - 1)
    best = {person: points for points, person in sorted(scores) if points >= needed}
    found = [{"person": p, "score": best[p]} for p in reversed(best)][:_MAX_LOOKALIKES]
    with site.writing() as tx:
        if tx.count(tables.enrollments, id=row.id, state="searching"):
            states.move(tx, row.id, state="done", lookalikes=found)
            if found:
                audit.note(tx, "lookalike_found", person=row.person, lookalikes=found)
    return True


def _judge(site: Site) -> bool:
    with site.reading() as tx:
        row = tx.row(tables.enrollments, state=states.OPEN, judging=True)
        if row is None:
            return False
        key = records.key_of(tx, records.row_of(tx, row.person))
        capture, best = states.latest(tx, row), _best_model(tx, row.sensor)
    from heatprint_host.enrollment import checks  # the matchers are slow to load

    kept = hands.open_captures(key, row.sealed_kept) if row.sealed_kept else []
    judgement = Judgement(kept, "unreadable")
    try:
        judgement = (
            checks.assess(best[1] if best else None, kept, capture) if capture else judgement
        )
    finally:  # even after a fault, or this capture would hold up every other enrollment
        with site.writing() as tx:
            if tx.count(tables.enrollments, id=row.id, step=row.step, judging=True):
                _record(tx, row, key, judgement)
    return True


def _record(tx: Transaction, row: Row, key: bytes, judgement: Judgement) -> None:
    kept, problem, trial_score = judgement
    step = row.step + 1
    states.move(tx, row.id, step=step, taken=len(kept), problem=problem, trial_score=trial_score)
    if len(kept) > PLACEMENTS:
        hand = hands.save(tx, row.person, row.side, row.sensor, kept)
        states.move(tx, row.id, state="saving", hand=hand, **states.NO_CAPTURES)
        audit.note(tx, "hand_enrolled", person=row.person, terminal=row.terminal, side=row.side)
    elif step >= MAX_STEPS:
        states.close(tx, "failed", problem or "too_many_placements", id=row.id)
    else:
        state = "trial" if len(kept) == PLACEMENTS else "place"
        sealed = hands.seal_captures(key, kept)
        states.move(tx, row.id, state=state, judging=False, sealed_kept=sealed)


def _finish(site: Site) -> bool:
    with site.reading() as tx:
        published = [
            row.id
            for row in queries.enrollments_where(tx, state="saving")
            if (model := models.current(tx, BEST[row.sensor])) and model.through >= row.hand
        ]
    if published:
        with site.writing() as tx:
            tx.update(tables.enrollments, {"id": published, "state": "saving"}, state="searching")
            tx.head.notice += 1
    return bool(published)


def _best_model(tx: Transaction, sensor: str) -> tuple[str, Model] | None:
    row = models.current(tx, BEST[sensor])
    return (row.id, Model(models.data_of(tx, row.id))) if row else None


def _scores(tx: Transaction, enrollment: Row) -> Iterator[tuple[float, str]]:
    """The enrolled hand against everybody else's."""
    best, found = _best_model(tx, enrollment.sensor), hands.read(tx, [enrollment.hand])
    if not best or not found:
        return
    (name, model), after = best, 0
    probe = found[0].references(model.method)[-1]
    while rows := queries.templates_after(tx, name, after, _SEARCH_BATCH):
        after = rows[-1].hand
        if others := [row for row in rows if row.person != enrollment.person]:
            templates = [hands.open_template(tx.unwrap(r.key, r.person), r.sealed) for r in others]
            ranked = model.rank(probe, templates, _MAX_LOOKALIKES)
            yield from ((score.points, others[index].person) for index, score in ranked)
