"""Tells a library that was copied into the repository from a script that could be about the project's data.

Common words such as `test`, `data` and `*` are in every large library, and following one takes seconds.
"""

import re
from collections.abc import Collection

SCRIPTS = frozenset({"javascript", "typescript", "tsx", "markup"})
_LONG_LINE = 2000
_IMPORTING = (rb"require\(", rb"import\(?", rb"from")
_SPECIFIER = rb"""\s{0,40}["'`]([^"'`\s]{1,200})"""
# With these of Node's modules, a script can put a path together, or start another program.
_REACHING_OUT = re.compile(r"(?:node:)?(?:path|fs|child_process)(?:/\w+)?|fs-extra|(?:fast-)?glob(?:by)?|execa|zx")
reaches_out = _REACHING_OUT.fullmatch
_PATH_CHARACTERS = b"abcdefghijklmnopqrstuvwxyz0123456789_./\\*${}@~:=-"
_QUOTES = (b'"', b"'", b"`")
_REACH = 200  # bytes, on either side of a word


def is_minified(content: bytes) -> bool:
    """Such a script imports nothing of the project's, and hands it no names."""
    return len(content) > _LONG_LINE and 2 * sum(n for n in map(len, content.split(b"\n")) if n > _LONG_LINE) > len(
        content
    )


def without_comment_lines(content: bytes) -> bytes:
    """A library's documentation is full of paths and imports. A comment with code after it is kept."""
    return re.sub(rb"\n[ \t]*+(?://|\* (?![^\n]*?\*/))[^\r\n]*+", b"", content)


def imported(content: bytes) -> set[str]:
    """The modules that the script may import, as it spells them."""
    found = (match for keyword in _IMPORTING for match in re.finditer(keyword + _SPECIFIER, content))
    return {match[1].decode("utf-8", "replace") for match in found}


def has_in_a_path(content: bytes, needles: Collection[bytes], *, in_quotes: bool) -> bool:
    """Whether one of them is a word of a path or of a short string, and not of a name or a sentence.

    With `in_quotes`, only a string counts that starts with the path, and is no URL. Everything is in lower case.
    """
    for needle in (needle for needle in needles if needle in content):
        for found in re.finditer(re.escape(needle), content):
            before = content[max(0, found.start() - _REACH) : found.start()]
            after = content[found.end() : found.end() + _REACH]
            if _runs_on(before[-1:], needle[:1]) or (needle.isalpha() and _runs_on(needle[-1:], after[:1])):
                continue
            opening, closing = before.rstrip(_PATH_CHARACTERS), after.lstrip(_PATH_CHARACTERS)
            word = before[len(opening) :] + needle + after[: len(after) - len(closing)]
            is_path, opens_string = b"/" in word or b"\\" in word, opening.endswith(_QUOTES)
            if in_quotes:
                if is_path and opens_string and b"://" not in word:
                    return True
            elif is_path or (opens_string and closing.startswith(_QUOTES)):
                return True
    return False


def _runs_on(one: bytes, other: bytes) -> bool:
    return one.isalpha() and other.isalpha()
