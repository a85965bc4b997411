"""Reads the names that waivers of format version 1 give to the cases of a text file.

That version cut such a file into cases in another way: it took the whole file for one case, or each line. Users'
policies hold the fingerprints of those texts, so what this module returns must never change.
"""

from collections.abc import Iterable

from holdout_guard.cases.fingerprints import fingerprint


def former_texts(document: str, cases_in_document: int, case_as_written: str) -> list[str]:
    """Returns the texts that version 1 may have taken for cases in this case's place."""
    texts = []
    if cases_in_document > 1:
        texts.append(document)
    lines = case_as_written.split("\n")
    if len(lines) > 1:
        texts += lines
    return texts


def former_fingerprints(texts: Iterable[str]) -> list[str]:
    """Returns the name by which a waiver of version 1 knows each of those texts."""
    return [fingerprint([text]).hex() for text in texts]
