"""The lines of a program without its comments."""

import re
from collections.abc import Iterator

from holdout_guard.content.file_types import language_of
from holdout_guard.core.finding import Position


def code_lines(path: str, text: str) -> Iterator[tuple[Position, str]]:
    """Yields each line's place, and its text without comments and docstrings. A notebook gives only its code cells."""
    language = language_of(path, text)
    if language == "notebook":
        from holdout_guard.source.notebooks import read_notebook

        if notebook := read_notebook(path, text):
            code = _without_comments("\n".join(notebook.lines), notebook.language)
            yield from zip(notebook.positions(), code.split("\n"), strict=False)
            return
    if language != "prose":
        for number, line in enumerate(_without_comments(text, language).removesuffix("\n").split("\n"), 1):
            yield Position(number), line


def _without_comments(text: str, language: str) -> str:
    from holdout_guard.references.languages.lexer import without_comments

    if language == "markup":  # for the comments in its scripts
        return without_comments(without_comments(text, language), "json")
    if language not in ("javascript", "typescript", "tsx", "go", "rust", "bash"):
        return without_comments(text, language)
    from holdout_guard.references.languages.grammars import comment_ranges, parse

    code = bytearray(text.encode("utf-8", "replace"))
    for start, end in comment_ranges(parse(text, language)):
        code[start:end] = re.sub(rb"[^\n]", b" ", code[start:end])
    return code.decode()
