"""Where the cases of an encrypted set can still be read with no key."""

from collections.abc import Iterator

from holdout_guard.cases.reader import case_paths
from holdout_guard.core.policy import AGE
from holdout_guard.core.wording import listing
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.record.runs import required_results


def in_history(ledger: Ledger) -> bool | None:
    """Whether a commit of any branch holds plaintext of the set. None if a shallow clone cannot tell."""
    held_out, repository = ledger.held_out, ledger.repository
    added = repository.commits.ever_added(held_out.paths.roots)
    data = {path for path in added if ledger.policy.is_data(held_out, path)}
    if any(not path.endswith(AGE) for path in case_paths(held_out, data.union(ledger.reader.files))):
        return True
    if not data.isdisjoint([*ledger.reader.plaintexts, *ledger.reader.readable_parts]):
        return True
    earlier = ledger.evidence.versions.values()  # These find the set where it used to lie.
    if any(entry and not path.endswith(AGE) for old in earlier for path, entry in old.files.items()):
        return True
    return None if repository.shallow else False


def readable_sources(ledger: Ledger) -> list[str]:
    """The tables that the set was drawn from, which hold all its cases."""
    drawn_from, reader = ledger.held_out.drawn_from, ledger.reader
    found = {*reader.tree.select(drawn_from), *reader.store.holders(drawn_from), *ledger.disk.walk(drawn_from)}
    return sorted(path for path in found if not path.endswith(AGE))


def exposure_warnings(ledger: Ledger) -> Iterator[str]:
    if parts := ledger.reader.readable_parts:
        yield f'anyone can read {listing(parts)}. With the key: {ledger.command("encrypt")} --reason "..."'
    if (found := in_history(ledger)) is None:
        yield "this clone is too shallow to tell whether history still holds the plaintext"
    elif found:
        yield "history still holds plaintext of the set, which any clone can read. Only new cases mend that"
    if sources := readable_sources(ledger):
        yield f"the set was drawn from {listing(sources)}, which anyone can still read"
    per_case = {result.text("read") for result in ledger.log().events("result") if result.flag("per_case")}
    written = {path for path, read in required_results(ledger.log()).values() if read in per_case}
    if results := sorted(path for path in written if ledger.disk.size(path) is not None):
        yield f"these results show single cases, and are not encrypted: {listing(results)}"
