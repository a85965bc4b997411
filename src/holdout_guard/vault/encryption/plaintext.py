"""The only code that writes an encrypted set's plaintext to the disk, and the checks that come before it."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator

from holdout_guard.core.files import new_file
from holdout_guard.git.repository import Repository
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.ledger.plaintexts import Unopened, check_plaintexts, frozen_plaintexts


def is_in_repository(repository: Repository, path: str) -> bool:
    """Says whether the path lies in the git directory or in any work tree, where no plaintext may go."""
    roots = (repository.root, repository.common_dir, *repository.work_trees())
    folder = _as_prefix(path)
    return any(folder.startswith(_as_prefix(root)) for root in roots)


def _as_prefix(folder: str) -> str:
    return os.path.join(os.path.realpath(folder), "")


def try_decrypting(ledger: Ledger) -> None:
    """Raises Unopened for whatever would stop `fill_private_folder`, and writes nothing."""
    size = check_plaintexts(ledger.reader)
    folder = tempfile.gettempdir()
    if is_in_repository(ledger.repository, folder):
        raise Unopened(f"the folder for temporary files, {folder}, is in the repository", "set TMPDIR to another")
    if shutil.disk_usage(folder).free < size:
        raise Unopened(f"{folder} has no room for the plaintext's {size:,} bytes", "set TMPDIR to a folder that has")


def fill_private_folder(ledger: Ledger, folder: str) -> None:
    """Makes the folder, with all the set's files in it: those that are decrypted, and those that lie beside them."""
    os.mkdir(folder, 0o700)
    write_files(folder, frozen_plaintexts(ledger.reader), durable=False)
    write_files(folder, _files_left_readable(ledger), durable=False)


def _files_left_readable(ledger: Ledger) -> Iterator[tuple[str, Iterator[bytes]]]:
    reader = ledger.reader
    encrypted = {*reader.files, *reader.ciphertexts}
    data = ledger.policy.data(ledger.held_out, reader.tree)
    for content in reader.store.files((path, entry) for path, entry in data.items() if path not in encrypted):
        if not content.gap:
            yield content.file, content.chunks


def write_files(folder: str, files: Iterable[tuple[str, Iterator[bytes]]], *, durable: bool) -> None:
    """Writes each file under the folder by its path in the repository, for this user's eyes alone."""
    for path, chunks in files:
        with new_file(os.path.join(folder, *path.split("/")), 0o600, durable=durable) as file:
            file.writelines(chunks)
