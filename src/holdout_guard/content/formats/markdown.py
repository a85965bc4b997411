"""Users' text as Markdown that renders as that text and nothing more."""

import re
from collections.abc import Iterable, Sequence

from holdout_guard.core.wording import printable

# These become character references, since a backslash does not escape inside HTML. The last three start links.
_ACTIVE = r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|(?<=\w)@"


def escaped(text: str) -> str:
    return re.sub(_ACTIVE, lambda match: f"&#{ord(match[0])};", printable(text))


def code(text: str) -> str:
    return f"<code>{escaped(text)}</code>"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """Returns the lines of a table, whose cells must be Markdown already."""
    return [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)]
