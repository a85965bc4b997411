"""Puts an encrypted set's plaintext on disk: for the length of one read, or for an owner who must edit it."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain

from holdout_guard.core.errors import Refused
from holdout_guard.core.files import decode, encode, new_file, read_file, remove_file, replace_file
from holdout_guard.core.wording import listing, plural
from holdout_guard.git.repository import Repository
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.ledger.lock import is_held, locked
from holdout_guard.ledger.plaintexts import Unopened, check_plaintexts, frozen_plaintexts
from holdout_guard.ledger.sharing import share
from holdout_guard.vault.data import State, compared
from holdout_guard.vault.edit_folder import EditFolder

_PREFIX = "holdout-guard-data-"


def is_in_repository(repository: Repository, path: str) -> bool:
    place = os.path.join(os.path.realpath(path), "")
    roots = (repository.root, repository.common_dir, *repository.work_trees())
    return any(place.startswith(os.path.join(os.path.realpath(root), "")) for root in roots)


def check_before_a_run(ledger: Ledger) -> None:
    """Whatever would stop the set from being decrypted must be found before the read is charged."""
    size, folder = check_plaintexts(ledger.reader), tempfile.gettempdir()
    if is_in_repository(ledger.repository, folder):
        raise Unopened(f"the folder for temporary files, {folder}, is in the repository", "set TMPDIR to another")
    if shutil.disk_usage(folder).free < size:
        raise Unopened(f"{folder} has no room for the plaintext's {size:,} bytes", "set TMPDIR to a folder that has")


def _write(folder: str, files: Iterator[tuple[str, Iterator[bytes]]], *, durable: bool) -> None:
    for path, chunks in files:
        with new_file(os.path.join(folder, *path.split("/")), 0o600, durable=durable) as file:
            file.writelines(chunks)


@contextmanager
def private_folder(ledger: Ledger, read: str) -> Iterator[str]:
    """Holds all the set's files. It is marked before it exists, so that after a kill the next command removes it."""
    repository, reader = ledger.repository, ledger.reader
    mark = os.path.join(repository.decrypted_marks, read)
    folder = os.path.join(os.path.realpath(tempfile.gettempdir()), _PREFIX + os.urandom(8).hex())
    try:
        with ExitStack() as reading:
            with ledger.lock():
                reading.enter_context(locked(f"{mark}.lock"))
                replace_file(mark, encode(folder))
            os.mkdir(folder, 0o700)
            data = ledger.policy.data(ledger.held_out, reader.tree)
            others = (
                file for file in data.items() if file[0] not in reader.files and file[0] not in reader.ciphertexts
            )
            plain = ((content.file, content.chunks) for content in reader.store.files(others) if not content.gap)
            _write(folder, chain(frozen_plaintexts(reader), plain), durable=False)
            yield folder
    finally:
        remove_abandoned(repository)


def remove_abandoned(repository: Repository) -> None:
    """Removes the plaintext of each read that has ended."""
    marks = repository.decrypted_marks
    with locked(repository.private_path("lock")):
        for name in {name.removesuffix(".lock") for name in (os.listdir(marks) if os.path.isdir(marks) else ())}:
            if not is_held(f"{(mark := os.path.join(marks, name))}.lock"):
                folder = decode(read_file(mark) or b"")
                if os.path.basename(folder).startswith(_PREFIX) and os.path.lexists(folder):
                    _remove(folder)
                remove_file(mark)
                remove_file(f"{mark}.lock")
        with suppress(OSError):
            os.rmdir(marks)


def _remove(folder: str) -> None:
    """The command may have made a folder read-only."""
    for top, folders, _ in os.walk(folder):
        for place in (top, *(os.path.join(top, name) for name in folders)):
            if not os.path.islink(place):
                os.chmod(place, 0o700)
    try:
        shutil.rmtree(folder)
    except OSError as error:
        raise OSError(
            error.errno, f"holds a read's plaintext, and cannot be removed: {error.strerror}", folder
        ) from None


def decrypt(ledger: Ledger, reason: str, folder: str) -> list[str]:
    """A logged read of every case. Like `unhide`, it is never refused for the budget."""
    name, reader = ledger.held_out.name, ledger.reader
    if not ledger.held_out.recipients:
        raise Refused(f'the set "{name}" is not encrypted')
    if is_in_repository(ledger.repository, folder):
        raise Refused(f"{folder} is in the repository, where searches and commits would find the plaintext")
    target, note = ledger.disk.at(folder), EditFolder(ledger, folder)
    states = {path: compared(target, path, file.sha256) for path, file in reader.plaintexts.items()}
    present = [path for path in states if os.path.lexists(target.path(path))]
    if edited := [target.path(path) for path in present if states[path] is not State.FROZEN]:
        raise Refused(f"these files exist already, and may hold your edits: {listing(edited)}")
    size = check_plaintexts(reader)
    ledger.need_writable()
    os.makedirs(folder, 0o700, exist_ok=True)
    if shutil.disk_usage(folder).free < size:
        raise Refused(f"{folder} has no room for the plaintext's {size:,} bytes, so nothing was written or charged")
    ledger.append(ledger.entry("read", reason=reason, commit=ledger.repository.head, via="decrypt", per_case=True))
    warnings = share(ledger)
    try:
        note.note_version(is_first=True)
        _write(folder, frozen_plaintexts(reader), durable=True)
    except BaseException:
        for path in states.keys() - present:
            remove_file(target.path(path))
        raise
    return [f'Decrypted {plural(len(states), "file")} of "{name}" into {folder}, as a logged read.', *warnings]
