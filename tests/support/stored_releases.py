"""The repositories that releases left, from the archives in tests/releases."""

import sys
import tarfile

from sandbox import PROJECT, Repo


def unpacked(release, folder):
    """Returns the release's clone, with its hooks pointed at the tool that is under test."""
    with tarfile.open(PROJECT / f"tests/releases/{release}.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    repo = Repo(folder / "app")
    repo.git("config", "holdout-guard.python", sys.executable)
    repo.git("update-index", "-q", "--refresh")
    return repo


def status(repo, name):
    return repo.must("status", name, "--format", "json").json["sets"][name]
