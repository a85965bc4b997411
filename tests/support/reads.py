"""Makes reads with the tool, and asks it for the count."""

import json
import sys

from sandbox import Repo


def python(code):
    return "--", sys.executable, "-I", "-S", "-c", code


def scoring(**result):
    return python(f"open('../ran', 'a').write('x'); print({json.dumps(result or {'score': 0.743, 'n': 120})!r})")


def score(repo, *options, **result):
    return repo.guard("run", "--reason", "release", *options, *scoring(**result))


def started(repo):
    return len(repo.read("../ran")) if (repo / "../ran").exists() else 0


def status(repo):
    (only,) = repo.must("status", "--format", "json").json["sets"].values()
    return only


def clone(repo, name, *options):
    repo.git("clone", "-q", *options, (repo.path.parent / "origin.git").as_uri(), f"../{name}")
    return Repo(repo.path.parent / name)


def with_keys(repo, *keys):
    repo.set_key(*keys)
    repo.publish()
