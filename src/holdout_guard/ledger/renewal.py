"""`freeze --renew` starts the budget afresh, so it takes cases that no earlier freeze held."""

from holdout_guard.cases.search import Search
from holdout_guard.cases.set_reader import SetReader
from holdout_guard.content.hashes import digests, sha256
from holdout_guard.content.storage import Store
from holdout_guard.core.errors import CannotCheck, Refused
from holdout_guard.core.paths import PathSet
from holdout_guard.core.tree import Entry, Tree
from holdout_guard.core.wording import listing, plural
from holdout_guard.git.history import GitHistory
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.state.identity import SetIdentity
from holdout_guard.state.timeline import timeline
from holdout_guard.state.verify import external_data


def refuse_old_cases(ledger: Ledger, tree: Tree) -> None:
    repository, held_out = ledger.repository, ledger.held_out
    new = SetReader(ledger.policy, held_out, tree, ledger.disk, survey=True)
    history = GitHistory(repository, [repository.head] if repository.head else [])
    if problem := history.gap(past=True) or next(iter(new.index.unread), None):
        raise CannotCheck(f"cannot tell whether the cases are new: {problem}")
    hashes = {sha: path for path, sha in _hashes(new).items()}
    hashes |= {sha256(ledger.disk.chunks(p)): p for p, entry in new.files.items() if not entry and ledger.disk.stamp(p)}
    old_cases: set[int] = set()
    old_files: set[str] = set()
    for old in _earlier_versions(ledger, history):
        external = (sha for path, sha in external_data(old.held_out, old.tree).items() if path in old.files)
        frozen = {*_hashes(old).values(), *external}
        old_files.update(hashes[sha] for sha in frozen & hashes.keys())
        # The disk holds today's data, which says nothing of what was frozen then.
        search = Search(new.matcher, Store(old.tree, ledger.disk, current=False), PathSet())
        stored = [(path, entry) for path, entry in old.files.items() if entry]
        old_cases.update(hit.case for searched in search.run(stored) for _, hit in searched.tally)
    if old_cases or old_files:
        what = (
            f"{plural(len(old_cases), 'case')} of its {len(new.index):,}" if old_cases else listing(sorted(old_files))
        )
        raise Refused(
            f'--renew takes all-new cases, and an earlier freeze of "{held_out.name}" held {what}\n'
            "  why: reads of those cases have been made, and a fresh budget would hide them\n"
            "  fix: replace them, or freeze without --renew"
        )


def _hashes(reader: SetReader) -> dict[str, str]:
    return digests(reader.tree, {path: entry for path, entry in reader.files.items() if entry})


def _earlier_versions(ledger: Ledger, history: GitHistory) -> list[SetReader]:
    """The set as each commit that changed its freeze had it, under whatever name."""
    versions: dict[Entry, SetReader] = {}
    steps, policies = timeline(history, [ledger.policy], past=True)
    for step in steps:
        policy = policies[step]
        for held_out in policy.sets.values() if policy else ():
            freeze = step.files.get(held_out.freeze)
            identity = SetIdentity.of(held_out, step.tree().read)
            if policy and freeze and freeze not in versions and ledger.identity.is_same(identity):
                versions[freeze] = SetReader(policy, held_out, step.tree(), None)
    return list(versions.values())
