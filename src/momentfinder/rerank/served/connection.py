"""JSON to and from one server and no other, with retries, and with errors that say what to do."""

import os
import re
from functools import cache
from time import sleep
from typing import Any

import httpx2

from momentfinder.base.errors import MomentFinderError, cause_of
from momentfinder.base.progress import printable
from momentfinder.base.vlm import KEY, URL, Vlm

PAUSES = (1, 2, 4, 8)  # seconds before each retry, unless the server names them
LONGEST_PAUSE = 60
CONNECT_SECONDS = 10
BUSY = (408, 429, 500, 502, 503, 504)
REFUSING = (200, 400, 413, 415, 422, 500, 501)  # Ollama and llama.cpp use 500 for this, and LM Studio 200
ABOUT_PICTURES = re.compile(r"image|vision|multi-?modal|context (size|length|window)|model length", re.I)
QUOTED = 200  # characters of a server's own words


class ServerError(MomentFinderError):
    """The server gave no usable answer."""


class Refusal(ServerError):
    """It would not take this request, but may take a plainer one."""

    def __init__(self, message: str, cause: str, of_pictures: bool) -> None:
        super().__init__(message)
        self.cause, self.of_pictures = cause, of_pictures


class Connection:
    def __init__(self, vlm: Vlm) -> None:
        self.vlm = vlm

    def call(self, path: str, body: dict[str, Any] | None, seconds: float) -> dict[str, Any]:
        for pause in (*PAUSES, None):
            try:
                response = self._send(path, body, seconds)
            except (httpx2.NetworkError, httpx2.RemoteProtocolError) as error:
                if pause is None:
                    raise ServerError(f"{self.vlm.url} broke off: {self.quoted(cause_of(error))}.") from None
                sleep(pause)
                continue
            answer = _json_of(response)
            if response.status_code == 200 and answer and not answer.get("error"):
                return answer
            cause, asked = _cause_in(answer), response.headers.get("retry-after", "")
            of_pictures = response.status_code == 413 or bool(ABOUT_PICTURES.search(cause))
            is_busy = response.status_code in BUSY and not (response.status_code == 500 and of_pictures)
            wait = int(asked) if asked.isdecimal() else pause or 0
            if not is_busy or pause is None or wait > LONGEST_PAUSE:
                break
            sleep(wait)
        message = f"{self.vlm.url} {self._explained(response, cause)}"
        is_refusal = response.status_code in REFUSING and not is_busy and (cause or of_pictures)
        raise Refusal(message, cause, of_pictures) if is_refusal else ServerError(message)

    def quoted(self, words: str) -> str:
        return printable(" ".join(self.vlm.redacted(words).split()))[:QUOTED].rstrip(".")

    def _send(self, path: str, body: dict[str, Any] | None, seconds: float) -> httpx2.Response:
        """Errors are raised `from None`, as the library's own may hold the request's secrets."""
        vlm = self.vlm
        headers = {"Authorization": vlm.authorization} if vlm.authorization else {}
        url = vlm.url + path + (vlm.parameters and f"?{vlm.parameters}")
        timeout = httpx2.Timeout(seconds, connect=CONNECT_SECONDS)
        try:
            # With a transport of its own, a client uses no proxy that the environment names.
            with httpx2.Client(
                transport=httpx2.HTTPTransport(_certificates()), follow_redirects=False
            ) as client:
                return client.request(
                    "POST" if body else "GET", url, json=body, headers=headers, timeout=timeout
                )
        except (
            httpx2.ConnectError,
            httpx2.ConnectTimeout,
            httpx2.InvalidURL,
            OSError,
            UnicodeError,
        ) as error:
            cause = f"cannot be reached: {self.quoted(cause_of(error))}. Start the server, or check --vlm."
        except httpx2.TimeoutException:
            cause = f"gave no answer in {seconds:g} s. If it is slow, raise --set careful.timeout=SECONDS."
        except httpx2.DecodingError:
            cause = "sent an answer that is damaged."
        raise ServerError(f"{vlm.url} {cause}") from None

    def _explained(self, response: httpx2.Response, cause: str) -> str:
        status = response.status_code
        said = f'HTTP {status}, "{self.quoted(cause)}"' if cause else f"HTTP {status}"
        if 300 <= status < 400:
            target = re.sub(r"(?<=//)[^/]*@|[?#].*", "", response.headers.get("location", "another address"))
            return f"redirects to {self.quoted(target)}, where no frame was sent. Name that with --vlm."
        if status in (401, 403) and self.vlm.authorization:
            return f"refuses the key (HTTP {status}). Check {KEY}, or the password in the URL."
        if status in (401, 403):
            way_out = f"{KEY} goes only to the server of {URL}" if os.environ.get(KEY) else f"Set {KEY}"
            return f"wants a key (HTTP {status}). {way_out}."
        if status in (404, 405):
            return f"has no such model or path ({said}). Check --vlm and --vlm-model."
        if status in BUSY:
            return f"is busy or failing ({said}). Try again later."
        if status == 200 and not cause:
            return "does not answer as an OpenAI-compatible server does. Check --vlm."
        return f"refuses the request ({said})."


_certificates = cache(httpx2.create_ssl_context)  # slow to load


def _json_of(response: httpx2.Response) -> dict[str, Any]:
    try:
        answer = response.json()
    except ValueError:
        return {}
    return answer if isinstance(answer, dict) else {}


def _cause_in(answer: dict[str, Any]) -> str:
    """Servers differ in where they put it."""
    error = answer.get("error") or answer.get("message") or answer.get("detail") or ""
    return str(error.get("message", error) if isinstance(error, dict) else error)
