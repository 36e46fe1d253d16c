import csv
import io
import random

import pytest

from rocreport.sources.readers import regular


def is_regular(text):
    return regular.is_regular(io.BytesIO(text.encode()), b",", 2, lambda row: row.startswith("1,\n2,"))


@pytest.mark.parametrize("chunk", [1, 7, 1 << 20])
def test_cells_of_several_lines_are_regular_wherever_a_chunk_ends(chunk, monkeypatch):
    monkeypatch.setattr(regular, "_CHUNK", chunk)
    assert is_regular('1,"a,\n\n""b"""\r\n"x\ny",2\n3,')
    for text in (
        '1,"a\n2,3\n',
        '1,"\n2,"\n',
        '1,a"b"\n',
        '1,"a"b\n',
        '1,"a",2\n',
        '"",""\n',
        '1, "a"\n',
        "1,2\n\n3,4\n",
    ):
        assert not is_regular(text), text


def test_whatever_passes_has_whole_rows_for_a_strict_parser():
    chance, passed = random.Random(0), 0
    for _ in range(4000):
        text = "".join(chance.choices(["a", ",", '"', "\n", 'a,"', '"\n'], k=chance.randint(2, 7)))
        if is_regular(text):
            passed += '"' in text
            assert all(len(row) == 2 and row[0] for row in csv.reader(io.StringIO(text), strict=True)), text
    assert passed > 20
