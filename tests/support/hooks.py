"""Installs the hooks, and records each call that they make."""

import os
import shutil
import stat
from pathlib import Path

from sandbox import LOG

from holdout_guard.git.repository import Repository
from holdout_guard.git.transaction import Transaction
from holdout_guard.install.clone import hook_faults, install, uninstall
from holdout_guard.install.merge_driver import driver_faults

HOOK = ".git/hooks/pre-commit"
BARE_PATH = {"PATH": os.pathsep.join([os.path.dirname(shutil.which("git")), os.defpath])}


def _text_of(notices):
    return "\n".join(line for notice in notices for line in (notice.fact, *notice.details))


def installed(repo, logs=(LOG,)):
    with Repository(str(repo.path)) as repository, Transaction() as transaction:
        return _text_of(install(repository, logs, transaction))


def uninstalled(repo):
    with Repository(str(repo.path)) as repository, Transaction() as transaction:
        return _text_of(uninstall(repository, transaction))


def faults(repo, logs=(LOG,)):
    with Repository(str(repo.path)) as repository:
        return hook_faults(repository) + ([] if repository.bare else driver_faults(repository, logs))


def program(repo, name, *lines, shebang="#!/bin/sh"):
    repo.write(name, shebang, *lines)
    (repo / name).chmod(0o755)


def commit(repo, **options):
    return repo.run("git", "commit", "--allow-empty", "-am", "change", **options)


def files(folder):
    """Every file's bytes and mode, and every link's target."""
    return {
        path: os.readlink(path) if path.is_symlink() else (path.read_bytes(), stat.S_IMODE(path.stat().st_mode))
        for path in Path(folder).rglob("*")
        if path.is_symlink() or (path.is_file() and path.name != "index" and "cache" not in path.parts)
    }


class Recorder:
    """Stands in for the recorded Python. Other hooks append to the same file, which shows the order."""

    def __init__(self, repo, status=0):
        self.file = repo.path.parent / "calls"
        record = f'{{ echo "$*"; cat; }} >>"{self.file}"'
        program(repo, "../recorder", "shift 4", "[ $# != 0 ] || exit 0", record, f"exit {status}")
        repo.git("config", "holdout-guard.python", repo.path.parent / "recorder")

    def take(self):
        lines = self.file.read_text().splitlines() if self.file.exists() else []
        self.file.unlink(missing_ok=True)
        return lines


def recording(repo, status=0):
    installed(repo)
    return Recorder(repo, status)


def push_line(repo, branch="topic"):
    return f"HEAD {repo.git('rev-parse', 'HEAD')} refs/heads/{branch} {'0' * 40}"
