"""The reasons for `encrypt` to refuse: it could lose a file, publish a private name, or leave the data readable."""

import posixpath
import re
from collections.abc import Mapping
from typing import Any

from holdout_guard.content.formats import age
from holdout_guard.content.text import decode_text
from holdout_guard.core import keys
from holdout_guard.core.errors import Refused, UsageError
from holdout_guard.core.paths import PathSet
from holdout_guard.core.policy import AGE, POLICY_FILE
from holdout_guard.core.wording import listing
from holdout_guard.ledger.freezing import refuse_unstaged
from holdout_guard.vault.data import FileState, compared
from holdout_guard.vault.encryption.plaintext import is_in_repository
from holdout_guard.vault.encryption.plan import EncryptionPlan


def need_a_key_that_opens(given: keys.Keys, recipients: list[Any]) -> None:
    why = "  why: no plaintext is removed until its ciphertext has been seen to open"
    if not given.are_given:
        raise UsageError(f"`encrypt` needs a recipient's key\n{why}\n  fix: add --identity FILE, or {keys.HOW_TO_GIVE}")
    sample = keys.pyrage().encrypt(b"", recipients)
    try:
        next(age.decrypted("", iter([sample]), given.identities))
    except age.WrongKey:
        fix = "add your own public key to --to, or give a recipient's key with another --identity"
        raise Refused(f"your key is not that of any recipient\n{why}\n  fix: {fix}") from None


def refuse_what_cannot_be_encrypted(plan: EncryptionPlan) -> None:
    _refuse_pointers(plan)
    if folder := plan.edit_folder:
        if is_in_repository(plan.before.repository, folder):
            raise Refused(f"{folder} is in the repository: give the folder that `decrypt` wrote to")
        if not plan.edited:
            raise Refused(f"{folder} has no file of the set. They lie under it by their paths, as `decrypt` left them")
    elif not plan.stored and not plan.on_disk:
        raise Refused(f'the set "{plan.held_out.name}" has no file of cases')
    for path in plan.on_disk:
        plan.disk.writable_path(path)  # It refuses a path that lies behind a symbolic link.
    _refuse_to_publish_names(plan)
    _refuse_other_unstaged_files(plan)


def _refuse_pointers(plan: EncryptionPlan) -> None:
    for path, entry in plan.stored.items():
        is_link = entry is not None and (entry.is_submodule or entry.is_symlink)
        if is_link or path.endswith(".dvc"):
            raise Refused(f"{path} only points to its data. Put the files themselves in the set, and encrypt those")


def _refuse_to_publish_names(plan: EncryptionPlan) -> None:
    """Refuses an ignored file whose name is not public yet. Its ciphertext has that name, perhaps a patient's id."""
    set_paths = plan.held_out.paths
    ignored = [path for path in plan.disk.ignored(set_paths) if path in plan.on_disk]
    unnamed = [path for path in ignored if not plan.has_ciphertext(path) and path not in set_paths.patterns]
    if not unnamed:
        return
    public = _committed_names(plan)
    if private := [path for path in unnamed if posixpath.basename(path) not in public]:
        raise Refused(
            f"git ignores these files, and their ciphertexts would commit their names: {listing(private)}\n"
            "  why: a file's name can be private too, such as a patient's id\n"
            "  fix: if the names may be seen, `git add --force` the files, and run this again before you commit.\n"
            f"       Otherwise pack them into one archive, and name that under `paths` in {POLICY_FILE}"
        )


def _committed_names(plan: EncryptionPlan) -> set[str]:
    """Returns the words of the files that are likely to name the data: the freeze, ignore files and runners."""
    tree = plan.tree
    ignore_files = [path for path in tree.under("") if posixpath.basename(path) == ".gitignore"]
    words: set[str] = set()
    for path in (plan.held_out.freeze, *ignore_files, *tree.select(plan.held_out.runners)):
        words.update(re.findall(r"[\w.+-]+", decode_text(tree.read(path) or b"")))
    return words


def _refuse_other_unstaged_files(plan: EncryptionPlan) -> None:
    readable = {path for path in plan.on_disk if not path.endswith(AGE)}
    absent = {path for path in plan.stored if plan.disk.size(path) is None}
    frozen_paths = PathSet([*plan.held_out.paths, *plan.held_out.system])
    refuse_unstaged(plan.before, frozen_paths, besides={*readable, *absent, POLICY_FILE})


def refuse_other_versions(plan: EncryptionPlan, hashes: Mapping[str, str]) -> None:
    """Refuses unless each file on disk is the very one that was encrypted, since it is about to be removed."""
    for path in plan.readable:
        if compared(plan.disk, path, hashes.get(path, "")) is FileState.DIFFERS:
            fix = "move it out of the repository" if plan.has_ciphertext(path) else "`git add` it, or restore it"
            raise Refused(f"{path} differs from the version that would be encrypted, and would be lost: {fix}")
