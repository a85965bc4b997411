"""What well-known functions do with the strings that they are given, in any language."""

import re
from collections.abc import Mapping, Sequence

from holdout_guard.core.wording import word_set
from holdout_guard.references.hints import role_of_argument
from holdout_guard.references.paths import UNKNOWN

JOINING = word_set("join Join joinpath Path PurePath PosixPath PurePosixPath WindowsPath PureWindowsPath Combine here")
KEEPING = word_set(
    "str fspath resolve absolute abspath realpath normpath expanduser as_posix to_string to_owned to_path_buf as_str "
    "into unwrap clone toString normalize normalizePath fileURLToPath Clean FromSlash frozenset tuple list sorted"
)
COMPARING = word_set("startswith endswith startsWith endsWith starts_with ends_with is_relative_to samefile includes")
_RUNNING = word_set(
    "system system2 popen Popen run call check_call check_output getoutput exec execSync execFile execFileSync execa "
    "spawn spawnSync Command sh shell"
)
_FIELD = re.compile(r"\{(\w*+)[^{}]{0,20}\}|%[sdv]")


def role_of_call(function: str) -> str:
    """The role of a call's positional arguments."""
    return "command" if function.rpartition(".")[2] in _RUNNING else role_of_argument(function)


def filled(template: str, values: Sequence[str], named: Mapping[str, str] | None = None) -> str:
    """A template for `format` or `printf` with what is known of its values put in."""
    remaining = iter(values)

    def field(match: re.Match[str]) -> str:
        if match[1] and not match[1].isdigit():
            return (named or {}).get(match[1], UNKNOWN)
        return next(remaining, UNKNOWN)

    return _FIELD.sub(field, template)
