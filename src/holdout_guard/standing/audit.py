"""What history says of a set: every version of every file on every branch, each blob read once."""

from collections.abc import Callable, Iterator
from itertools import groupby, islice
from typing import NamedTuple

from holdout_guard.cases.copies import Copy
from holdout_guard.cases.hits import Passage, Tally
from holdout_guard.check import engine
from holdout_guard.content.gaps import Gap
from holdout_guard.content.storage import Source
from holdout_guard.core.change import Change, Mode
from holdout_guard.core.errors import UsageError
from holdout_guard.core.finding import Finding, Note, Outcome, Report, Severity, Unchecked
from holdout_guard.core.paths import PathSet, ResultPaths
from holdout_guard.core.policy import READS_BRANCH, HeldOutSet, Policy
from holdout_guard.core.tree import Entry, File
from holdout_guard.core.wording import plural
from holdout_guard.git.batches import BatchedTree, Progress
from holdout_guard.git.history import GitHistory
from holdout_guard.git.repository import Repository
from holdout_guard.record.log import Log
from holdout_guard.record.log_breaks import LogHistory, still_lost
from holdout_guard.record.timeline import Timeline
from holdout_guard.rules import copy, reference
from holdout_guard.rules.context import Context


class _Version(NamedTuple):
    commit: str
    path: str
    entry: Entry | None


