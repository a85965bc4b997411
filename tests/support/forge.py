"""A stand-in for GitHub on loopback, and the events of a workflow run."""

import copy
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import published
import pytest

REPO = "/repos/acme/app"
PULL = f"{REPO}/pulls/7"
ZEROS = "0" * 40


class Forge:
    token = "secret-test-token"

    def __init__(self, *, enterprise=False):
        self.prefix, self.api = ("/api/v3", "enterprise") if enterprise else ("", "api")
        self.pauses = []  # the waits that the client would have made
        self.routes = {}  # path, or "METHOD path" -> a document, or a function of (query, body) to (status, document)
        self.faults = {}  # path -> what to answer first: (status, headers, bytes), or a function of the handler
        self.requests = []  # (method, path, headers)
        self.exchanges, self.events = [], []
        self.stopping = threading.Event()
        forge = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                forge._answer(self)

            do_GET = do_POST = do_PUT = do_PATCH = answer

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None
        self.url = f"http://127.0.0.1:{self._server.server_port}{self.prefix}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, handler):
        url, method = urlsplit(handler.path), handler.command
        path, query = url.path.removeprefix(self.prefix), {k: v[0] for k, v in parse_qs(url.query).items()}
        path = "/graphql" if self.prefix and path == "/api/graphql" else path
        body = json.loads(handler.rfile.read(int(handler.headers.get("Content-Length") or 0)) or "null")
        self.requests.append((method, path, handler.headers))
        if self.faults.get(path):
            fault = self.faults[path].pop(0)
            self.exchanges.append((method, path, query, body, 500, None))
            return fault(handler) if callable(fault) else send(handler, *fault)
        found = self.routes.get(path if method == "GET" else f"{method} {path}")
        status, reply = found(query, body) if callable(found) else (404, {}) if found is None else (200, found)
        headers = {}
        if isinstance(reply, list):
            size, page = min(100, int(query.get("per_page", 30))), int(query.get("page", 1))
            if reply[page * size :]:
                headers["Link"] = f'<{self.url}{path}?per_page={size}&page={page + 1}>; rel="next"'
            reply = reply[(page - 1) * size : page * size]
        self.exchanges.append((method, path, query, body, status, reply))
        return send(handler, status, headers, json.dumps(reply).encode())

    def check_against_description(self):
        if not published.INSTALLED:
            pytest.skip(published.ABSENT)
        for exchange in self.exchanges:
            published.check_exchange(*exchange, self.api)
        for event in self.events:
            published.check_event(*event)

    def keep_rulesets(self, owner=REPO):
        """Store the rulesets of acme/app or of its organisation, and answer for its branches from them."""
        stored = {}

        def save(number, status, body):
            stored[number] = self.routes[f"{owner}/rulesets/{number}"] = {**body, "id": number}
            self.routes[f"PUT {owner}/rulesets/{number}"] = lambda query, body: save(number, 200, body)
            return status, stored[number]

        def rules(ref):
            active = (s for s in stored.values() if s["enforcement"] == "active")
            own = (s for s in active if ref in s["conditions"]["ref_name"]["include"])
            return 200, [{**rule, "ruleset_id": s["id"]} for s in own for rule in s["rules"]]

        self.routes |= {
            f"{owner}/rulesets": lambda *_: (200, [{"id": n, "name": s["name"]} for n, s in stored.items()]),
            f"POST {owner}/rulesets": lambda query, body: save(len(stored) + 1, 201, body),
            f"{REPO}/rules/branches/main": lambda *_: rules("~DEFAULT_BRANCH"),
            f"{REPO}/rules/branches/holdout-guard%2Freads": lambda *_: rules("refs/heads/holdout-guard/reads"),
            "/apps/github-actions": {"id": 15},
            f"{REPO}/actions/permissions": {"enabled": True},
            f"{REPO}/actions/workflows/holdout-guard.yml": {"state": "active"},
        }
        return stored

    def sent(self, method):
        return [(path, body) for used, path, _, body, _, _ in self.exchanges if used == method]


def send(handler, status, headers, data):
    handler.send_response(status)
    for name, value in {"Content-Length": str(len(data)), **headers}.items():
        handler.send_header(name, value)
    handler.end_headers()
    handler.wfile.write(data)


class Actions:
    """Workflow runs of acme/app, whose pull request 7 proposes the branch `topic`."""

    def __init__(self, repo, forge, monkeypatch):
        self.repo, self.forge, self._patch = repo, forge, monkeypatch
        self.reviews = forge.routes[f"{PULL}/reviews"] = []
        self.summary = repo.path.parent / "summary.md"

    def event(self, name, ref="refs/heads/main", /, **payload):
        payload["repository"] = {"full_name": "acme/app", "default_branch": "main"}
        self.forge.events.append((name, copy.deepcopy(payload)))
        self.raw_event(name, ref, payload)

    def raw_event(self, name, ref, payload):
        self.repo.write("../event.json", json.dumps(payload))
        variables = {
            "EVENT_NAME": name,
            "EVENT_PATH": self.repo / "../event.json",
            "REF": ref,
            "REPOSITORY": "acme/app",
            "SHA": self.repo.git("rev-parse", "HEAD"),
            "STEP_SUMMARY": self.summary,
        }
        for key, value in variables.items():
            self._patch.setenv(f"GITHUB_{key}", str(value))

    def review(self, login, state="APPROVED", commit="topic"):
        commit = commit and self.repo.git("rev-parse", commit)
        self.reviews.append({"user": login and {"login": login}, "state": state, "commit_id": commit})

    def pull(self, author, base="main", **more):
        ends = {
            "base": {"ref": "main", "sha": self.repo.git("rev-parse", base)},
            "head": {"ref": "topic", "sha": self.repo.git("rev-parse", "topic")},
        }
        self.forge.routes[PULL] = {"number": 7, "user": {"login": author}, **ends, **more}
        return self.forge.routes[PULL]

    def open_pull(self, author="contributor", base="main", **more):
        pull = self.pull(author, base)
        self.repo.git("checkout", "-q", "--detach", "main")
        self.repo.git("merge", "-q", "--no-ff", "--no-verify", "topic", "-m", "Test merge")
        self.event("pull_request", "refs/pull/7/merge", action="synchronize", pull_request=pull, **more)

    def merged(self, *commits, author="contributor"):
        pull = self.pull(author, merged_at="2026-01-01T00:00:00Z", merge_commit_sha=commits[-1])
        self.forge.routes |= {f"{REPO}/commits/{commit}/pulls": [pull] for commit in commits}

    def pushed(self, pusher, before, ref=None, after="HEAD"):
        ref, after = ref or self.repo.git("symbolic-ref", "HEAD"), self.repo.git("rev-parse", after)
        for commit in self.repo.git("rev-list", "HEAD").split():
            self.forge.routes.setdefault(f"{REPO}/commits/{commit}/pulls", [])
        self.event("push", ref, ref=ref, before=before, after=after, sender={"login": pusher})

    def ci(self, *arguments):
        return self.repo.guard("ci", "--format", "json", *arguments)
