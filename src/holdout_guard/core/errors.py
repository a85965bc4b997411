"""The failures that end a command with a message and an exit code, never with a traceback."""


class GuardError(Exception):
    exit_code = 3


class Refused(GuardError, SystemExit):
    """The request was understood, and a rule says no.

    It is also a SystemExit, so that a runner which does not catch it prints the message and exits 1.
    """

    exit_code = 1

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.code = f"holdout-guard: {message}"


class UsageError(GuardError):
    """Bad arguments, or a missing or invalid policy."""

    exit_code = 2


class NoPolicy(UsageError):
    """Neither the tree nor what it replaces has a policy."""


class CannotCheck(GuardError):
    """Something needed for a verdict was out of reach."""

    exit_code = 3


class CannotTell(CannotCheck):
    """The forge answers, but does not say who belongs to a team or to an address."""


class FormatError(UsageError):
    """A file cannot be read as what it should be."""

    def __init__(self, path: str, line: int | None, cause: str) -> None:
        super().__init__(f"{path}:{line}: {cause}" if line else f"{path}: {cause}")
        self.path = path
        self.line = line
        self.cause = cause


class MissingExtra(FormatError):
    """The file could be read if an optional dependency were installed."""


class InvalidPolicy(UsageError):
    def __init__(self, path: str, problems: list[tuple[int, str]]) -> None:
        lines = [f"{path}:{line}: {problem}" for line, problem in sorted(set(problems))]
        noun = "mistakes" if len(lines) > 1 else "mistake"
        super().__init__("\n".join([f"{path} has {len(lines)} {noun}:", *lines[:100]]))
