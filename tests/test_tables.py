import pytest

from flownet import InputError
from flownet.tables import read_table

ROWS = [("source", "target", "weight"), ("007", "NA", "1.5"), ("né", "O'Neil x", "-2")]


def table_of(tmp_path, content):
    path = tmp_path / "t.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", [",", ";", "\t", "|", "  , "])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_usual_ways_to_save_give_the_same_cells(tmp_path, encoding, separator, newline):
    text = newline.join(separator.join(row) for row in ROWS)
    assert table_of(tmp_path, text.encode(encoding)).rows == ROWS


def test_rows_keep_their_lines_past_empty_rows_and_quoted_breaks(tmp_path):
    table = table_of(tmp_path, '\na,b\n,\n"x\ny, z",1\n\nlast,2\n').with_header()
    assert (table.header_line, table.lines) == (2, [4, 7])
    assert table.rows[0] == ("x\ny, z", "1")


def test_quotes_and_accents_may_first_appear_late(tmp_path):
    table = table_of(tmp_path, "a,b\n" + "plain,row\n" * 30_000 + '"é, f",g\n')
    assert table.rows[-1] == ("é, f", "g")


def test_a_title_may_hold_another_separator(tmp_path):
    table = table_of(tmp_path, "name;size, in mm;kind\na;1;x\nb;2;y\n")
    assert table.rows[0] == ("name", "size, in mm", "kind")


def test_invisible_differences_and_trailing_separators_vanish(tmp_path):
    table = table_of(tmp_path, "ne\u0301 b,1,,\nné\u00a0b,2,,\n")
    assert table.rows == [("né b", "1"), ("né b", "2")]


def test_a_lone_column_is_not_split_at_spaces(tmp_path):
    table = table_of(tmp_path, "first input\n1\n2\n").with_header()
    assert table.numbers([table.require("FIRST INPUT")]).tolist() == [[1], [2]]


@pytest.mark.parametrize(
    ("content", "told"),
    [
        ("a,b\n1,2\n3\n", r"t.csv:3: this row has 1 cell, but line 1 has 2"),
        ("x\n0,5\n", r"t.csv:2: this row has 2 cells"),
        ('a,b\n1,"2\n3,4\n', r"t.csv:2: this row cannot be read"),
        ("a,b\n1,\n", r"t.csv:2: the cell in column 'b' is empty"),
        ("a;b\n1;1,000\n", r"t.csv:2: '1,000' in column 'b' is not a finite number"),
        ("a,b\n1,nan\n", r"t.csv:2: 'nan' in column 'b'"),
        ("a,b\n1,1e999\n", r"t.csv:2: '1e999' in column 'b'"),
        ("\n\n", "the table is empty"),
        (b"PK\x03\x04" + bytes(range(256)), "not a text table"),
    ],
)
def test_what_cannot_be_read_right_is_refused(tmp_path, content, told):
    with pytest.raises(InputError, match=told):
        table_of(tmp_path, content).with_header().numbers()


def test_a_repeated_column_is_not_guessed_at(tmp_path):
    with pytest.raises(InputError, match="2 columns are called 'weight'"):
        table_of(tmp_path, "weight,weight\n1,2\n").with_header().find("weight")


def test_a_missing_file_suggests_its_neighbour(tmp_path):
    table_of(tmp_path, "a\n")
    with pytest.raises(InputError, match=r"Did you mean 't\.csv'"):
        read_table(tmp_path / "tt.csv")
