"""A quick look at all the bytes of a delimited file, for whether a lenient parser reads it rightly."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import IO

import numpy as np
from numpy.typing import NDArray

from rocreport.stats.arrays import in_threads

_CHUNK, _CHUNKS_AT_ONCE, _MOST_LINES = 1 << 18, 32, 10_000
_QUOTE, _NEWLINE, _RETURN, _SPACE = b'"\n\r '


def is_regular(stream: IO[bytes], mark: bytes, width: int, holds_rows: Callable[[str], bool]) -> bool:
    """Whether every row has `width` fields, a first one that is not empty, and quotes only around fields.

    `holds_rows` judges a row of several lines that two stray quotes may have made out of several rows.
    """

    def passes(rows: bytes) -> bool:
        return _rows_are_regular(rows, mark, width) and not any(map(holds_rows, _doubtful(rows, mark, width)))

    chunks = _chunks(stream)
    while some := list(islice(chunks, _CHUNKS_AT_ONCE)):
        if not all(in_threads(passes, some)):
            return False
    return True


def _chunks(stream: IO[bytes]) -> Iterator[bytes]:
    """Each ends on a newline, and outside quotes unless one stays open for too long."""
    while chunk := stream.read(_CHUNK):
        lines = [chunk, stream.readline()]
        quotes = sum(each.count(b'"') for each in lines if b'"' in each)
        while quotes % 2 and len(lines) < _MOST_LINES and (line := stream.readline()):
            lines.append(line)
            quotes += line.count(b'"')
        rows = b"".join(lines)
        yield rows if rows.endswith(b"\n") else rows + b"\n"


def _rows_are_regular(rows: bytes, mark: bytes, width: int) -> bool:
    codes = np.frombuffer(rows, np.uint8)
    borders = np.flatnonzero((codes == _NEWLINE) | (codes == mark[0]))
    if has_quotes := b'"' in rows:
        quotes = np.flatnonzero(codes == _QUOTE)
        if len(quotes) % 2 or not _only_around_fields(codes, quotes, mark[0]):
            return False
        borders = borders[np.searchsorted(quotes, borders) % 2 == 0]
    starts = np.r_[0, borders[width - 1 : -1 : width] + 1]
    if codes.take(borders).tobytes() != (mark * (width - 1) + b"\n") * len(starts):
        return False
    firsts = codes.take(starts + (codes[starts] == _QUOTE) if has_quotes else starts)
    return not ((firsts <= _SPACE) | (firsts == mark[0]) | (firsts == _QUOTE)).any()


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
