"""Runs a command as one read, and collects the result that it reports."""

import os
import shutil
import sys
import tempfile
from collections.abc import Sequence

from holdout_guard.core.errors import FormatError
from holdout_guard.core.keys import KEY_VARIABLES
from holdout_guard.runner.harnesses.result import NoResult, Result
from holdout_guard.runner.harnesses.source import ResultSource, read_result
from holdout_guard.runner.process import Process
from holdout_guard.runner.refusals import Objection
from holdout_guard.runner.results.last_line import printed_result
from holdout_guard.runner.session import Session

READ_VARIABLE, RESULT_VARIABLE, DATA_VARIABLE = "HOLDOUT_GUARD_READ", "HOLDOUT_GUARD_RESULT", "HOLDOUT_GUARD_DATA"
INTERRUPTED = 130


def to_command(command: Sequence[str]) -> list[Objection]:
    missing = Objection(
        f"the command {command[0]!r} cannot be found, or is not executable",
        "a read is charged before its command starts",
        "correct the command. A script may need its interpreter, as in: -- python SCRIPT",
    )
    return [] if shutil.which(command[0]) else [missing]


def run_command(session: Session, command: Sequence[str]) -> int:
    source = ResultSource(session.request.result) if session.request.result else None
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        result_path = os.path.join(folder, "result.json")
        session.begin(to_command(command), command)
        env = {READ_VARIABLE: session.id, RESULT_VARIABLE: result_path, DATA_VARIABLE: session.folder}
        env = {name: value for name, value in os.environ.items() if name not in KEY_VARIABLES} | env
        status, result = 126, Result()
        with Process(shown=not session.withheld) as process:
            try:
                try:
                    status = process.run([shutil.which(command[0]) or "", *command[1:]], env)
                except OSError as error:
                    print(f"holdout-guard: the command could not be started: {error.strerror}", file=sys.stderr)
                status = INTERRUPTED if process.interrupted else status
                result = _from_harness(session, source, process) if source else _reported(session, result_path, process)
            finally:
                session.end(status, result, interrupted=process.signalled, source=source)
    session.conclude()
    return status


def _from_harness(session: Session, source: ResultSource, process: Process) -> Result:
    try:
        result = source.newest(session.tell)
    except (NoResult, FormatError) as error:
        return Result(problem=str(error))
    # pytest, for one, reports the cases that it got to as if they were all.
    return result._replace(metrics=(), problem="the run was interrupted") if process.signalled else result


def _reported(session: Session, path: str, process: Process) -> Result:
    if os.path.exists(path) and os.path.getsize(path):
        try:
            if (result := read_result(path, is_named=False)).metrics:
                return result._replace(per_case=False)  # Nobody sees this file.
        except (NoResult, FormatError) as error:
            session.tell(f"warning: {str(error).replace(path, f'${RESULT_VARIABLE}')}")
    return printed_result(bytes(process.tail), session.ledger)
