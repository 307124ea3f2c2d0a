"""One request from somebody who is signed in. A page asks for `Admin`, `Guard` or `Anyone`."""

import hmac
import math
import secrets
import time
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeVar

import msgspec
from fastapi import Depends, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse, StreamingResponse
from starlette.datastructures import FormData, QueryParams

from heatprint.errors import BadInput
from heatprint_host.access import accounts, withdrawals
from heatprint_host.access.accounts import Account
from heatprint_host.alarms import open_alarms
from heatprint_host.backup import restore_hold
from heatprint_host.console.rendering import render
from heatprint_host.console.sessions import Session
from heatprint_host.console.submissions import Completion, Notice, Submission
from heatprint_host.site import Site

T = TypeVar("T")

_BY_SCRIPT = "x-heatprint"  # console.js sets this header to "refresh" or "submit"
_SENT_TWICE = "The form was sent twice, and only the first counted."
_ACCOUNT_OF = {"guard": "a guard's or an admin's", "admin": "an admin's"}
_OUT_OF_DATE = "that form is out of date: load the page again"


class Redirected(Exception):
    """The request is answered with another page, whose address is the exception's text."""


@dataclass
class RequestContext:
    request: Request
    session: Session
    fields: FormData | QueryParams
    submission: Submission = field(default_factory=Submission)
    page_id: str = field(default_factory=secrets.token_hex)  # each form on the page sends it back

    def __post_init__(self) -> None:
        account = self.session.account
        self.site: Site = self.request.app.state.site.acting_as(f"console:{account.name}")
        self.is_admin = account.role == "admin"
        self.may_guard = accounts.includes(account.role, "guard")

    def __getitem__(self, name: str) -> str:
        """A field of the form or the query, empty if it was not given."""
        return next(iter(self.every(name)), "")

    def every(self, name: str) -> list[str]:
        return [value for value in self.fields.getlist(name) if isinstance(value, str) and value]

    def number(self, name: str) -> int | None:
        return _whole(self[name]) if self[name] else None

    def numbers(self, name: str) -> list[int]:
        """Those in one field, with spaces between them."""
        return list(map(_whole, self[name].split()))

    def shown(self, shape: type[T]) -> T:
        """What the form showed when its page was loaded, which it sends back as JSON."""
        try:
            return msgspec.json.decode(self["shown"], type=shape)
        except (msgspec.DecodeError, RecursionError):
            raise BadInput(_OUT_OF_DATE) from None

    def page(self, template: str, status: int = 200, **values: Any) -> Response:
        notice = None
        if not _is_refresh(self.request):
            notice, self.session.notice = self.session.notice, None
            self.session.watched = notice.withdrawn if notice else range(0)
        watched = self.session.watched
        values |= {"watched": watched, "spread": watched and withdrawals.spread(self.site, watched)}
        values["alarm_counts"] = open_alarms.counts(self.site)
        zone = self.site.time_zone()
        return HTMLResponse(
            render(template, context=self, notice=notice, zone=zone, **values), status
        )

    def done(self, then: str, text: str = "", secret: str | None = None) -> Response:
        """The form has succeeded: go on to that page, which says the text."""
        self.session.notice = Notice(text, secret, self.site.take_withdrawn()) if text else None
        self.submission.completion = Completion(then, self.session.notice)
        return redirect(self.request, then)

    def confirm_password(self) -> None:
        """Check the password that the form asked for again, in case the browser was unattended."""
        check_password(self.request, self.session.account.name, self["password"])


def check_password(request: Request, name: str, password: str) -> Account:
    state, address = request.app.state, address_of(request)
    _refuse_if_held(state.site)
    if wait_s := state.throttle.guess(name, address, time.monotonic()):
        raise HTTPException(
            429,
            f"too many wrong passwords: try again in {math.ceil(wait_s / 60)} min",
            {"Retry-After": str(math.ceil(wait_s))},
        )
    if account := accounts.authenticate(state.site, name, password, address):
        state.throttle.forgive(name, address)
        return account
    raise HTTPException(403, "the name or the password is wrong")


def redirect(request: Request, url: str) -> Response:
    if _BY_SCRIPT in request.headers:  # which would follow a redirect unseen
        return Response(status_code=204, headers={"Location": url})
    return RedirectResponse(url, 303)


def download(name: str, chunks: Iterable[str | bytes]) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(chunks, headers=headers, media_type="application/octet-stream")


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def cookie_name(request: Request) -> str:
    return "__Host-heatprint" if request.scope["scheme"] == "https" else "heatprint"


def check_token(session: Session, token: str) -> None:
    """Only the console's own pages know the token, so another site cannot send this form."""
    if not hmac.compare_digest(token.encode(), session.csrf.encode()):
        raise HTTPException(403, _OUT_OF_DATE)


def _whole(text: str) -> int:
    if not (text.isdecimal() and len(text) < 19):
        raise BadInput(f"{text[:40]!r} is not a whole number")
    return int(text)


def _is_refresh(request: Request) -> bool:
    return request.headers.get(_BY_SCRIPT) == "refresh"


def _refuse_if_held(site: Site) -> None:
    """Let nobody in after a restore, as the backup may have an account that was removed since."""
    with site.reading() as tx:
        restore_hold.refuse_if_held(tx)


def _session(request: Request) -> Session:
    state, now_s = request.app.state, time.monotonic()
    session: Session | None = state.sessions.find(request.cookies.get(cookie_name(request)), now_s)
    if not session or session.account not in accounts.listing(state.site).values():
        raise Redirected("/sign-in")
    _refuse_if_held(state.site)
    # A viewer's or a guard's page is watched all day. An admin's must not stay open by itself.
    if session.account.role != "admin" or not _is_refresh(request):
        session.used_s = now_s
    return session


async def _anyone(
    request: Request, session: Annotated[Session, Depends(_session)]
) -> AsyncIterator[RequestContext]:
    if request.method != "POST":
        yield RequestContext(request, session, request.query_params)
        return
    context = RequestContext(request, session, await request.form(max_files=1))
    check_token(session, context["csrf"])
    if context["page"]:
        context.submission = session.submissions.of(request.url.path, context.fields.multi_items())
    async with context.submission.lock:
        if context.submission.completion:
            then, notice = context.submission.completion
            session.notice = notice and notice._replace(text=f"{notice.text} {_SENT_TWICE}")
            raise Redirected(then)
        yield context


def _needing(role: str) -> Any:
    """The dependency of a page that needs this role. It is checked before the form is read."""

    async def check(session: Annotated[Session, Depends(_session)]) -> None:
        if not accounts.includes(session.account.role, role):
            raise HTTPException(403, f"that needs {_ACCOUNT_OF[role]} account")

    async def permitted(
        _: Annotated[None, Depends(check)], context: Annotated[RequestContext, Depends(_anyone)]
    ) -> RequestContext:
        return context

    return Depends(permitted)


Anyone = Annotated[RequestContext, Depends(_anyone)]
Guard = Annotated[RequestContext, _needing("guard")]
Admin = Annotated[RequestContext, _needing("admin")]
