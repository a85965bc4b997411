"""GitHub's API, with time limits, paging and retries. The token goes to one origin and into no message."""

import http.client
import json
import os
import re
import threading
import time
import urllib.request
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote, urlencode, urljoin, urlsplit

from holdout_guard.core.errors import CannotCheck, UsageError
from holdout_guard.core.version import __version__
from holdout_guard.core.wording import without_credentials
from holdout_guard.github.pace import Pace

T = TypeVar("T")

TIME_LIMIT = 40.0  # Seconds of waiting in all, so that a failing server means exit 3 within a minute.
_LONGEST_RATE_LIMIT = 3700.0  # seconds that a patient client waits. A token's allowance renews every hour.
_ONE_TRY = 15.0
_TRIES = 5
_MOST_PAGES, _MOST_BYTES = 300, 32 << 20


class ForgeError(CannotCheck):
    """GitHub gave no usable answer."""


class Denied(ForgeError):
    """GitHub answered no. A 404 can also mean that the token may not look."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


def route(*segments: object) -> str:
    """A path whose segments stay single segments, whatever they hold."""
    return "".join(f"/{quote(str(segment), safe='')}" for segment in segments)


def field(document: Any, path: str, kind: type[T]) -> T:
    """A required field. A reply that lacks it is an error, and must never be taken to mean "no"."""
    value = optional(document, path, kind)
    if value is None:
        raise ForgeError(f"GitHub's data lacks `{path}`")
    return value


def optional(document: Any, path: str, kind: type[T]) -> T | None:
    for key in path.split("."):
        if not isinstance(document, dict):
            raise ForgeError(f"GitHub's data has nothing in which `{path}` could be")
        if (document := document.get(key)) is None:
            return None
    if not isinstance(document, kind):
        raise ForgeError(f"GitHub's data has the wrong type in `{path}`")
    return document


def environment_token() -> str:
    return (os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN") or "").strip()


class Client:
    def __init__(self, *, shares_time_limit: bool = False, on_wait: Callable[[float], None] | None = None) -> None:
        """With `shares_time_limit`, the time limit covers all calls together. Otherwise each has its own.

        With `on_wait`, the client is patient: it waits for a rate limit to end, and first says so through that.
        """
        self.base = (os.environ.get("GITHUB_API_URL") or "https://api.github.com").strip().rstrip("/")
        self.token = environment_token()
        self._origin = _origin(self.base)
        if self._origin is None:
            raise UsageError("GITHUB_API_URL must be an http or https URL, with no credentials in it")
        if not re.fullmatch(r"[!-~]*", self.token):
            raise UsageError("GITHUB_TOKEN holds white space or characters that no token has")
        self._shares_time_limit, self._waited = shares_time_limit, 0.0
        self.pace, self._is_patient = Pace(on_wait), on_wait is not None
        self.is_enterprise_server = urlsplit(self.base).path.endswith("/api/v3")
        # No redirect handler and no error handler: every status comes back to `_call`.
        self._opener = urllib.request.OpenerDirector()
        self.is_local = self._origin[1] in ("localhost", "127.0.0.1", "::1")
        self._opener.add_handler(urllib.request.ProxyHandler({} if self.is_local else None))
        secure = self._origin[0] == "https"
        self._opener.add_handler(urllib.request.HTTPSHandler() if secure else urllib.request.HTTPHandler())

    def get(self, path: str, **query: object) -> Any:
        return self._json(path, self._call("GET", self._url(path, query)))

    def find(self, path: str, **query: object) -> Any:
        """None where there is no such thing, or the token may not see it."""
        try:
            return field({"the reply": self.get(path, **query)}, "the reply", object)
        except Denied as denied:
            if denied.status in (403, 404):
                return None
            raise

    def pages(self, path: str, **query: object) -> Iterator[Any]:
        url = self._url(path, {"per_page": 100, **query})
        seen: set[str] = set()
        while url not in seen and len(seen) < _MOST_PAGES:
            seen.add(url)
            reply = self._call("GET", url)
            items = self._json(path, reply)
            if not isinstance(items, list):
                raise ForgeError(f"GitHub's answer to GET {path} is not a list")
            yield from items
            following = re.search(r'<([^<>]*)>\s*;[^<>,]*rel="?next\b', reply.headers.get("link", ""))
            if not following:
                return
            url = self._same_origin(url, following[1])
        raise ForgeError(f"GitHub's pages of {path} do not end")

    def send(self, method: str, path: str, body: Mapping[str, Any]) -> Any:
        return self._json(path, self._call(method, self._url(path, {}), json.dumps(body).encode(), writes=True))

    def query(self, query: str, **variables: str) -> Any:
        """Asks the GraphQL API. None where the token may not see the answer."""
        url = os.environ.get("GITHUB_GRAPHQL_URL", "")
        if _origin(url) != self._origin:
            url = f"{self.base.removesuffix('/v3')}/graphql"
        try:
            reply = self._call("POST", url, json.dumps({"query": query, "variables": variables}).encode())
        except Denied as denied:
            if denied.status in (403, 404):
                return None
            raise
        return optional(self._json("/graphql", reply), "data", dict)

    def _url(self, path: str, query: Mapping[str, object]) -> str:
        return f"{self.base}{path}?{urlencode(query)}" if query else self.base + path

    def _same_origin(self, url: str, target: str) -> str:
        try:
            if _origin(following := urljoin(url, target)) == self._origin:
                return following
        except ValueError:
            pass
        raise ForgeError("GitHub's answer points to another host, to which the token is not sent")

    def _json(self, path: str, reply: Reply) -> Any:
        try:
            return json.loads(reply.body)
        except (ValueError, RecursionError):
            raise ForgeError(f"GitHub's answer for {path} is not JSON") from None

    def _call(self, method: str, url: str, body: bytes | None = None, *, writes: bool = False) -> Reply:
        started = time.monotonic()
        try:
            return self._persist(method, url, body, writes)
        finally:
            if self._shares_time_limit:
                self._waited += time.monotonic() - started

    def _persist(self, method: str, url: str, body: bytes | None, writes: bool) -> Reply:
        what, trouble = f"{method} {urlsplit(url).path}", "no time was left to ask"
        left, limit = TIME_LIMIT - self._waited, None
        for attempt in range(_TRIES if left > 0 else 0):
            with self.pace.turn(writes=writes) as turn:
                started = time.monotonic()
                reply = self._once(method, url, body, min(left, _ONE_TRY))
            left, limit = left - (time.monotonic() - started), None
            if isinstance(reply, str):
                trouble = reply
            elif reply.status < 300:
                return reply
            elif reply.status < 400:
                url, trouble = self._same_origin(url, reply.headers.get("location", "")), "too many redirects"
                continue
            else:
                trouble, limit = f"{reply.status} {_message(reply)}".strip(), _rate_limit(reply, attempt)
                if limit is None and reply.status < 500:
                    hint = "" if self.token else "; no GITHUB_TOKEN is set"
                    raise Denied(self._redacted(f"GitHub refused {what}: {trouble}{hint}"), reply.status)
            if method == "POST" and writes and (isinstance(reply, str) or reply.status >= 500):
                break  # The request may have taken effect, so repeating it is not safe.
            pause, is_free = 0.25 * 2**attempt if limit is None else limit, self._is_patient and limit is not None
            if pause >= (_LONGEST_RATE_LIMIT if is_free else left) or attempt + 1 == _TRIES:
                break
            left -= 0 if is_free else pause
            self.pace.sleep(pause) if limit is None else self.pace.wait_out(pause, turn)
        trouble += f"; it asks for a wait of {limit:.0f} seconds" if limit else ""
        failure = self._redacted(f"GitHub did not answer {what}: {trouble}. Try again later")
        if limit:
            self.pace.give_up(limit, failure)
        raise ForgeError(failure)

    def _once(self, method: str, url: str, body: bytes | None, seconds: float) -> Reply | str:
        """Runs in a thread, since a socket's time-out covers neither name look-up nor a reply that trickles in."""
        headers = {
            "Accept": "application/vnd.github+json",
            "Content-Type": "application/json",
            "User-Agent": f"holdout-guard/{__version__}",
            "X-GitHub-Api-Version": "2022-11-28",
            **({"Authorization": f"Bearer {self.token}"} if self.token else {}),
        }
        outcome: list[Reply | str] = []

        def ask() -> None:
            try:
                request = urllib.request.Request(url, body, headers, method=method)
                with self._opener.open(request, timeout=seconds) as response:
                    received = {name.lower(): value for name, value in response.headers.items()}
                    outcome.append(Reply(response.status, received, response.read(_MOST_BYTES)))
            except (OSError, ValueError, http.client.HTTPException) as error:
                outcome.append(str(getattr(error, "reason", error))[:200] or type(error).__name__)

        thread = threading.Thread(target=ask, daemon=True)
        thread.start()
        thread.join(seconds)
        return outcome[0] if outcome else "timed out"

    def _redacted(self, text: str) -> str:
        return without_credentials(text.replace(self.token, "***") if self.token else text)[:500]


