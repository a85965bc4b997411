"""Puts sets where a coding agent does not come across them: out of the work tree, and out of git's patches."""

import re
from collections.abc import Sequence

from holdout_guard.agents.patches import attribute_lines, attributes_file, with_lines
from holdout_guard.agents.settings import hooked_agents
from holdout_guard.check.draft import Draft
from holdout_guard.content.text import decode_text
from holdout_guard.core.files import read_file
from holdout_guard.core.policy import BASELINE_FILE, POLICY_FILE
from holdout_guard.core.wording import listing
from holdout_guard.git.repository import Repository
from holdout_guard.git.transaction import Transaction
from holdout_guard.ledger.ledger import Ledger

# The calls with which scikit-learn, Keras, PyTorch, Transformers and the boosting libraries learn.
_TRAINS = re.compile(r"(?m)^[^#\n]*\b(?:fit|fit_\w+|partial_fit|train|train_\w+|backward)\(")


def hide_in_policy(ledgers: Sequence[Ledger], transaction: Transaction) -> tuple[list[str], list[str]]:
    """Sets `hidden` wherever that stops no ordinary work. Returns lines to print, and the files to commit."""
    lines, names = [], []
    for ledger in ledgers:
        held_out = ledger.held_out
        if held_out.hidden or held_out.recipients or ledger.log().ended:
            continue
        if obstacle := _obstacle(ledger):
            lines.append(
                f'"{held_out.name}" stays on disk, since {obstacle}. A search that would print a case is denied.'
            )
            continue
        names.append(held_out.name)
        lines.append(f'Set `hidden: true` for "{held_out.name}", so that no search of the work tree finds a case.')
        if waived := [waiver.path.patterns[0] for waiver in held_out.allow if waiver.covers_references]:
            lines.append(f"  These files may open it, and will find it only under `run`: {listing(waived)}")
    if not names:
        return lines, []
    ledger, repository = ledgers[0], ledgers[0].repository
    draft = Draft(repository, ledger.reader.tree, ledger.stored(POLICY_FILE), ledger.stored(BASELINE_FILE))
    for name in names:
        draft.put(("sets", name, "hidden"), True)
    transaction.write(repository.disk.writable_path(POLICY_FILE), draft.content)
    return lines, [POLICY_FILE]


def _obstacle(ledger: Ledger) -> str | None:
    held_out, reader = ledger.held_out, ledger.reader
    files = reader.files.items()
    is_pointer = (not entry or entry.is_symlink or entry.is_submodule or path.endswith(".dvc") for path, entry in files)
    if not files or any(is_pointer):
        return "git does not hold its data"
    training = [path.rstrip("/") for path in held_out.training]
    for runner in reader.tree.select(held_out.runners):
        text = decode_text(ledger.stored(runner) or b"")
        if _TRAINS.search(text) or any(path in text for path in training if "." in path or "/" in path):
            return f"{runner} also trains, and would fail without it"
    return None


def keep_out_of_patches(repository: Repository, ledgers: Sequence[Ledger], transaction: Transaction) -> list[str]:
    """For each set that is hidden, and for all where agents are at work. With no ledgers, it takes that back."""
    has_agents = bool(ledgers and hooked_agents(repository))
    ledgers = [ledger for ledger in ledgers if (has_agents or ledger.held_out.hidden) and not ledger.log().ended]
    lines = []
    if ledgers:
        former = (old.held_out for ledger in ledgers for old in ledger.evidence.versions.values())
        sets = {(one.paths, one.log): one for one in (*former, *(ledger.held_out for ledger in ledgers))}
        lines = attribute_lines(ledgers[0].policy, sets.values(), ledgers[0].reader.tree)
    before = read_file(path := attributes_file(repository.common_dir))
    if content := with_lines(before, lines):
        transaction.write(path, content)
    elif before:
        transaction.remove(path)
    return ["In this clone, git's patches and searches show no case. The log's changes stay readable."] if lines else []
