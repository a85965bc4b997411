"""Only a set's runners may reach for it.

A held-out set is spent without a byte of it changing. Score two prompts on it and keep the better one,
and part of the winner's lead is luck on those very cases: the number now flatters it. So code that can
open the set is kept to one place, where each use is counted.

A reference is whatever would let a program reach the data: its path, whole or joined from pieces; a
file name that only it has; a split's name that your code turns into its path; a glob or a symlink into
it; an import of a runner, or of a name that holds the path. Comments, docstrings, prose and sentences
in messages are not. Where only a name suggests that a path is harmless, the finding is a warning.

  you are tuning or debugging    use your dev set
  you need a release score       holdout-guard run --reason "..." -- YOUR RUNNER
  the file must touch the set    add it to the set's `allow` in .holdout-guard.yaml, with a reason
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING

from holdout_guard.core.finding import Finding, Note, Outcome, Unchecked
from holdout_guard.core.paths import PathSet, is_glob
from holdout_guard.core.policy import LINE_PREFIX, POLICY_FILE, WARNING_PREFIX, HeldOutSet
from holdout_guard.core.tree import File
from holdout_guard.core.wording import plural
from holdout_guard.references.hints import Hint
from holdout_guard.references.scanner import ReferenceScanner, Unread
from holdout_guard.rules.context import Context
from holdout_guard.rules.fingerprints import Fingerprints, FormerWaivers
from holdout_guard.rules.new_findings import Scanned, attribute, places, places_in

if TYPE_CHECKING:
    from holdout_guard.references.inspection import Reference

_STARTERS = {"py": "python", "js": "node", "mjs": "node", "ts": "npx tsx", "sh": "sh", "r": "Rscript", "go": "go run"}


def check(context: Context) -> Iterator[Outcome]:
    for held_out in context.live_sets:
        search = Search(context, held_out)
        found = list(search.described(search.scanner.scan(context.change.files)))
        new = list(attribute(context.change, found, search.versions))
        yield from search.former.applied(context.change, new, search.versions)
        if context.mode.is_committed:
            yield from _came_and_went(search, found)


class Search:
    def __init__(self, context: Context, held_out: HeldOutSet) -> None:
        self.context, self.held_out = context, held_out
        self.former = FormerWaivers(held_out.allow)
        guarded = held_out._replace(paths=PathSet([*held_out.paths, *held_out.drawn_from]))
        self.scanner = ReferenceScanner(context.tree, context.policy, guarded if held_out.drawn_from else held_out)

    def versions(self, files: list[File]) -> Iterator[Scanned]:
        return self.described(self.scanner.scan_versions(files))

    def described(self, results: Iterable["Reference | Unread"]) -> Iterator[Scanned]:
        """References that share a line and a cause are one finding. A program's output gets one warning in all."""
        fingerprints = Fingerprints(self.former)
        for _, group in groupby(results, _cause):
            first, *others = group
            if isinstance(first, Unread):
                if not any(first.path in waiver.path and waiver.lines is None for waiver in self.held_out.allow):
                    text = f"{first.path}: {first.reason}"
                    yield None, Note(text) if first.is_partly_read else Unchecked("reference", text)
                continue
            file, prefix = (first.path, first.entry), WARNING_PREFIX if first.hint else LINE_PREFIX
            own = [first, *(one for one in others if not isinstance(one, Unread))]
            marks = [("", first.former)] if first.hint is Hint.RECORD else [(r.spelling, r.former) for r in own]
            hashes = tuple(fingerprints.of(file, spelling, former, prefix) for spelling, former in marks)
            yield first.entry, self._finding(first)._replace(fingerprints=hashes)

    def _finding(self, reference: "Reference") -> Finding:
        name, hint = self.held_out.name, reference.hint
        is_source = any(path.rstrip("/") in reference.fact for path in self.held_out.drawn_from)
        message = f'{reference.fact}, {"which holds " * is_source}the held-out set "{name}"'
        if hint is None:
            return Finding("reference", message, self._fix, "error", name, reference.path, reference.line)
        fix = "if it does open the set, use your dev set instead. If not, `holdout-guard init --adopt` waives this"
        return Finding("reference", f"{message}, {hint.value}", fix, "warning", name, reference.path, reference.line)

    @cached_property
    def _fix(self) -> str:
        held_out = self.held_out
        left = self.context.count(held_out).remaining(held_out.budget)
        budget = f"{plural(left, 'read')} left {held_out.budget.current_period}"
        return (
            f"tune on your dev set. For a release score ({budget}):\n"
            f'{self.context.policy.command("run", held_out)} --reason "..." -- {runner_command(held_out)}\n'
            f"If this file must touch the set, add it to `allow` in {POLICY_FILE}, with a reason."
        )


def _cause(result: "Reference | Unread") -> object:
    if isinstance(result, Unread):
        return result
    return result.path, result.entry, result.hint, result.hint is Hint.RECORD or (result.line, result.fact)


def runner_command(held_out: HeldOutSet) -> str:
    import shlex

    runner = next((path for path in held_out.runners if not is_glob(path) and not path.endswith("/")), None)
    if runner is None:
        return "COMMAND"
    starter = _STARTERS.get(runner.rpartition(".")[2].lower())
    return f"{starter} {shlex.quote(runner)}" if starter else shlex.quote(f"./{runner}")


def _came_and_went(search: Search, standing: list[Scanned]) -> Iterator[Outcome]:
    change = search.context.change
    commits = change.passing_versions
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
