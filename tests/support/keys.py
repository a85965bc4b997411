"""Keys for encrypted sets."""

from pathlib import Path

import pyrage
from sandbox import CASES


class Key:
    def __init__(self, path):
        self.identity, self.path = pyrage.x25519.Identity.generate(), str(path)
        self.public, self.secret = str(self.identity.to_public()), str(self.identity)
        Path(path).write_text(f"# public key: {self.public}\n{self.secret}\n")

    def opens(self, path):
        return pyrage.decrypt(Path(path).read_bytes(), [self.identity])


def encrypt(repo, *keys):
    said = repo.must("encrypt", "--to", *(key.public for key in keys), "--identity", keys[0].path).out
    if repo.git("remote"):
        repo.publish()
    else:
        repo.save()
    return said


def holds_no_case(*folders):
    """Git's objects are compressed, so the text of earlier commits does not show."""
    files = (path for folder in folders for path in Path(folder).rglob("*") if path.is_file())
    return not any(CASES[0]["question"].encode() in path.read_bytes() for path in files)
