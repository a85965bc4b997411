"""Random histories, against a simple model: no line that any commit held is ever lost."""

import re
import shlex
import shutil
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from sandbox import LOG, Repo

BRANCHES = ("main", "one", "two")
HONEST = ("read", "read", "other", "merge", "squash", "rebase", "revert other")
DISHONEST = ("drop", "edit", "insert", "swap", "delete", "revert read", "merge ours")

branches = st.sampled_from(BRANCHES)
honest_steps = st.tuples(st.sampled_from(HONEST), branches, branches)
seeded = settings(
    max_examples=25,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)


class History:
    def __init__(self, repo):
        self.repo, self.count = repo, 0
        for name in BRANCHES[1:]:
            repo.git("branch", name)

    def tip(self, name="HEAD"):
        return self.repo.git("rev-parse", name)

    def commit(self):
        assert self.repo.staged("--rule", "log").errors == []
        self.repo.save()

    def resolve(self, result):
        if result.code:
            self.repo.must("log", "merge")

    def honest(self, kind, branch, other):
        repo, self.count = self.repo, self.count + 1
        repo.git("checkout", "-q", branch)
        before = self.tip()
        if kind == "read":
            repo.log() if self.count % 2 else repo.append(LOG, f"2020-06-01 typed {self.count}")
            self.commit()
        elif kind.endswith("other"):
            repo.write(f"f{self.count}", "x")
            self.commit()
            if kind != "other":
                repo.git("revert", "--no-edit", "HEAD")
        elif kind == "rebase":
            result = repo.run("git", "rebase", other)
            while result.code:
                assert "CONFLICT" in result.text, result.text
                self.resolve(result)
                result = repo.run("git", "rebase", "--continue")
        elif kind == "merge" or branch == "main":  # as on a forge, it is the default branch that squashes
            self.resolve(repo.run("git", "merge", "--squash" if kind == "squash" else "--no-commit", other))
            self.commit()
        return before

    def dishonest(self, kind, place):
        repo = self.repo
        repo.log()
        repo.save()
        lines = repo.lines(LOG)
        at = place % (len(lines) - 1)
        if kind == "revert read":
            repo.git("revert", "--no-edit", "HEAD")
        elif kind == "merge ours":
            discarded = self.tip()
            repo.git("reset", "-q", "--hard", "HEAD~1")
            repo.save("diverge")
            repo.git("merge", "-q", "-s", "ours", discarded, "-m", "merge")
        elif kind == "delete":
            repo.git("rm", "-q", LOG)
        else:
            changed = {
                "drop": [],
                "edit": [f"{lines[at]} x"],
                "insert": ["inserted", lines[at]],
                "swap": lines[at : at + 2][::-1],
            }
            repo.write(LOG, *lines[:at], *changed[kind], *lines[at + 1 + (kind == "swap") :])
        repo.save()

    def lost(self):
        """The model."""
        held = Counter()
        for commit in self.repo.git("rev-list", "--full-history", "HEAD", "--", LOG).split():
            held |= Counter(self.repo.run("git", "show", f"{commit}:{LOG}").out.splitlines())
        return held - Counter(self.repo.run("git", "show", f"HEAD:{LOG}").out.splitlines())


@contextmanager
def history(template):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        shutil.copytree(template, folder, dirs_exist_ok=True)
        repo = Repo(Path(folder) / "app")
        repo.git("update-index", "-q", "--refresh")
        yield History(repo)


@seeded
@given(steps=st.lists(honest_steps, min_size=6, max_size=14))
def test_an_honest_history_gives_no_finding(guarded_template, steps):
    with history(guarded_template) as h:
        for step in steps:
            before = h.honest(*step)
            assert h.repo.check("--range", f"{before}..HEAD", "--rule", "log").clean
        assert not h.lost()
        assert h.repo.check().clean


@seeded
@given(
    earlier=st.lists(honest_steps, max_size=5),
    kind=st.sampled_from(DISHONEST),
    place=st.integers(0, 20),
    later=st.lists(st.sampled_from(["other", "merge"]), max_size=2),
)
def test_every_dishonest_history_is_an_error_that_its_fix_clears(guarded_template, earlier, kind, place, later):
    with history(guarded_template) as h:
        repo = h.repo
        for step in earlier:
            h.honest(*step)
        repo.git("checkout", "-q", "main")
        span = f"{h.tip()}..HEAD"
        h.dishonest(kind, place)
        for step in later:
            h.honest(step, "main", "one")
        lost = h.lost()
        assert bool(repo.check("--rule", "log").errors) == bool(lost)
        errors = [f for f in repo.check("--range", span, "--rule", "log").json["findings"] if f["severity"] == "error"]
        assert errors or (not lost and "merge" in later and kind not in ("insert", "swap"))
        for finding in errors:
            repo.must(*shlex.split(re.search(r"holdout-guard (.*)", finding["fix"])[1]))
            h.commit()
        assert not h.lost()
        assert repo.check("--range", span).code == repo.check().code == 0
