"""Judges one ref of a push, for the pre-push and pre-receive hooks and for CI."""

from holdout_guard.check import changes, engine
from holdout_guard.core.change import Mode
from holdout_guard.core.errors import GuardError
from holdout_guard.core.finding import Finding, Report
from holdout_guard.core.policy import POLICY_FILE, READS_BRANCH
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
    replaced = None if changes.is_null(old) or not ref.startswith("refs/heads/") else old
    return engine.check(changes.pushed(repository, replaced, head, ref, remote))


def check_outgoing(repository: Repository, old: str, new: str, ref: str, remote: str) -> Report:
    """For the pre-push hook. Blocking cannot keep out a fault that the remote has already, so that is a warning."""
    report = check_update(repository, old, new, ref, remote)
    head = repository.find(new) if report.errors and not repository.bare and not ref.endswith(READS_BRANCH) else None
    if head is None or not (bases := changes.published_part(repository, head, remote)):
        return report
    try:
        unpublished = engine.check(changes.between(repository, bases, head, Mode.PUSH))
    except GuardError:
        return report
    if unpublished.unchecked:
        return report
    new_faults = {(error.rule, error.set, error.path) for error in unpublished.errors}

    def is_published(error: Finding) -> bool:
        """Lines that the push takes from a branch's log are lost there, wherever else the new commits are."""
        return (error.rule, error.set, error.path) not in new_faults and (error.rule != "log" or not is_forced)

    is_forced = not changes.is_null(old) and not repository.is_ancestor(old, head)
    report.findings = [
        f._replace(severity="warning", message=f"{f.message} (already on the remote)")
        if f.severity == "error" and is_published(f)
        else f
        for f in report.findings
    ]
    return report


def unpushed_refs(repository: Repository, remote: str, besides: str) -> list[str]:
    """The guarded branches and tags with commits that neither the remote nor the commit `besides` has."""
    refs = repository.refs("refs/heads/", "refs/tags/")
    tips = dict(
        zip(refs, repository.objects.look_up([f"{oid}^{{commit}}" for oid in refs.values()], "commit"), strict=True)
    )
    known = [besides, *repository.refs(f"refs/remotes/{remote}/").values()]
    new = repository.commits.graph([tip for tip in tips.values() if tip], known)
    return [ref.split("/", 2)[2] for ref, tip in tips.items() if tip in new and repository.tree(tip).entry(POLICY_FILE)]


def _shared_reads(repository: Repository, old: str, new: str) -> Report:
    """The shared branch has no policy, so the only check is that the push removes no line from it."""
    if changes.is_null(old):
        return Report()
    before, after = repository.tree(repository.resolve(old)), repository.tree(repository.find(new))
    shortened = (
        path for path in before.under("") if missing_from(log_lines(after.read(path)), log_lines(before.read(path)))
    )
    fix = "leave that branch to `holdout-guard run --push`"
    return Report(Finding("log", f"the push removes reads from {READS_BRANCH}", fix, path=path) for path in shortened)


def _deletion(repository: Repository, old: str | None, ref: str, remote: str) -> Report:
    """Branches are abandoned every day, so only deleting the default one is an error."""
    policy = valid_policy(repository.tree(old))
    if not policy or not ref.startswith("refs/heads/"):
        return Report()
    default, trunk = changes.trunk(repository, remote)
    is_default = ref == f"refs/heads/{default}"
    findings = []
    for held_out in policy.sets.values():
        kept = log_lines(repository.tree(None if is_default else trunk).read(held_out.log))
        sides = kept, log_lines(repository.tree(old).read(held_out.log))
        if lost := missing_from(*([with_unmerged_mark(line, False) for line in side] for side in sides)):
            message = f"deleting {ref} loses {plural(len(lost), 'line')} of the log that no default branch has"
            fix = f'on the default branch: holdout-guard log repair {held_out.name} --from {old} --reason "..."'
            if is_default:
                fix = "make another branch the default first"
            findings.append(
                Finding("log", message, fix, "error" if is_default else "warning", held_out.name, held_out.log)
            )
    return Report(findings)