def _origin(url: str) -> tuple[str, str, int] | None:
    try:
        parts = urlsplit(url)
        usual = {"http": 80, "https": 443}.get(parts.scheme)
        if not usual or not parts.hostname or "@" in parts.netloc:
            return None
        return parts.scheme, parts.hostname, parts.port or usual
    except ValueError:
        return None


def _message(reply: Reply) -> str:
    try:
        document = json.loads(reply.body)
        details = [
            error.get("message", "") if isinstance(error, dict) else error for error in document.get("errors", ())
        ]
        return " ".join(map(str, [document.get("message", ""), *details]))
    except (ValueError, AttributeError, TypeError, RecursionError):
        return ""


def _rate_limit(reply: Reply, attempt: int) -> float | None:
    """How long GitHub wants us to wait; None if it does not say that this is a rate limit."""
    after, reset = reply.headers.get("retry-after", ""), reply.headers.get("x-ratelimit-reset", "")
    if reply.status not in (403, 429) and reply.status < 500:
        return None
    if re.fullmatch(r"[0-9]{1,9}", after):
        return float(after)
    if reply.headers.get("x-ratelimit-remaining") == "0" and re.fullmatch(r"[0-9]{1,12}", reset):
        return max(0.0, int(reset) - time.time()) + 1
    return 60.0 * (1 << attempt) if reply.status == 429 or "rate limit" in _message(reply).lower() else None
