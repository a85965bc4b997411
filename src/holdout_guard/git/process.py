"""Starts git, with a fixed locale and with nothing that could disguise history."""

import os
import subprocess
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import IO, cast

from holdout_guard.core.errors import CannotCheck
from holdout_guard.core.files import decode, encode
from holdout_guard.core.keys import KEY_VARIABLES
from holdout_guard.core.programs import find_program
from holdout_guard.core.wording import without_credentials

QUIET_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
_BUFFER = 1 << 16
_FIXED = {
    "LC_ALL": "C",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_GRAFT_FILE": os.path.join(os.path.dirname(__file__), "no-grafts"),  # No such file exists, so grafts are off.
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_GLOB_PATHSPECS": "0",
    "GIT_NOGLOB_PATHSPECS": "0",
    "GIT_ICASE_PATHSPECS": "0",
    **dict.fromkeys(KEY_VARIABLES),  # Git starts hooks and filters, which have no use for a key.
}


class GitError(CannotCheck):
    def __init__(self, arguments: Sequence[str], stderr: bytes) -> None:
        self.detail = without_credentials(stderr.decode(errors="replace").strip()) or "it gave no reason"
        command = next((word for word in arguments if not word.startswith("-") and "=" not in word), "")
        super().__init__(f"git {command} failed: {self.detail}")


def git_program() -> str:
    if program := find_program("git"):
        return program
    raise CannotCheck("git could not be started: is it installed and on PATH?")


def identity(name: str, email: str) -> dict[str, str]:
    """Returns the environment that makes this person the author and the committer."""
    fields = {"NAME": name, "EMAIL": email}
    return {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in fields.items()}


def nul_terminated(paths: Iterable[str]) -> bytes:
    return b"".join(encode(path) + b"\0" for path in paths)


def newline_terminated(lines: Iterable[str]) -> bytes:
    return encode("\n".join([*lines, ""]))


def split_records(text: str, terminator: str = "\0") -> list[str]:
    """Returns the records of a text in which each ends with the terminator."""
    records = text.split(terminator)
    records.pop()
    return records


def stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    for pipe in (process.stdin, process.stdout, process.stderr):
        if pipe:
            with suppress(OSError):
                pipe.close()
    process.wait()


class Git:
    """Runs git in one folder. The caller's GIT_INDEX_FILE and quarantine variables are kept."""

    def __init__(self, folder: str, env: Mapping[str, str | None] | None = None) -> None:
        """A variable that is None in `env` is unset."""
        self.folder = folder
        self._program = git_program()
        self.env = {name: value for name, value in {**os.environ, **_FIXED, **(env or {})}.items() if value is not None}

    def start(
        self, *arguments: str, stdin: int | IO[bytes] = subprocess.PIPE, env: Mapping[str, str] | None = None
    ) -> subprocess.Popen[bytes]:
        try:
            return subprocess.Popen(
                [self._program, *arguments],
                bufsize=_BUFFER,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=self.folder,
                env={**self.env, **env} if env else self.env,
            )
        except OSError as error:
            raise CannotCheck(f"git could not be started ({error.strerror}): is it installed and on PATH?") from None

    def attempt(
        self, *arguments: str, input: bytes = b"", env: Mapping[str, str] | None = None, timeout: float | None = None
    ) -> tuple[int, bytes, bytes]:
        """Returns the exit status, standard output and standard error, whatever the outcome."""
        process = self.start(*arguments, env=env)
        try:
            stdout, stderr = process.communicate(input, timeout)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
            raise GitError(arguments, f"no answer in {timeout:g} seconds".encode()) from None
        return process.returncode, stdout, stderr

    def succeeds(self, *arguments: str) -> bool:
        status, _, _ = self.attempt(*arguments)
        return status == 0

    def run(
        self, *arguments: str, input: bytes = b"", env: Mapping[str, str] | None = None, timeout: float | None = None
    ) -> bytes:
        status, stdout, stderr = self.attempt(*arguments, input=input, env=env, timeout=timeout)
        if status:
            raise GitError(arguments, stderr)
        return stdout

    def text(self, *arguments: str, input: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return decode(self.run(*arguments, input=input, env=env)).rstrip("\r\n")

    def optional(self, *arguments: str) -> str | None:
        """Returns the output, or None for exit status 1, with which some commands say that there is none."""
        status, stdout, stderr = self.attempt(*arguments)
        if status not in (0, 1):
            raise GitError(arguments, stderr)
        return None if status else decode(stdout).rstrip("\r\n")

    def records(self, *arguments: str, input: bytes = b"", env: Mapping[str, str] | None = None) -> list[str]:
        """Returns the NUL-terminated records of a command that was given -z."""
        return split_records(decode(self.run(*arguments, input=input, env=env)))

    def lines(self, *arguments: str, input: bytes) -> Generator[str, None, None]:
        """Yields lines as a command writes them, once it has read all its input. Closing this ends the command."""
        process = self.start(*arguments)
        try:
            with suppress(OSError), cast(IO[bytes], process.stdin) as stdin:  # If git has died, its status says so.
                stdin.write(input)
            for line in cast(IO[bytes], process.stdout):
                yield decode(line).rstrip("\r\n")
            stderr = cast(IO[bytes], process.stderr).read()
            if process.wait():
                raise GitError(arguments, stderr)
        finally:
            stop(process)

    def later(self, *arguments: str, magic: bool = False, separator: str = "\0") -> Callable[[], list[str]]:
        """Starts a command, and returns a way to wait for its records. `magic` lets pathspecs be more than paths."""
        process = self.start(*arguments, env={"GIT_LITERAL_PATHSPECS": "0"} if magic else None)

        def finish() -> list[str]:
            stdout, stderr = process.communicate()
            if process.returncode:
                raise GitError(arguments, stderr)
            return split_records(decode(stdout), separator)

        return finish
