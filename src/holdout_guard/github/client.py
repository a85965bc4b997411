"""GitHub's API, with time limits, paging and retries. The token goes to one origin and into no message."""

import json
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import quote, urlencode, urljoin, urlsplit

from holdout_guard.core.errors import CannotCheck, UsageError
from holdout_guard.core.version import __version__
from holdout_guard.core.wording import without_credentials
from holdout_guard.github.pace import Pace
from holdout_guard.github.retries import Retries, is_passing
from holdout_guard.github.transport import NoReply, Reply, Transport, origin_of

T = TypeVar("T")

TIME_LIMIT = 40.0  # Seconds of waiting in all, so that a failing server means exit 3 within a minute.
_MOST_PAGES = 300
_NEXT_PAGE = re.compile(r'<([^<>]*)>\s*;[^<>,]*rel="?next\b')  # in a Link header


class ForgeError(CannotCheck):
    """GitHub gave no usable answer."""


class Denied(ForgeError):
    """GitHub answered no. A 404 can also mean that the token may not look."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status

    @property
    def is_out_of_sight(self) -> bool:
        """Whether there is no such thing, or the token may not see it."""
        return self.status in (403, 404)


def route(*segments: object) -> str:
    """Returns a path whose segments stay single segments, whatever they hold."""
    return "".join(f"/{quote(str(segment), safe='')}" for segment in segments)


def field(document: Any, path: str, kind: type[T]) -> T:
    """Returns a required field. A reply that lacks it is an error, and must never be taken to mean "no"."""
    value = optional(document, path, kind)
    if value is None:
        raise ForgeError(f"GitHub's data lacks `{path}`")
    return value


def optional(document: Any, path: str, kind: type[T]) -> T | None:
    """Returns the value at a dotted path, or None if it is absent. A value of another type is an error."""
    for key in path.split("."):
        if not isinstance(document, dict):
            raise ForgeError(f"GitHub's data has nothing in which `{path}` could be")
        document = document.get(key)
        if document is None:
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
        origin = origin_of(self.base)
        if origin is None:
            raise UsageError("GITHUB_API_URL must be an http or https URL, with no credentials in it")
        if not re.fullmatch(r"[!-~]*", self.token):
            raise UsageError("GITHUB_TOKEN holds white space or characters that no token has")
        self.is_local = origin.is_local
        self.is_enterprise_server = urlsplit(self.base).path.endswith("/api/v3")
        self.pace = Pace(on_wait)
        self._origin = origin
        self._transport = Transport(origin, _headers(self.token))
        self._shares_time_limit = shares_time_limit
        self._time_spent = 0.0  # by earlier calls, if they share the limit

    def get(self, path: str, **query: object) -> Any:
        return _document(path, self._call("GET", self._url(path, query)))

    def find(self, path: str, **query: object) -> Any:
        """Returns what `get` does, or None where there is no such thing or the token may not see it."""
        try:
            document = self.get(path, **query)
        except Denied as denied:
            if denied.is_out_of_sight:
                return None
            raise
        if document is None:
            raise ForgeError("GitHub's data lacks `the reply`")
        return document

    def pages(self, path: str, **query: object) -> Iterator[Any]:
        """Yields the items of every page of a list."""
        url = self._url(path, {"per_page": 100, **query})
        seen: set[str] = set()
        while url not in seen and len(seen) < _MOST_PAGES:
            seen.add(url)
            reply = self._call("GET", url)
            items = _document(path, reply)
            if not isinstance(items, list):
                raise ForgeError(f"GitHub's answer to GET {path} is not a list")
            yield from items
            next_page = _NEXT_PAGE.search(reply.headers.get("link", ""))
            if not next_page:
                return
            url = self._followed(url, next_page[1])
        raise ForgeError(f"GitHub's pages of {path} do not end")

    def send(self, method: str, path: str, body: Mapping[str, Any]) -> Any:
        return _document(path, self._call(method, self.base + path, json.dumps(body).encode(), writes=True))

    def query(self, query: str, **variables: str) -> Any:
        """Returns the data that the GraphQL API gives, or None where the token may not see it."""
        url = os.environ.get("GITHUB_GRAPHQL_URL", "")
        if origin_of(url) != self._origin:
            url = f"{self.base.removesuffix('/v3')}/graphql"
        try:
            reply = self._call("POST", url, json.dumps({"query": query, "variables": variables}).encode())
        except Denied as denied:
            if denied.is_out_of_sight:
                return None
            raise
        return optional(_document("/graphql", reply), "data", dict)

    def _url(self, path: str, query: Mapping[str, object]) -> str:
        return f"{self.base}{path}?{urlencode(query)}" if query else self.base + path

    def _followed(self, url: str, target: str) -> str:
        """Returns the URL that a redirect or a link from `url` leads to, and refuses one that leaves the origin."""
        with suppress(ValueError):
            followed = urljoin(url, target)
            if origin_of(followed) == self._origin:
                return followed
        raise ForgeError("GitHub's answer points to another host, to which the token is not sent")

    def _call(self, method: str, url: str, body: bytes | None = None, *, writes: bool = False) -> Reply:
        started = time.monotonic()
        retries = Retries(self.pace, method, writes=writes, seconds=TIME_LIMIT - self._time_spent)
        try:
            return self._try_until_answered(method, url, body, retries)
        finally:
            if self._shares_time_limit:
                self._time_spent += time.monotonic() - started

    def _try_until_answered(self, method: str, url: str, body: bytes | None, retries: Retries) -> Reply:
        request = f"{method} {urlsplit(url).path}"
        trouble = "no time was left to ask"
        while retries.may_try:
            try:
                with retries.next_try() as seconds:
                    reply = self._transport.exchange(method, url, body, seconds)
            except NoReply as no_reply:
                trouble = str(no_reply)
                retries.after_error(no_reply.error)
                continue
            if reply.status < 300:
                return reply
            if reply.status < 400:
                url = self._followed(url, reply.headers.get("location", ""))
                trouble = "too many redirects"
                retries.after_redirect()
                continue
            trouble = f"{reply.status} {reply.explanation()}".strip()
            if not is_passing(reply):
                hint = "" if self.token else "; no GITHUB_TOKEN is set"
                raise Denied(self._redacted(f"GitHub refused {request}: {trouble}{hint}"), reply.status)
            retries.after_failure(reply)
        raise self._give_up(request, trouble, retries.rate_limit)

    def _give_up(self, request: str, trouble: str, rate_limit: float | None) -> ForgeError:
        """Returns the error for this request. While a rate limit lasts, later requests fail in the same words."""
        if rate_limit:
            trouble += f"; it asks for a wait of {rate_limit:.0f} seconds"
        failure = self._redacted(f"GitHub did not answer {request}: {trouble}. Try again later")
        if rate_limit:
            self.pace.give_up(rate_limit, failure)
        return ForgeError(failure)

    def _redacted(self, text: str) -> str:
        if self.token:
            text = text.replace(self.token, "***")
        return without_credentials(text)[:500]


def _headers(token: str) -> dict[str, str]:
    headers = {
        "Accept": "application/vnd.github+json",
        "Content-Type": "application/json",
        "User-Agent": f"holdout-guard/{__version__}",
        "X-GitHub-Api-Version": "2022-11-28",
    }
    if token:
        headers["Authorization"] = f"Bearer {token}"
    return headers


def _document(path: str, reply: Reply) -> Any:
    try:
        return json.loads(reply.body)
    except (ValueError, RecursionError):
        raise ForgeError(f"GitHub's answer for {path} is not JSON") from None
