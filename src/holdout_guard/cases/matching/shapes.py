"""Tells from a text's form what a copy of it must keep."""

import re
from enum import IntEnum

_FORMULA_SYMBOL = re.compile(r"[()\[\]=#@+*^<>]")
_FILE = re.compile(r"[\w./\\:~-]*\w\.[a-zA-Z][a-zA-Z0-9]{1,4}")
_LONGEST_ENTITY = 6  # words
_FEWEST_PARTS = 6  # of a formula
_MOST_FOLDERS = 3


class TextShape(IntEnum):
    PHRASE = 0
    PATH = 1  # no spaces, but made of ordinary words: a path, or a line of code
    EXPRESSION = 2  # mostly a formula, which an edit would make another
    # A text of the following shapes is sought only whole and unedited.
    ROW = 3  # several values, such as the parts of a fact
    SYMBOL = 4  # an id. Part of a longer one would be another.
    FORMULA = 5  # or a molecule, whose symbols and letter case count
    FILE = 6  # It may have more folders in front.
    FILE_END = 7  # a file with its first folders left out. It may have no others in their place.


def shape_of(text: str) -> TextShape:
    text = text.strip()
    if _is_row(text):
        return TextShape.ROW
    if not text.isascii():
        return TextShape.PHRASE
    if " " in text or "\t" in text:
        return TextShape.EXPRESSION if _is_mostly_a_formula(text) else TextShape.PHRASE
    if len(text) < 1000 and _FILE.fullmatch(text):
        return TextShape.FILE
    ordinary_words = re.findall("(?=[a-z]{0,3}[aeiu])[a-z]{4,}", text[:200])
    if len(ordinary_words) > 1:
        return TextShape.PATH
    return TextShape.FORMULA if _FORMULA_SYMBOL.search(text) else TextShape.SYMBOL


def _is_mostly_a_formula(text: str) -> bool:
    tokens = text.split()
    longest = max(tokens, key=len)
    has_most_words = len(re.findall(r"\w+", longest)) >= max(len(tokens), _FEWEST_PARTS)
    return has_most_words and shape_of(longest) is TextShape.FORMULA


def _is_row(line: str) -> bool:
    """Tells whether the line is a few names, as a fact of a knowledge graph is."""
    if "\n" in line:
        return False
    if "\t" not in line:
        tokens = line.removesuffix(" .").split(maxsplit=3)
        return len(tokens) == 3 and sum(1 for token in tokens if re.search(r"\w[_/:]\w", token)) >= 2
    lengths = [len(cell.split()) for cell in line.split("\t")]
    is_spaced_script = max(line) < "\u0e00"
    return is_spaced_script and max(lengths) <= (_LONGEST_ENTITY if len(lengths) == 3 else 1)


def file_ends(path: str) -> list[str]:
    """Returns the file's name, alone and with each of its nearest folders, but not the whole path."""
    parts = [part for part in re.split(r"[/\\]", path.strip()) if part.strip(".")]
    return ["/".join(parts[-count:]) for count in range(1, min(len(parts), _MOST_FOLDERS + 1))]
