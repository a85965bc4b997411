"""A row of an array, as the value of a record's field. Using one takes no NumPy."""

from zlib import crc32


class Numbers:
    """The numbers of one row, in the order of C and as they lie in memory. `dtype` is NumPy's name for their type."""

    __slots__ = ("dtype", "raw", "width")

    def __init__(self, raw: bytes, dtype: str, width: int) -> None:
        self.raw, self.dtype, self.width = raw, dtype, width

    def __reduce__(self) -> tuple[type["Numbers"], tuple[bytes, str, int]]:
        return Numbers, (self.raw, self.dtype, self.width)  # It reaches a worker several times faster this way.

    def __repr__(self) -> str:
        """Tells one row from another, and shows no value."""
        return f"Numbers({self.width}, {crc32(self.raw):08x})"


def size_of_numbers(record: object) -> int:
    """Returns the bytes that the rows of arrays take in a record."""
    if not isinstance(record, dict):
        return 0
    size = 0
    for value in record.values():
        if type(value) is Numbers:
            size += len(value.raw)
    return size
