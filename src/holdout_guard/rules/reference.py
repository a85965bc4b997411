"""Only a set's runners may reach for it.

A held-out set is spent without a byte of it changing. Score two prompts on it and keep the better one,
and part of the winner's lead is luck on those very cases: the number now flatters it. So code that can
open the set is kept to one place, where each use is counted.

A reference is whatever would let a program reach the data: its path, whole or joined from pieces; a
file name that only it has; its name as a split; a glob or a symlink into it; an import of a runner, or
of a name that holds the path. Comments, docstrings, prose and sentences in messages are not.

  you are tuning or debugging    use your dev set
  you need a release score       holdout-guard run --reason "..." -- YOUR RUNNER
  the file must touch the set    add it to the set's `allow` in .holdout-guard.yaml, with a reason
"""

from collections.abc import Iterable, Iterator

from holdout_guard.core.finding import Finding, Outcome, Unchecked
from holdout_guard.core.paths import PathSet, is_glob
from holdout_guard.core.policy import POLICY_FILE, HeldOutSet
from holdout_guard.core.tree import File
from holdout_guard.core.wording import plural
from holdout_guard.references.scanner import Reference, ReferenceScanner, Unread
from holdout_guard.rules.context import Context
from holdout_guard.rules.new_findings import Fingerprints, Scanned, attribute, places, places_in

_STARTERS = {"py": "python", "js": "node", "mjs": "node", "ts": "npx tsx", "sh": "sh", "r": "Rscript", "go": "go run"}


def check(context: Context) -> Iterator[Outcome]:
    for held_out in context.live_sets:
        search = Search(context, held_out)
        found = list(search.described(search.scanner.scan(context.change.files)))
        yield from attribute(context.change, found, search.versions)
        if context.mode.is_committed:
            yield from _came_and_went(search, found)


class Search:
    def __init__(self, context: Context, held_out: HeldOutSet) -> None:
        self.context, self.held_out = context, held_out
        guarded = held_out._replace(paths=PathSet([*held_out.paths, *held_out.drawn_from]))
        self.scanner = ReferenceScanner(context.tree, context.policy, guarded if held_out.drawn_from else held_out)

    def versions(self, files: list[File]) -> Iterator[Scanned]:
        return self.described(self.scanner.scan_versions(files))

    def described(self, results: Iterable[Reference | Unread]) -> Iterator[Scanned]:
        fingerprints, name, fix = Fingerprints(), self.held_out.name, ""
        for result in results:
            if isinstance(result, Reference):
                fix = fix or self._fix()
                is_source = any(path.rstrip("/") in result.fact for path in self.held_out.drawn_from)
                message = f'{result.fact}, {"which holds " * is_source}the held-out set "{name}"'
                fingerprint = fingerprints.of((result.path, result.entry), result.text)
                finding = Finding("reference", message, fix, "error", name, result.path, result.line)
                yield result.entry, finding._replace(fingerprints=(fingerprint,))
            elif not any(result.path in waiver.path and waiver.lines is None for waiver in self.held_out.allow):
                yield None, Unchecked("reference", f"{result.path}: {result.reason}")

    def _fix(self) -> str:
        held_out = self.held_out
        left = max(0, held_out.budget.reads - self.context.log(held_out).used(held_out.budget))
        budget = f"{plural(left, 'read')} left {held_out.budget.current_period}"
        return (
            f"tune on your dev set. For a release score ({budget}):\n"
            f'{self.context.policy.command("run", held_out)} --reason "..." -- {runner_command(held_out)}\n'
            f"If this file must touch the set, add it to `allow` in {POLICY_FILE}, with a reason."
        )


def runner_command(held_out: HeldOutSet) -> str:
    import shlex

    runner = next((path for path in held_out.runners if not is_glob(path) and not path.endswith("/")), None)
    if runner is None:
        return "COMMAND"
    starter = _STARTERS.get(runner.rpartition(".")[2].lower())
    return f"{starter} {shlex.quote(runner)}" if starter else shlex.quote(f"./{runner}")


def _came_and_went(search: Search, standing: list[Scanned]) -> Iterator[Outcome]:
    change = search.context.change
    commits: dict[File, str] = {}
    for commit, path, entry in change.history.versions():
        if entry != change.after.entry(path):
            commits.setdefault((path, entry), commit)
    found = list(search.versions(list(commits))) if commits else []
    paths = {outcome.path for _, outcome in found if isinstance(outcome, Finding) and outcome.path}
    ends = [(path, old) for path in paths for tree in change.parents if (old := tree.entry(path))]
    known = places_in(standing) | places_in(search.versions(list(dict.fromkeys(ends))) if ends else ())
    own_up = search.context.policy.command("log add", search.held_out)
    for version, outcome in found:
        if isinstance(outcome, Finding) and version and outcome.path and not known >= places(outcome):
            known |= places(outcome)
            commit = commits[outcome.path, version]
            message = f"in commit {commit[:10]}, since changed: {outcome.message}"
            fix = f'if that code ran, own up: {own_up} --reason "..."'
            yield outcome._replace(severity="warning", commit=commit, message=message, fix=fix)
