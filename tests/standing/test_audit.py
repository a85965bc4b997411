from sandbox import CASES, DATA, LOG, PEEK, POLICY, write_cases

from holdout_guard.git import objects

SHORT = CASES[0]["question"]


def audited(repo):
    result = repo.guard("audit", "--format", "json")
    assert "That is evidence, not proof" in result.json["notes"][0]
    return {(f["severity"], f["rule"], f["path"], f["commit"]) for f in result.json["findings"]}


def test_audit_finds_what_only_history_holds_on_any_branch(repo):
    assert audited(repo) == set()
    repo.git("checkout", "-qb", "old", "main~2")
    repo.write("train.txt", SHORT)
    repo.write("peek.py", PEEK)
    leak = repo.save()
    repo.append("peek.py", "print(1)")
    repo.git("rm", "-q", "train.txt")
    repo.save()
    repo.git("tag", "-a", "kept", "-m", "kept")
    repo.git("checkout", "-q", "main")
    repo.git("branch", "-qD", "old")
    write_cases(repo, cases=CASES[:-1])
    edit = repo.save()
    write_cases(repo, cases=CASES[:-2])
    repo.seal()
    logged = repo.save()
    assert audited(repo) == {
        ("error", "copy", "train.txt", leak),
        ("error", "reference", "peek.py", leak),
        ("error", "freeze", DATA, edit),
        ("warning", "freeze", DATA, logged),
    }


def test_audit_judges_the_log_before_the_policy_and_shows_what_init_adopted(plain):
    plain.write(LOG, "2020-01-01 one", "2020-01-02 two")
    plain.write("old.py", PEEK)
    first = plain.save()
    plain.write(LOG, "2020-01-01 one")
    second = plain.save()
    assert "earlier data and code: holdout-guard audit" in plain.must("init").out
    assert audited(plain) == {("error", "reference", "old.py", first), ("error", "log", LOG, second)}


def test_audit_reads_each_blob_once_and_admits_a_shallow_history(repo, monkeypatch):
    for name in ("a.py", "b.py"):
        repo.write(name, PEEK, f"# {SHORT}")
        repo.save()
    asked = []
    stream = objects.Objects.stream

    def recording(self, oids):
        asked.extend(oids)
        return stream(self, oids)

    monkeypatch.setattr(objects.Objects, "stream", recording)
    assert len(audited(repo)) == 4
    assert asked.count(repo.git("rev-parse", "HEAD:a.py")) == 1
    repo.git("clone", "-q", "--depth=1", (repo.path.parent / "origin.git").as_uri(), "../shallow")
    assert type(repo)(repo / "../shallow").guard("audit").code == 3


def test_a_sets_former_place_is_no_copy(repo):
    repo.git("mv", "evals/holdout", "evals/exam")
    repo.write(POLICY, "version: 1", "sets: {exam: {paths: [evals/exam/]}}")
    repo.save()
    assert audited(repo) == set()
