"""Three-way merging of text, as git does it."""

import os
import tempfile

from holdout_guard.git.repository import Repository


def merged_text(repository: Repository, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """None if the two sides conflict, or are not text."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [os.path.join(folder, name) for name in ("ours", "base", "theirs")]
        for path, content in zip(paths, (ours, base, theirs), strict=True):
            with open(path, "wb") as file:
                file.write(content)
        status, merged, _ = repository.git.attempt("merge-file", "--stdout", *paths)
    return None if status else merged
