"""A quick look at all the bytes of a delimited file, for whether a lenient parser reads it rightly."""

from collections.abc import Callable, Iterator
from typing import IO

import numpy as np
from numpy.typing import NDArray

_CHUNK, _MOST_LINES = 1 << 18, 10_000
_QUOTE, _NEWLINE, _RETURN, _SPACE = b'"\n\r '


def is_regular(stream: IO[bytes], mark: bytes, width: int, holds_rows: Callable[[str], bool]) -> bool:
    """Whether every row has `width` fields, a first one that is not empty, and quotes only around fields.

    `holds_rows` judges a row of several lines that two stray quotes may have made out of several rows.
    """
    while chunk := stream.read(_CHUNK) + stream.readline():
        lines, is_open = [chunk], b'"' in chunk and chunk.count(b'"') % 2 == 1
        while is_open:  # A cell of several lines runs on past the chunk.
            if len(lines) > _MOST_LINES or not (line := stream.readline()):
                return False
            lines.append(line)
            is_open = line.count(b'"') % 2 == 0
        rows = b"".join(lines if lines[-1].endswith(b"\n") else [*lines, b"\n"])
        if not _rows_are_regular(rows, mark, width) or any(map(holds_rows, _doubtful(rows, mark, width))):
            return False
    return True


def _rows_are_regular(rows: bytes, mark: bytes, width: int) -> bool:
    codes = np.frombuffer(rows, np.uint8)
    skeleton = rows.translate(None, bytes(set(range(256)) - set(mark + b'\n"')))
    starts = np.r_[0, np.flatnonzero(codes[:-1] == _NEWLINE) + 1]
    if b'"' in skeleton:
        quotes = np.flatnonzero(codes == _QUOTE)
        if not _only_around_fields(codes, quotes, mark[0]):
            return False
        parts = np.frombuffer(skeleton, np.uint8)
        skeleton = parts[(parts != _QUOTE) & ~np.logical_xor.accumulate(parts == _QUOTE)].tobytes()
        starts = starts[np.searchsorted(quotes, starts) % 2 == 0]
        starts += codes[starts] == _QUOTE
    firsts, row = codes[starts], mark * (width - 1) + b"\n"
    is_blank = (firsts <= _SPACE) | (firsts == mark[0]) | (firsts == _QUOTE)
    return skeleton == row * len(starts) and not is_blank.any()


def _only_around_fields(codes: NDArray[np.uint8], quotes: NDArray[np.intp], mark: int) -> bool:
    """A doubled quote inside a field closes and opens again. The bytes end on a newline."""
    before, after = codes[quotes[::2] - 1], codes[quotes[1::2] + 1]
    borders = [mark, _NEWLINE, _QUOTE]
    return bool(np.isin(before, borders).all() and np.isin(after, [*borders, _RETURN]).all())


def _doubtful(rows: bytes, mark: bytes, width: int) -> Iterator[str]:
    """Without their quotes, the rows in which several lines have a whole row's delimiters."""
    if b'"' not in rows:
        return
    codes = np.frombuffer(rows, np.uint8)
    ends = np.flatnonzero(codes == _NEWLINE)
    is_last = np.searchsorted(np.flatnonzero(codes == _QUOTE), ends) % 2 == 0
    is_whole = np.diff(np.searchsorted(np.flatnonzero(codes == mark[0]), ends), prepend=0) == width - 1
    bounds = np.r_[0, ends[is_last] + 1]
    for row in np.flatnonzero(np.bincount(is_last.cumsum() - is_last, is_whole) > 1):
        yield rows[bounds[row] : bounds[row + 1]].translate(None, b'"\r').decode(errors="replace")
