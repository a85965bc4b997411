"""Measures each word of a set's texts: its size, its rarity, and how many cases share it."""

from zlib import crc32

import numpy as np

from holdout_guard.cases.matching.set_texts import SetTexts, word_count
from holdout_guard.cases.matching.tokens import Array, grams, groups, owners_of, tokenize

SHARED_WORDS = 5  # in a row
WORD, _CHARACTER, _LETTER = 4, 2, 1  # sizes: a word, a Chinese or Japanese character, and a Thai letter
UNIQUE_BITS = 16  # the rarity of a word that at most two cases have


class SetWords:
    """All the words of a set's texts, one text after another. An array has one item a word, unless it says not."""

    def __init__(self, texts: SetTexts, cases: Array) -> None:
        self._joined = b"\n".join(texts.folded) + b"  "
        self.hashes, places, lengths = tokenize(self._joined)
        self._places = np.append(places, len(self._joined)).astype(np.uint32)

        self.text_lengths = np.array(list(map(word_count, texts.folded)), np.int64)  # by text, as are the next two
        self.text_ends = np.cumsum(self.text_lengths)
        self.text_starts = self.text_ends - self.text_lengths
        self.text = np.repeat(np.arange(len(texts.folded), dtype=np.int32), self.text_lengths)
        self.case = cases.astype(np.int32)[self.text]
        self.case_count = max(1, len(np.unique(cases)))

        raw = np.frombuffer(self._joined, np.uint8)
        self.sizes, self.letters = _sizes_and_letters(raw[places], raw[places + 1], lengths)
        self.is_number = _is_digit(raw[places])
        self.has_digit = self.is_number | _is_digit(raw[places + lengths - 1])
        self.owners = owners_of(self.hashes, self.case)  # how many cases have the word
        self.bits = self._rarity_in_bits()
        self.vocabulary = len(np.unique(self.hashes[~self.is_number][:100_000]))

    def _rarity_in_bits(self) -> Array:
        """Returns how rare each word is.

        A value that comes once in a case is as rare as the cases that have it. One that recurs is a letter of a code.
        """
        uses = owners_of(self.hashes, np.arange(len(self.hashes), dtype=np.int32))
        recurs = uses >= 3 * self.owners
        odds = np.where(recurs, len(uses) / uses, self.case_count / self.owners).astype(np.float32)
        return np.where(self.owners <= 2, np.float32(UNIQUE_BITS), np.log2(odds))

    def weights(self) -> Array:
        """Returns a weight from 1 to 255 for each word. A rare, long word says more than a common, short one."""
        rarity = np.log1p(self.case_count / self.owners.astype(np.float32)) / np.float32(np.log1p(self.case_count))
        counted_letters = np.minimum(self.letters, self.sizes)
        weights: Array = 1 + 254 * rarity * counted_letters / self.sizes.astype(np.float32)
        return weights.astype(np.uint8)

    def sharing(self, is_counted: Array) -> Array:
        """Returns, for each word, the most cases that share five words in a row around it. In Thai, that is 20 letters.

        `is_counted` says which texts to look at.
        """
        count = len(self.hashes)
        is_letter = self.sizes == _LETTER
        may_start = {SHARED_WORDS: ~is_letter}  # by the size of a run
        if is_letter.any():
            may_start[SHARED_WORDS * WORD // _LETTER] = is_letter
        most = np.zeros(count, np.int32)
        for size, hashes in grams(self.hashes, may_start):
            text = self.text[: len(hashes)]
            is_in_one_text = text == self.text[size - 1 :]
            starts = np.flatnonzero(is_counted[text] & is_in_one_text & may_start[size][: len(hashes)])
            owners = np.zeros(count, np.int32)
            owners[starts] = owners_of(hashes[starts], self.case[starts])
            for shift in range(min(size, count)):  # This spreads each run's count from its first word to the others.
                np.maximum(most[shift:], owners[: count - shift], out=most[shift:])
        return most

    def checksums(self, starts: Array, ends: Array) -> Array:
        """Returns a checksum of the letters of each span of words."""
        places = zip(self._places[starts].tolist(), self._places[ends].tolist(), strict=True)
        return np.array([crc32(self._joined[start:end].rstrip()) for start, end in places], np.uint32)

    def runs(self, is_marked: Array) -> tuple[Array, Array]:
        """Returns where each stretch of marked words starts and ends, within one text."""
        starts, lengths = groups(self.text * 2 + is_marked)  # That changes where either the text or the mark does.
        kept = is_marked[starts]
        return starts[kept], (starts + lengths)[kept]


def _is_digit(octets: Array) -> Array:
    return (octets >= ord("0")) & (octets <= ord("9"))


def _sizes_and_letters(lead: Array, second: Array, lengths: Array) -> tuple[Array, Array]:
    """Returns each word's size and its number of letters, from its first two bytes of UTF-8 and its length in bytes."""
    is_thai_lao_or_tibetan = (lead == 0xE0) & (second >= 0xB8)
    is_burmese_or_khmer = (lead == 0xE1) & ((second < 0x83) | (second == 0x9E) | (second == 0x9F))
    is_letter = is_thai_lao_or_tibetan | is_burmese_or_khmer
    is_character = (lead >= 0xE3) & (lead <= 0xE9)
    sizes = np.select([is_letter, is_character], [_LETTER, _CHARACTER], WORD).astype(np.uint8)
    bytes_a_letter = np.select([lead >= 0xE0, lead >= 0xC0], [3, 2], 1).astype(np.uint8)
    letters = np.minimum(lengths // bytes_a_letter, 255).astype(np.uint8)
    letters[is_letter] = 1
    letters[is_character] = 3
    return sizes, letters
