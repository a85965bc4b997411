"""The temporary folder that holds an encrypted set's plaintext for the length of one read."""

import os
import shutil
import tempfile

_PREFIX = "holdout-guard-data-"


def new_private_path() -> str:
    """Returns a path and makes no folder, since the read's mark must name the folder before it exists."""
    return os.path.join(os.path.realpath(tempfile.gettempdir()), _PREFIX + os.urandom(8).hex())


def remove_private_folder(folder: str) -> None:
    """Removes the folder if it is there. Its path comes from a file, so one that is not named as ours is left."""
    if not os.path.basename(folder).startswith(_PREFIX) or not os.path.lexists(folder):
        return
    _make_folders_writable(folder)  # The command may have made one read-only.
    try:
        shutil.rmtree(folder)
    except OSError as error:
        cause = f"holds a read's plaintext, and cannot be removed: {error.strerror}"
        raise OSError(error.errno, cause, folder) from None


def _make_folders_writable(top: str) -> None:
    for folder, inner_names, _ in os.walk(top):
        inner = [os.path.join(folder, name) for name in inner_names]
        for path in (folder, *inner):
            if not os.path.islink(path):
                os.chmod(path, 0o700)
