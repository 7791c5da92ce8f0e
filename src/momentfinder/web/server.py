"""Running the app on a socket."""

import ipaddress
import logging
import socket
from collections.abc import Callable
from contextlib import suppress
from threading import Thread
from urllib.parse import quote

import uvicorn

from momentfinder.base.conditions import ConditionKeywords
from momentfinder.base.errors import MomentFinderError, cause_of
from momentfinder.base.period import ALWAYS
from momentfinder.base.progress import warn
from momentfinder.library.library import Library
from momentfinder.models.model import Model
from momentfinder.web.access import server_token
from momentfinder.web.app import build_app

LOOPBACK = {4: "127.0.0.1", 6: "::1"}  # not every browser opens 0.0.0.0


def run(
    library: Library,
    refiner: Model | None,
    host: str,
    port: int,
    ready: Callable[[str], None],
    served: ConditionKeywords,
) -> None:
    token = server_token()
    library.durations()  # an unusable library fails here, not in the browser
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise MomentFinderError(
            f"Cannot listen on {host}:{port}: {cause_of(error)}. Choose another --port or --host."
        ) from error
    with listener:
        address, port = listener.getsockname()[:2]
        bound = ipaddress.ip_address(address)
        if exposed := not bound.is_loopback:
            warn(f"{host} can be reached from other machines, and the connection is not encrypted.")
        app = build_app(library, token, refiner, host, exposed, served)
        Thread(target=_sort_by_day, args=[library], daemon=True).start()
        name = LOOPBACK[bound.version] if bound.is_unspecified else host
        # A browser never sends what follows the #, so the token stays out of logs and Referer headers.
        ready(f"http://{f'[{name}]' if ':' in name else name}:{port}/#token={quote(token, safe='')}")
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1))
        # Requests that Ctrl-C cuts short would each be logged with a traceback.
        logging.getLogger("uvicorn.error").addFilter(lambda _: not server.should_exit)
        server.run([listener])


def _sort_by_day(library: Library) -> None:
    """While the user opens the address. In a large library, that takes seconds the first time."""
    with suppress(MomentFinderError):  # the page reports it
        library.contents().days(None, ALWAYS)
