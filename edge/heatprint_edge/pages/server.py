"""Serving a page that shows a hand: to this computer alone, at an address nobody can guess."""

import secrets
import socket
from collections.abc import Callable
from contextlib import suppress

import msgspec
import uvicorn
from fastapi import FastAPI, Response

from heatprint.cli.output import warn
from heatprint.errors import Unavailable

Announce = Callable[[str], None]  # is given the page's address


def new_app() -> FastAPI:
    """An app with no page but those that are added to it."""
    return FastAPI(openapi_url=None)


def listen(port: int) -> socket.socket:
    """A socket on the loopback address. Port 0 takes any that is free."""
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise Unavailable(f"port {port} cannot be used: {error.strerror}") from error


def serve(
    app: FastAPI, listener: socket.socket, announce: Announce, is_over: Callable[[], bool]
) -> None:
    """Serve the app under a secret path until `is_over`, or until Ctrl-C on the main thread."""
    secret = secrets.token_urlsafe(12)
    outer = new_app()
    outer.mount(f"/{secret}", app)
    announce(f"http://127.0.0.1:{listener.getsockname()[1]}/{secret}/")

    class UntilOver(uvicorn.Server):
        async def on_tick(self, counter: int) -> bool:
            return is_over() or await super().on_tick(counter)

    config = uvicorn.Config(outer, log_level="error", timeout_graceful_shutdown=2)
    UntilOver(config).run([listener])


def serve_until_interrupted(
    app: FastAPI, listener: socket.socket, is_over: Callable[[], bool] = lambda: False
) -> None:
    """`serve` for a command that does nothing else: it prints the address, and Ctrl-C ends it."""

    def announce(address: str) -> None:
        warn(f"Open {address} and press Ctrl-C here when you are done.")

    with suppress(KeyboardInterrupt):
        serve(app, listener, announce, is_over)


def fresh(content: bytes, media_type: str) -> Response:
    """A response that the browser does not write to its disk."""
    return Response(content, media_type=media_type, headers={"Cache-Control": "no-store"})


def fresh_json(value: object) -> Response:
    return fresh(msgspec.json.encode(value), "application/json")
