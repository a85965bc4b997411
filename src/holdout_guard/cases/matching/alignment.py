"""Lines up a field with a stretch of text."""

from collections.abc import Sequence


def common_subsequence(field: Sequence[int], text: Sequence[int]) -> list[tuple[int, int]]:
    """Returns the places, in the field and in the text, of the words of a longest common subsequence.

    Each row of the usual table is one integer, with a bit for each word of the field. The bit is clear where that
    word makes the subsequence longer.
    """
    places_of: dict[int, int] = {}  # as bits, by word
    for place, word in enumerate(field):
        places_of[word] = places_of.get(word, 0) | (1 << place)
    all_bits = (1 << len(field)) - 1
    row = all_bits
    rows = [row]
    for word in text:
        matched = row & places_of.get(word, 0)
        row = ((row + matched) | (row - matched)) & all_bits
        rows.append(row)

    pairs = []
    place, at = len(field) - 1, len(text)
    while place >= 0 and at > 0:
        if (rows[at] >> place) & 1:  # The length is the same without this word of the field.
            place -= 1
            continue
        at -= 1
        if (rows[at] >> place) & 1:  # It is not the same without this word of the text.
            pairs.append((place, at))
            place -= 1
    return pairs[::-1]
