"""The cells of delimited text, against Python's csv module."""

import csv
import io
import random
import re

import pytest

from rocreport.sources.read.delimited import blocks


def parsed(text, delimiter=","):
    """The rows, or None if a quote is at fault."""
    try:
        found = list(blocks.blocks(io.BytesIO(text.encode()), delimiter))
    except blocks.OpenQuote:
        return None
    assert [block.start for block in found] == [sum(map(len, found[:at])) for at in range(len(found))]
    if any(len(block.misquoted()) for block in found):
        return None
    return [row for block in found for row in block.rows()]


@pytest.mark.parametrize("size", [1, 9, blocks.BLOCK_BYTES])
def test_random_text_reads_as_in_the_csv_module(size, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", size)
    chance, read = random.Random(size), 0
    for _ in range(1500):
        pieces = ["a", "é", ",", '"', '""', "\n", "\r\n", "\r", ', "', '",', '"\n']
        text = "".join(chance.choices(pieces, k=chance.randint(1, 12)))
        if re.search(r'(^|[,\r\n]) *("")+[aé]', text):
            continue  # The csv module refuses a cell such as ""a, which is plain text here.
        try:
            lines = io.StringIO(text, newline=None)
            rows = [row or [""] for row in csv.reader(lines, strict=True, skipinitialspace=True)]
            expected = [[cell.strip(" ") for cell in row] for row in rows]
        except csv.Error:
            expected = None
        assert parsed(text) == expected, text
        read += bool(expected and '"' in text)
    assert read > 300


def test_spaces_around_a_quoted_cell_only_align_it():
    assert parsed('"a,b"  ,  "c"  \n') == [["a,b", "c"]]


def test_blanks_divide_cells_however_many_they_are():
    assert parsed('  1 \t "a b"   2 \n', " ") == [["1", "a b", "2"]]
