"""Judges one ref of a push, for the pre-push and pre-receive hooks and for CI."""

from holdout_guard.check import changes, engine
from holdout_guard.core.change import Mode
from holdout_guard.core.errors import GuardError
from holdout_guard.core.finding import Finding, Report
from holdout_guard.core.policy import POLICY_FILE, READS_BRANCH
from holdout_guard.core.tree import Tree
from holdout_guard.core.wording import plural
from holdout_guard.git.repository import Repository
from holdout_guard.policy.load import valid_policy
from holdout_guard.record.log import log_lines, missing_from, with_unmerged_mark

Update = tuple[str, str, str]  # the old id, the new one, and the ref


def check_update(repository: Repository, old: str, new: str, ref: str, remote: str = "origin") -> Report:
    if ref == f"refs/heads/{READS_BRANCH}":
        return _shared_reads(repository, old, new)
    if changes.is_null(new):
        return _deletion(repository, repository.find(old), ref, remote)
    head = repository.find(new)
    if head is None:  # a tag of something that is no commit
        return Report()
    replaced = old if ref.startswith("refs/heads/") and not changes.is_null(old) else None
    return engine.check(changes.pushed(repository, replaced, head, ref, remote))


def check_outgoing(repository: Repository, old: str, new: str, ref: str, remote: str) -> Report:
    """Judges a ref for the pre-push hook. Blocking cannot keep out a fault that the remote has, so it is a warning."""
    report = check_update(repository, old, new, ref, remote)
    if not report.errors or repository.bare or ref.endswith(READS_BRANCH):
        return report
    head = repository.find(new)
    if head is None:
        return report
    new_faults = _unpublished_faults(repository, head, remote)
    if new_faults is None:
        return report
    is_forced = not changes.is_null(old) and not repository.is_ancestor(old, head)

    def softened(finding: Finding) -> Finding:
        if finding.severity != "error" or _fault(finding) in new_faults:
            return finding
        if finding.rule == "log" and is_forced:
            return finding  # Lines that the push takes from a branch's log are lost there, wherever else they are.
        return finding._replace(severity="warning", message=f"{finding.message} (already on the remote)")

    report.findings = [softened(finding) for finding in report.findings]
    return report


def _unpublished_faults(repository: Repository, head: str, remote: str) -> set[object] | None:
    """Returns the faults of the commits that the remote lacks, or None if they cannot be told from the others."""
    bases = changes.published_part(repository, head, remote)
    if not bases:
        return None
    try:
        report = engine.check(changes.between(repository, bases, head, Mode.PUSH))
    except GuardError:
        return None
    return None if report.unchecked else set(map(_fault, report.errors))


def _fault(finding: Finding) -> object:
    return finding.rule, finding.set, finding.path


def unpushed_refs(repository: Repository, remote: str, besides: str) -> list[str]:
    """Names the guarded branches and tags with commits that neither the remote nor the commit `besides` has."""
    refs = repository.refs("refs/heads/", "refs/tags/")
    tips = repository.objects.look_up([f"{oid}^{{commit}}" for oid in refs.values()], "commit")
    known = [besides, *repository.refs(f"refs/remotes/{remote}/").values()]
    new = repository.commits.graph([tip for tip in tips if tip], known)
    return [
        ref.split("/", 2)[2]
        for ref, tip in zip(refs, tips, strict=True)
        if tip in new and repository.tree(tip).entry(POLICY_FILE)
    ]


def _shared_reads(repository: Repository, old: str, new: str) -> Report:
    """Checks that the push removes no line from the shared branch. It has no policy, so there is no other check."""
    if changes.is_null(old):
        return Report()
    before, after = repository.tree(repository.resolve(old)), repository.tree(repository.find(new))
    findings = []
    for path in before.under(""):
        if missing_from(log_lines(after.read(path)), log_lines(before.read(path))):
            fix = "leave that branch to `holdout-guard run --push`"
            findings.append(Finding("log", f"the push removes reads from {READS_BRANCH}", fix, path=path))
    return Report(findings)


def _deletion(repository: Repository, old: str | None, ref: str, remote: str) -> Report:
    """Reports the log lines that go with a branch. Branches are abandoned every day, so that is mostly a warning."""
    deleted = repository.tree(old)
    policy = valid_policy(deleted)
    if not policy or not ref.startswith("refs/heads/"):
        return Report()
    default, trunk = changes.trunk(repository, remote)
    is_default = ref == f"refs/heads/{default}"
    kept = repository.tree(None if is_default else trunk)
    findings = []
    for held_out in policy.sets.values():
        lost = missing_from(_unmarked_lines(kept, held_out.log), _unmarked_lines(deleted, held_out.log))
        if not lost:
            continue
        message = f"deleting {ref} loses {plural(len(lost), 'line')} of the log that no default branch has"
        if is_default:
            fix = "make another branch the default first"
            findings.append(Finding("log", message, fix, "error", held_out.name, held_out.log))
        else:
            fix = f'on the default branch: holdout-guard log repair {held_out.name} --from {old} --reason "..."'
            findings.append(Finding("log", message, fix, "warning", held_out.name, held_out.log))
    return Report(findings)


def _unmarked_lines(tree: Tree, log: str) -> list[str]:
    return [with_unmerged_mark(line, False) for line in log_lines(tree.read(log))]
