"""The code cells of Jupyter, R Markdown and Quarto notebooks."""

import json
from typing import Any, NamedTuple

_SHELL_CELLS = ("%%bash", "%%sh", "%%script", "%%system")
_PROSE_CELLS = ("%%markdown", "%%html", "%%latex")
_KERNELS = {"r": "r", "julia": "script", "javascript": "javascript", "typescript": "typescript", "bash": "bash"}


class Notebook(NamedTuple):
    language: str
    lines: list[str]  # of all code cells; those for a shell start with "!"
    numbers: list[int]  # where each lies in the file
    cells: list[int]  # the place in `lines` at which each cell starts


def read_notebook(path: str, text: str) -> Notebook | None:
    """None if it is not a notebook after all."""
    if not path.lower().endswith(".ipynb"):
        return _fenced(text)
    try:
        return _jupyter(json.loads(text), text)
    except (ValueError, RecursionError, TypeError, AttributeError, LookupError):
        return None


def _jupyter(document: Any, text: str) -> Notebook:
    kernel = (document.get("metadata") or {}).get("kernelspec") or {}
    notebook = Notebook(_KERNELS.get(str(kernel.get("language")).lower(), "python"), [], [], [])
    cells = document["cells"] if "cells" in document else document["worksheets"][0]["cells"]
    key = '"source":' if "cells" in document else '"input":'
    at, number = 0, 1
    for cell in cells:
        source = cell.get(key[1:-2])
        if source is None:
            continue
        found = text.find(key, at)
        number += text.count("\n", at, max(found, at))
        at = found + len(key) if found >= 0 else len(text)
        lines = "".join(source).replace("\r\n", "\n").split("\n")
        if cell.get("cell_type") != "code" or lines[0].startswith(_PROSE_CELLS):
            continue
        if lines[0].startswith(_SHELL_CELLS):
            lines = [f"! {line}" for line in lines]
        line_each = text[at : at + 4].replace(" ", "").startswith("[\n")
        notebook.cells.append(len(notebook.lines))
        notebook.lines.extend(lines)
        notebook.numbers.extend(number + (offset + 1) * line_each for offset in range(len(lines)))
    return notebook


def _fenced(text: str) -> Notebook:
    notebook = Notebook("python" if "```{python" in text and "```{r" not in text else "r", [], [], [0])
    inside = False
    for number, line in enumerate(text.split("\n"), 1):
        if line.lstrip().startswith("```"):
            inside = line.lstrip("` \t").startswith("{")
        elif inside:
            notebook.lines.append(line)
            notebook.numbers.append(number)
    return notebook
