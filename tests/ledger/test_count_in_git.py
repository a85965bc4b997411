"""The count of a real repository, under every mix of typed lines, git commands and policy edits."""

import shutil
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from reads import score, status
from sandbox import FREEZE, LOG, POLICY, Repo

NAMES = ["main", "topic"]


def leave_for(repo, *git):
    repo.save()
    if repo.run("git", *git).code:
        repo.run("git", git[0], "--abort")


def edit_policy(repo, *keys):
    repo.write(POLICY, *repo.git("show", f"origin/main:{POLICY}").splitlines())
    repo.set_key(*keys)


def claim_free(repo):
    for read in [entry for entry in repo.entries() if entry["event"] == "read"]:
        repo.log("result", read=read["id"], free=True, thresholdout=True, absent=True, exit=1)


def claim_new_freeze(repo):
    repo.append(FREEZE, "")
    repo.log("freeze", renew=True, sha256=repo.sha(FREEZE))


STEPS = {
    "read": score,
    "own up": lambda repo: repo.must("log", "add", "--reason", "a look"),
    "burn": lambda repo: repo.must("log", "burn", "--reason", "tuned"),
    "attest": lambda repo: repo.log("attest"),
    "type a renewal": lambda repo: repo.log("freeze", renew=True),
    "type a renewal with a freeze": claim_new_freeze,
    "type a free answer": claim_free,
    "discard the log": lambda repo: repo.git("checkout", "HEAD", "--", LOG),
    "commit": lambda repo: repo.save(),
    "reset": lambda repo: repo.git("reset", "-q", "--hard", "origin/main"),
    "sync": lambda repo: repo.must("log", "sync"),
    "raise the budget": lambda repo: edit_policy(repo, "budget: {reads: 900, per: week}"),
    "add thresholdout": lambda repo: edit_policy(repo, "thresholdout: {tolerance: 0.5}"),
    "rename": lambda repo: repo.write(POLICY, repo.read(POLICY).replace("support:", "exam:").encode()),
    **{f"switch to {name}": lambda repo, name=name: leave_for(repo, "checkout", name) for name in NAMES},
    **{f"rebase on {name}": lambda repo, name=name: leave_for(repo, "rebase", name) for name in NAMES},
}


@settings(max_examples=15, deadline=None, database=None)
@given(steps=st.lists(st.sampled_from(sorted(STEPS)), min_size=6, max_size=12))
def test_no_typed_line_rebase_branch_switch_or_policy_edit_lowers_the_count(guarded_template, steps):
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(guarded_template, folder, symlinks=True, dirs_exist_ok=True)
        repo = Repo(Path(folder, "app"))
        repo.write(".git/info/attributes", "READS.log merge=union")
        repo.git("branch", "topic")
        before = status(repo)
        for step in ["read", *steps]:
            STEPS[step](repo)
            after = status(repo)
            assert all(after[key] >= before[key] for key in ("reads", "used", "bits")), step
            assert after["remaining"] <= before["remaining"], step
            assert after["standing"] == "burned" or before["standing"] != "burned", step
            before = after
        assert after["used"] >= 1 + steps.count("own up")
