"""A key that opens an encrypted set stays out of git, and out of the log."""

import json
import sys

import pytest
from keys import Key, encrypt
from reads import score
from sandbox import CASES, LOG, POLICY, needs

POST_QUANTUM = "AGE-SECRET-KEY-PQ-1" + "Q" * 58


def test_a_recipients_key_is_an_error_however_it_is_saved_and_another_key_is_not(repo, key, tmp_path):
    encrypt(repo, key)
    forms = {
        "key.txt": f"# ours\n{key.secret}\n".encode(),
        ".env": f"A=1\r\nHOLDOUT_GUARD_KEY={key.secret.lower()}\r\n".encode(),
        "windows.txt": f"\r\n{key.secret}\r\n".encode("utf-16"),
        "large.log": b"x" * ((1 << 20) - 30) + f"\n{key.secret}".encode(),
    }
    for name, content in forms.items():
        repo.write(name, content)
    repo.write("example.key", Key(tmp_path / "other.key").secret, key.secret[:-1] + "!")
    result = repo.staged()
    assert {(one["rule"], one["path"], one["line"]) for one in result.json["findings"]} == {
        ("policy", name, 2) for name in forms
    }
    assert key.secret not in result.text.upper()
    repo.save()
    assert (len(repo.check().errors), len(repo.check("--at", "HEAD").errors)) == (4, 4)


def test_a_key_that_a_later_commit_removed_still_stops_the_push(repo, key):
    encrypt(repo, key)
    repo.must("install")
    repo.write("key.txt", key.secret)
    added = repo.save()
    (repo / "key.txt").unlink()
    repo.save()
    result = repo.run("git", "push")
    assert (result.code, f"in commit {added[:10]}, held a key" in result.err) == (1, True)


def test_without_the_extra_only_a_file_with_a_key_of_age_is_unchecked(repo, key, monkeypatch):
    encrypt(repo, key)
    monkeypatch.setitem(sys.modules, "pyrage", None)
    repo.write("notes.md", "The key starts with AGE-SECRET-KEY-1.")
    assert repo.staged().code == 0
    repo.write("key.txt", key.secret)
    assert repo.staged().code == 3


@needs("ssh-keygen")
@pytest.mark.parametrize("form", [("-t", "ed25519"), *(("-t", "rsa", "-b", "2048", "-m", m) for m in ("PEM", "PKCS8"))])
def test_a_key_of_ssh_opens_the_set_and_cannot_be_committed(repo, key, form):
    for name in ("ours", "other"):
        assert repo.run("ssh-keygen", "-q", *form, "-N", "", "-f", f"../{name}").code == 0
    repo.must("encrypt", "--to", repo.read("../ours.pub"), "--identity", "../ours")
    repo.publish()
    assert score(repo, "--identity", "../ours", "--subject", repo.read("../ours")).code == 0
    assert repo.entries()[-2]["subject"].strip() == "[key]"
    repo.write("other.pem", repo.read("../other"))
    repo.write("settings.json", json.dumps({"key": repo.read("../ours")}))
    assert repo.staged().errors == [("policy", "settings.json")]


def test_a_post_quantum_key_is_masked_named_and_passed_over(repo, key):
    assert "Post-quantum" in repo.refused(2, "encrypt", "--to", "age1pq1" + "q" * 1900, "--identity", key.path)
    encrypt(repo, key)
    repo.write("../new.key", POST_QUANTUM)
    assert "Post-quantum" in score(repo, "--identity", "../new.key").err
    repo.append("../new.key", key.secret)
    assert score(repo, "--identity", "../new.key", "--subject", f"with {POST_QUANTUM}").code == 0
    assert ("QQQQ" in repo.read(LOG), "with [key]" in repo.read(LOG)) == (False, True)


def test_with_no_key_a_waiver_for_an_edited_copy_is_not_called_unused(repo, key, monkeypatch):
    repo.write("prompt.md", CASES[4]["question"].replace("kettle", "toaster"))
    repo.git("add", "-A")
    repo.must("init", "--adopt")
    encrypt(repo, key)
    assert ("policy", POLICY) not in repo.check().warnings
    monkeypatch.setenv("HOLDOUT_GUARD_IDENTITY", key.path)
    repo.write("prompt.md", "No example")
    assert ("policy", POLICY) in repo.check().warnings
