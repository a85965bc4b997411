"""Lines up a field with a stretch of text."""

from collections.abc import Sequence


def common_subsequence(field: Sequence[int], text: Sequence[int]) -> list[tuple[int, int]]:
    """The places in both of a longest common subsequence. Each row of the usual table is the bits of one integer."""
    places: dict[int, int] = {}
    for place, word in enumerate(field):
        places[word] = places.get(word, 0) | 1 << place
    full = (1 << len(field)) - 1
    rows = [row := full]
    for word in text:
        matched = row & places.get(word, 0)
        rows.append(row := (row + matched | row - matched) & full)
    pairs = []
    place, at = len(field) - 1, len(text)
    while place >= 0 and at:
        if rows[at] >> place & 1:  # The length is the same without this word of the field.
            place -= 1
            continue
        at -= 1
        if rows[at] >> place & 1:
            pairs.append((place, at))
            place -= 1
    return pairs[::-1]