class Audit:
    def __init__(self, repository: Repository, policy: Policy, sets: list[HeldOutSet]) -> None:
        refs = repository.refs("refs/heads/", "refs/remotes/", "refs/tags/")
        named = [f"{oid}^{{commit}}" for ref, oid in refs.items() if not ref.endswith(READS_BRANCH)]
        self.tips = sorted({*filter(None, [repository.head, *repository.objects.look_up(named, "commit")])})
        if not self.tips:
            raise UsageError("there is no commit yet, so there is no history to audit")
        self.repository, self.sets = repository, sets
        self.tree = BatchedTree(repository.index_tree())
        self.history = GitHistory(repository, self.tips, pending=self.tree)
        self.change = Change(self.tree, [], self.history, Mode.COMMIT, repository.disk)
        self.context = Context(self.change, policy)
        self.graph = repository.commits.graph(self.tips)
        self.versions = [_Version(*change) for change in repository.commits.brought_in(self.graph)]
        self.timeline = self.context.timeline(past=True)

    def report(self, progress: Progress) -> Report:
        sets = [self._with_its_past(held_out) for held_out in self.sets]
        first: dict[File, str] = {}
        for commit, path, entry in self.versions:
            if entry and not entry.is_submodule:
                first.setdefault((path, entry), commit)
        outcomes = list(self._leaks(sets, first, progress))
        for held_out in sets:
            outcomes += [*self._quotations(held_out), *self._edits(held_out), *self._breaks(held_out)]
        if gap := self.history.gap(past=True):
            outcomes.append(Unchecked("all", gap))
        order = {commit: place for place, commit in enumerate(self.graph)}
        outcomes.sort(key=lambda o: (o.rule, order.get(o.commit or "", -1)) if isinstance(o, Finding) else ("~", 0))
        report = Report(outcomes, files=len({entry.oid for _, entry in first}), commits=len(self.graph))
        return report.plus(Note(self._verdict(held_out, report)) for held_out in sets)

    def _with_its_past(self, held_out: HeldOutSet) -> HeldOutSet:
        """Exempts the set's former places, runners and results, since those were no leak at the time."""
        steps = {policy: step for step, policy in self.timeline.policies.items()}
        earlier = (self.context.earlier(held_out, policy, step.tree()) for policy, step in steps.items())
        forms = [held_out, *filter(None, earlier)]
        places = {path: None for form in forms for path in (*form.results, *form.paths, form.log)}
        outside = (p for p in places if p.rstrip("/") not in held_out.paths or p in held_out.results.patterns)
        return held_out._replace(
            runners=PathSet(dict.fromkeys(path for form in forms for path in form.runners)),
            results=ResultPaths(path for path in outside if path not in held_out.paths.patterns),
        )

    def _leaks(self, sets: list[HeldOutSet], first: dict[File, str], progress: Progress) -> Iterator[Outcome]:
        searches = [(reference.Search(self.context, s), copy.Search(self.context, s, of_history=True)) for s in sets]
        order: dict[Source, tuple[int, str]] = {
            file: (place, commit) for place, (file, commit) in enumerate(first.items())
        }
        found: list[tuple[Source, Finding]] = []
        unsearched: list[list[Gap]] = [[] for _ in searches]
        for files in self.tree.batches(first, progress):
            for (references, copies), gaps in zip(searches, unsearched, strict=True):
                for entry, outcome in references.versions(files):
                    if isinstance(outcome, Finding) and entry:
                        found.append(((outcome.path or "", entry), outcome))
                    else:
                        yield outcome
                for result in copies.scanner.scan_versions(files):
                    if isinstance(result, Copy):
                        findings = copies.findings(result, copies.fingerprints(result), apart=False)
                        found += [(result.source, finding) for finding in findings]
                    else:
                        gaps.append(result)
        for (_, copies), gaps in zip(searches, unsearched, strict=True):
            yield from (warning for warning in copies.gaps(gaps) if not warning.fingerprints)
            yield from copies.without_the_key()
        if missing := self.tree.missing:
            lacking = plural(len(missing), "blob")
            yield Unchecked("all", f"this clone lacks {lacking} of its history, such as a version of {missing[0]}")
        whole_files = Policy(s._replace(allow=tuple(w for w in s.allow if w.lines is None)) for s in sets)
        seen: set[tuple[object, ...]] = set()
        for file, finding in sorted(found, key=lambda pair: order[pair[0]]):
            fingerprints = {(finding.set, finding.path, fingerprint) for fingerprint in finding.fingerprints}
            if not fingerprints <= seen and engine.waive(whole_files, [finding])[0]:
                seen |= fingerprints
                yield self._in_commit(finding, order[file][1])

    def _quotations(self, held_out: HeldOutSet) -> Iterator[Finding]:
        """Whoever put a case into a commit message had looked at it, and so has everyone who read the history."""
        search, tally = copy.Search(self.context, held_out), Tally()
        messages = self.repository.commits.messages(self.graph)
        while batch := list(islice(messages, 2000)):
            for number, hit in search.reader.matcher.in_text([Passage(text) for _, text in batch]):
                tally.add(batch[number][0], [hit])
        for commit, hits in groupby(tally, lambda found: found[0]):
            quoted = Copy(("", None), "", None, {hit.case: hit.kind for _, hit in hits}, None)
            for finding in search.findings(quoted, search.fingerprints(quoted), apart=False):
                yield self._in_commit(finding._replace(path=None, message=f"its message {finding.message}"), commit)

    def _in_commit(self, finding: Finding, commit: str) -> Finding:
        held_out = self.context.policy.sets[finding.set or ""]
        burn, attest = (self.context.policy.command(f"log {verb}", held_out) for verb in ("burn", "attest"))
        fix = f'if this steered a choice: {burn} --reason "..."\nif you know that it did not: {attest} --reason "..."'
        return finding._replace(commit=commit, message=f"in commit {commit[:10]}: {finding.message}", fix=fix)

    def _edits(self, held_out: HeldOutSet) -> Iterator[Finding]:
        """A change that the log of its own commit accounts for is a warning, as is a file that was added later."""
        policy, tree = self.context.policy, self.repository.tree
        current = policy.sets[held_out.name]
        own = [version for version in self.versions if policy.is_data(current, version.path)]
        logs: dict[str, bool] = {}
        for commit, path, entry in own:
            parents = self.graph[commit]
            existed = any(tree(parent).entry(path) for parent in parents)
            if not existed and (commit == own[0].commit or not any(policy.data(held_out, tree(p)) for p in parents)):
                continue
            if commit not in logs:
                log = Log.parse(tree(commit).read(held_out.log))
                earlier = max((len(Log.parse(tree(p).read(held_out.log)).events("freeze")) for p in parents), default=0)
                logs[commit] = bool(log.ended or log.thawed == "data" or 0 < earlier < len(log.events("freeze")))
            what = "was added to the set" if not existed else "was edited" if entry else "was deleted"
            message = f"{what} after the set was made" + ", as the log records" * logs[commit]
            severity: Severity = "error" if existed and not logs[commit] else "warning"
            yield self._in_commit(Finding("freeze", message, "", severity, held_out.name, path), commit)

    def _breaks(self, held_out: HeldOutSet) -> Iterator[Finding]:
        """Unlike the `log` rule, this also judges commits from before the policy."""
        steps, policies = self.timeline
        always = Timeline(steps, {step: policy or self.context.policy for step, policy in policies.items()})
        track = LogHistory(self.tree).tracks(always).get(held_out.log)
        committed = track and track._replace(breaks=tuple(b for b in track.breaks if b.step.commit))
        for broken, missing in still_lost(committed, self.context.log(held_out).lines) if committed else ():
            lost = f"{plural(len(broken.lost), 'line')} of the log went" + ("" if missing else ", and later came back")
            message = lost if broken.lost else "lines of the log were inserted or moved"
            severity: Severity = "error" if missing else "warning"
            finding = Finding("log", message, "", severity, held_out.name, held_out.log, broken.line)
            repair = self.context.policy.command("log repair", held_out)
            repair += f' --from {broken.source.commit} --reason "..."'
            finding = self._in_commit(finding, broken.step.commit or "")
            yield finding._replace(fix=repair if missing else "nothing: this stays on record")

    def _verdict(self, held_out: HeldOutSet, report: Report) -> str:
        errors = [finding for finding in report.errors if finding.set == held_out.name]

        def count(rule: str, by: Callable[[Finding], object]) -> int:
            return len({by(finding) for finding in errors if finding.rule == rule} - {None})

        counts = (
            (count("copy", lambda f: f.path), "other file", "its cases were in {}"),
            (count("copy", lambda f: None if f.path else f.commit), "commit message", "{} quoted its cases"),
            (count("reference", lambda f: f.path), "file", "{} besides its runners could reach it"),
            (count("freeze", lambda f: f.commit), "commit", "{} changed it with no record"),
            (count("log", lambda f: f.commit), "commit", "{} took lines from its log"),
        )
        shown = [words.format(plural(number, noun)) for number, noun, words in counts if number]
        if shown:
            return (
                f'History shows that for "{held_out.name}", {"; ".join(shown)}. That is evidence, not proof, '
                "that choices were made with its help: unless someone can vouch that none was, treat it as a dev set."
            )
        scope = "The part of history that could be read" if report.unchecked else "History"
        return (
            f'{scope} shows no copy of "{held_out.name}", no stray reference, no unrecorded edit and no lost line. '
            "That is evidence, not proof: it cannot show what was looked at, or run, without being committed."
        )
