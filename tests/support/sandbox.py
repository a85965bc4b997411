"""Real git repositories for tests, and the tool run on them."""

import contextlib
import hashlib
import io
import json
import os
import secrets
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import pytest

PROJECT = Path(__file__).resolve().parents[2]
SHARED = PROJECT.parent / "shared"

POLICY = ".holdout-guard.yaml"
DATA = "evals/holdout/cases.jsonl"
LOADER = "evals/holdout/loader.py"
LOG = "evals/holdout/READS.log"
FREEZE = "evals/holdout/FREEZE.json"
RUNNER = "evals/holdout_run.py"
CODEOWNERS = ".github/CODEOWNERS"
PEEK = f'open("{DATA}")'

CASES = [
    {"id": 1, "topic": "billing", "public": True, "question": "Why was my card charged twice for one order in June?"},
    {"id": 2, "topic": "billing", "public": True, "question": "Can an invoice be reissued under a new company name?"},
    {
        "id": 3,
        "topic": "delivery",
        "public": True,
        "question": "My parcel reached the wrong café, who fetches it back?",
    },
    {"id": 4, "topic": "delivery", "public": False, "question": "Does the courier ring before leaving a heavy box?"},
    {
        "id": 5,
        "topic": "returns",
        "public": False,
        "question": "If the kettle stopped working after eleven months and I no longer have the packaging or the "
        "receipt, can I still send it back for a replacement at your expense?",
    },
]


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)

    def found(self, severity):
        return [(f["rule"], f["path"]) for f in self.json["findings"] if f["severity"] == severity]

    @property
    def errors(self):
        """(rule, path) of each error."""
        return self.found("error")

    @property
    def warnings(self):
        return self.found("warning")

    @property
    def clean(self):
        return self.code == 0 and not self.json["findings"] and not self.json["unchecked"]


class Repo:
    def __init__(self, path):
        self.path = Path(path)

    def __truediv__(self, name):
        return self.path / name

    def run(self, *command, env=None, input=""):
        """Any program, as a process of its own."""
        done = subprocess.run(
            [str(word) for word in command],
            cwd=self.path,
            env={**os.environ, **(env or {})},
            input=input,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=300,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return Result(done.returncode, done.stdout, done.stderr)

    def git(self, *arguments):
        result = self.run("git", *arguments)
        assert result.code == 0, result.text
        return result.out.strip()

    def spawn(self, *arguments, **options):
        """The tool, as a process of its own."""
        return self.run(sys.executable, "-P", "-m", "holdout_guard", *arguments, **options)

    def guard(self, *arguments):
        """The tool, in this process, which is quicker."""
        from holdout_guard.cli import main

        out, err = io.StringIO(), io.StringIO()
        with contextlib.chdir(self.path), contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            code = main([str(word) for word in arguments])
        assert "internal error" not in err.getvalue(), err.getvalue()
        return Result(code, out.getvalue(), err.getvalue())

    def must(self, *arguments):
        result = self.guard(*arguments)
        assert result.code == 0, result.text
        return result

    def refused(self, code, *arguments):
        """What the tool said, having exited with that code."""
        result = self.guard(*arguments)
        assert result.code == code, result.text
        return result.text

    def check(self, *arguments):
        return self.guard("check", *arguments, "--format", "json")

    def staged(self, *arguments):
        self.git("add", "-A")
        return self.check("--staged", *arguments)

    def read(self, name):
        return (self / name).read_text(encoding="utf-8")

    def lines(self, name):
        return self.read(name).splitlines()

    def write(self, name, *lines):
        """Lines of text, or one bytes object as it is."""
        (self / name).parent.mkdir(parents=True, exist_ok=True)
        raw = len(lines) == 1 and isinstance(lines[0], bytes)
        (self / name).write_bytes(lines[0] if raw else "".join(f"{line}\n" for line in lines).encode())

    def append(self, name, *lines):
        with open(self / name, "ab") as file:
            file.write("".join(f"{line}\n" for line in lines).encode())

    def replace(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new).encode())

    def set_key(self, *lines):
        """Add keys to the policy's last set."""
        self.append(POLICY, *(f"    {line}" for line in lines))

    def save(self, message="change"):
        """Commit everything, past any hook."""
        self.git("add", "-A")
        self.git("commit", "-q", "--no-verify", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def publish(self, message="change"):
        commit = self.save(message)
        self.git("push", "-q", "--no-verify", "origin", "HEAD")
        return commit

    def sha(self, name):
        return hashlib.sha256((self / name).read_bytes()).hexdigest()

    def log(self, event="read", at=None, **fields):
        at = at or datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        entry = {"at": at, "event": event, "id": secrets.token_hex(6), "set": "support", "reason": "release"}
        self.append(LOG, json.dumps(entry | fields))

    def entries(self):
        return [json.loads(line) for line in self.lines(LOG) if line.startswith("{")]

    def seal(self, *further, at=None):
        """Write and log a freeze without the tool."""
        self.write(FREEZE, json.dumps({"version": 1, "files": {f: self.sha(f) for f in (DATA, LOADER, *further)}}))
        self.log("freeze", at, sha256=self.sha(FREEZE))


def new_repo(path, *options):
    Path(path).mkdir(parents=True)
    repo = Repo(path)
    repo.git("init", "-q", "--template=", *options)
    return repo


def installed_from(folder, origin):
    """A folder for sys.path that holds pip's record of where the tool came from."""
    site = Repo(folder / "site")
    site.write("holdout_guard-0.dist-info/METADATA", "Name: holdout-guard", "Version: 0")
    site.write("holdout_guard-0.dist-info/direct_url.json", json.dumps(origin or {}))
    return site.path


def write_cases(repo, name=DATA, cases=CASES):
    repo.write(name, *(json.dumps(case, ensure_ascii=False) for case in cases))


def build_unguarded(path, *options):
    repo = new_repo(path, *options)
    repo.write("evals/iterate.py", "print('tuning')")
    repo.write(RUNNER, f"print(len({PEEK}.readlines()))")
    write_cases(repo)
    repo.save("Start")
    return repo


def build_guarded(folder, *options):
    new_repo(folder / "origin.git", "--bare", *options)
    repo = new_repo(folder / "app", *options)
    repo.git("remote", "add", "origin", "../origin.git")
    repo.write("README.md", "# Support answers")
    repo.write("config/model.yaml", "temperature: 0")
    repo.write(
        "evals/dev/cases.jsonl", '{"id": 9, "topic": "billing", "question": "Where do I find last year\'s bills?"}'
    )
    repo.write("evals/iterate.py", 'cases = open("evals/dev/cases.jsonl").readlines()')
    repo.save("Start")
    write_cases(repo)
    repo.write(LOADER, "def load():", f"    return {PEEK}.readlines()")
    repo.write(RUNNER, "from evals.holdout.loader import load", "print(len(load()))")
    guarded = ("/evals/holdout/", f"/{RUNNER}", f"/{POLICY}", "/.github/")
    repo.write(CODEOWNERS, "* @everyone", *(f"{path} @eval-owner" for path in guarded))
    repo.write(POLICY, "version: 1", "sets:", "  support:")
    repo.set_key("paths: [evals/holdout/]", f"runners: [{RUNNER}]", 'owners: ["@eval-owner"]')
    repo.seal(at="2020-01-06T09:00:00Z")
    repo.save("Freeze the set")
    repo.log(at="2020-02-03T10:00:00Z")
    repo.log(at="2020-03-02T10:00:00Z")
    repo.publish("Log two reads")
    repo.git("remote", "set-head", "origin", "main")
    repo.git("branch", "-q", "-u", "origin/main")
    return repo
