"""The lines of a program without its comments."""

from collections.abc import Iterator

from holdout_guard.content.file_types import language_of


def code_lines(path: str, text: str) -> Iterator[tuple[int, str]]:
    """Each line's number and its text without comments and docstrings. Of a notebook, only the code cells."""
    from holdout_guard.references.languages.lexer import without_comments

    language = language_of(path, text)
    if language == "notebook":
        from holdout_guard.references.languages.notebooks import read_notebook

        notebook = read_notebook(path, text)
        if notebook:
            code = without_comments("\n".join(notebook.lines), notebook.language)
            yield from zip(notebook.numbers, code.split("\n"), strict=False)
            return
    if language != "prose":
        yield from enumerate(without_comments(text, language).removesuffix("\n").split("\n"), 1)
