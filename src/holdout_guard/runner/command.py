"""Runs a command as one read, and collects the result that it reports."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any

from holdout_guard.content.text import decode_text
from holdout_guard.core.files import read_file
from holdout_guard.runner.refusals import Objection
from holdout_guard.runner.session import Session

READ_VARIABLE, RESULT_VARIABLE = "HOLDOUT_GUARD_READ", "HOLDOUT_GUARD_RESULT"
_TAIL = 1 << 20


def run_command(session: Session, command: Sequence[str]) -> int:
    program = shutil.which(command[0])
    missing = Objection(
        f"the command {command[0]!r} cannot be found, or is not executable",
        "a read is charged before its command starts",
        "correct the command. A script may need its interpreter, as in: -- python SCRIPT",
    )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        result_path = os.path.join(folder, "result.json")
        session.begin([] if program else [missing])
        status, output = 126, _Output(shown=not session.withheld)
        try:
            env = {**os.environ, READ_VARIABLE: session.id, RESULT_VARIABLE: result_path}
            status = _run([program or "", *command[1:]], env, output)
        except OSError as error:
            print(f"holdout-guard: the command could not be started: {error.strerror}", file=sys.stderr)
        finally:
            session.end(status, _json_object(read_file(result_path)) or _json_object(output.last_line) or {})
    return status


def _run(command: list[str], env: dict[str, str], output: "_Output") -> int:
    sys.stdout.flush()
    errors = None if output.shown else subprocess.DEVNULL
    process = subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=errors, bufsize=0)
    with _forwarding_signals(process):
        output.start(process.stdout)
        status = process.wait()
        output.finish()
    return 128 - status if status < 0 else status


@contextmanager
def _forwarding_signals(process: subprocess.Popen[bytes]) -> Iterator[None]:
    """Passes signals on to the command, so that it ends in its own way and its exit status is logged."""

    def forward(number: int, _: object) -> None:
        if number != signal.SIGINT or not sys.stdin.isatty():  # A terminal sends Ctrl-C to the command itself.
            process.send_signal(number if os.name == "posix" else signal.SIGTERM)

    names = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    in_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, forward) for number in names if in_main}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class _Output:
    """Passes the command's output on as it comes, and keeps its end."""

    def __init__(self, *, shown: bool) -> None:
        self.shown = shown
        self._tail = bytearray()
        self._writing = False

    def start(self, pipe: IO[bytes] | None) -> None:
        self._thread = threading.Thread(target=self._pump, args=(pipe,), daemon=True)
        self._thread.start()

    def _pump(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := pipe.read(1 << 16):
                self._tail += chunk
                del self._tail[:-_TAIL]
                self._writing = self.shown
                with suppress(OSError):  # Even if our output is closed, the result is still needed.
                    view = memoryview(chunk if self.shown else b"")
                    while view:
                        view = view[os.write(1, view) :]
                self._writing = False

    def finish(self) -> None:
        """A process that the command left running may hold the pipe open for ever."""
        self._thread.join(1)
        while self._thread.is_alive() and self._writing:
            self._thread.join(0.2)

    @property
    def last_line(self) -> bytes:
        return bytes(self._tail).rstrip().rpartition(b"\n")[2].rpartition(b"\r")[2]


def _json_object(raw: bytes | None) -> dict[str, Any] | None:
    try:
        value = json.loads(decode_text(raw or b""))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
