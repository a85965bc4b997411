"""Made-up cases and corpora, and a repository that guards them."""

import json
import random

from sandbox import POLICY, new_repo


def words(seed, count):
    """Words that no language has, so that no two texts agree by chance."""
    noise = random.Random(seed)
    syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
    return " ".join("".join(noise.choices(syllables, k=3)) for _ in range(count))


def jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def readings(seed, count):
    noise = random.Random(seed)
    names = ("depth", "salinity", "oxygen", "turbidity", "ph")
    return [{name: round(noise.uniform(1, 90), 2) for name in names} for _ in range(count)]


def table(records, separator=","):
    rows = [records[0], *(record.values() for record in records)]
    return "".join(separator.join(map(str, row)) + "\n" for row in rows).encode()


def guarding(tmp_path, files, **keys):
    """A repository whose set, "final", is these files under `set/`."""
    repo = new_repo(tmp_path / "guarding")
    for name, content in files.items():
        repo.write(f"set/{name}", content)
    repo.write(POLICY, json.dumps({"version": 1, "sets": {"final": {"paths": ["set/"], **keys}}}))
    repo.save()
    return repo


def copies_in(repo, files):
    """The files that the commit hook blocks. A check of the work tree and `overlap` must agree with it."""
    for name, content in files.items():
        repo.write(name, content)
    blocked = {path for _, path in repo.staged("--rule", "copy").errors}
    assert {path for _, path in repo.check("--rule", "copy").errors} == blocked
    found = repo.guard("overlap", *files, "--format", "json").json["found"]
    assert {name for name in files if any(f"{hit['path']}/".startswith(f"{name}/") for hit in found)} == blocked, found
    return blocked
