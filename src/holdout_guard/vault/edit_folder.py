"""Ties a folder that `decrypt` wrote to the version that it holds, so that `encrypt --from` undoes no later edit."""

import json
import os
from collections.abc import Mapping
from typing import Any

from holdout_guard.core.errors import FormatError, Refused
from holdout_guard.core.files import read_file, replace_file
from holdout_guard.core.wording import listing
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.record.runs import changed_since

NOTE = ".holdout-guard-decrypted.json"


class EditFolder:
    """Its note lists, by set, each version that was decrypted into it or taken back from it."""

    def __init__(self, ledger: Ledger, folder: str) -> None:
        self._ledger, self._folder, self._path = ledger, folder, os.path.join(folder, NOTE)
        self._frozen = {path: file.sha256 for path, file in ledger.reader.plaintexts.items()}
        try:
            self._sets: dict[str, list[dict[str, Any]]] = json.loads(read_file(self._path) or b'{"sets": {}}')["sets"]
            self._versions = [(one["freeze"], dict(one["files"])) for one in self._sets.get(ledger.held_out.name, ())]
        except (ValueError, KeyError, TypeError, AttributeError):
            raise FormatError(self._path, None, "is damaged: decrypt the set into another folder") from None

    def note_version(self, *, is_first: bool) -> None:
        """Says that the folder holds the set as it is now."""
        name, freeze = self._ledger.held_out.name, self._ledger.log().last_freeze
        version = {"freeze": freeze and freeze.freeze_id, "files": self._frozen}
        sets = self._sets | {name: [version] if is_first else [*self._sets.get(name, ()), version]}
        replace_file(self._path, json.dumps({"version": 1, "sets": sets}).encode(), 0o600)

    def refuse_if_behind(self, edited: Mapping[str, str], *, renew: bool) -> None:
        """`edited` has the hashes of the folder's files."""
        frozen = self._frozen
        if self._versions:
            base = self._base()
            changed = [path for path in sorted({*base, *frozen}) if base.get(path) != frozen.get(path)]
        elif not renew and self._has_changed_since_last_decrypt():  # With no note, the log is all there is to go by.
            changed = [path for path in edited if path in frozen]
        else:
            changed = []
        if undone := [path for path in changed if edited.get(path) != frozen.get(path)]:
            raise Refused(
                f"the set has changed since it was decrypted into {self._folder}: {listing(undone)}\n"
                "  why: taking that folder back would undo the change. Your edits are still in it\n"
                f'  fix: {self._ledger.command("decrypt")} --reason "..." --into ANOTHER_FOLDER, '
                "and make your edits there"
            )

    def _base(self) -> dict[str, str]:
        """A version that was taken back and never committed is not in the log, and the one before it still holds."""
        logged = {entry.freeze_id for entry in self._ledger.log().events("freeze")}
        return next((files for freeze, files in reversed(self._versions) if freeze in logged), self._versions[0][1])

    def _has_changed_since_last_decrypt(self) -> bool:
        log = self._ledger.log()
        decrypts = [entry for entry in log.events("read") if entry.text("via") == "decrypt"]
        return bool(decrypts) and "data" in changed_since(log, decrypts[-1])
