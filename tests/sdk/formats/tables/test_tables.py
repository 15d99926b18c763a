import openpyxl
import pytest

from seqbits.errors import InvalidInput
from seqbits.formats.tables import workbook
from seqbits.formats.tables.delimited import read_table, write_table
from seqbits.io.inputs import InputFile
from seqbits.results.sections import Table


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "sheet").write_bytes(text.encode(encoding))
        return read_table(InputFile("sheet", tmp_path / "sheet"), ["sample_id", "file"])

    return read


@pytest.mark.parametrize(
    "text",
    [
        "sample_id,file\n007,a b.fq\n",
        "sample_id\tfile\r\n007\ta b.fq",
        "\ufeffSample ID;FILE;\n007;a b.fq;\n;;\n",
        'sep=,\nPlate 1, Monday\n\n"sample-id", "file"\n\n"007", "a b.fq" \n',
        "#sample_id,file,note\r 007 ,a b.fq\r",
        "\ufeffsample_id,file\n\ufeffsample_id,file\n007,a b.fq\n\x1a",
    ],
)
def test_a_table_as_people_save_it_reads_as_the_clean_one(read, text):
    assert [row.cells for row in read(text)] == [{"sample_id": "007", "file": "a b.fq"}]


def test_a_row_knows_its_line(read):
    assert read("Title\nsample_id,file\n\n1,a\n")[0].place == "sheet: line 4"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sample_id,file\n1,a\0\n", "not plain text"),
        ("name,file\n1,a\n", "no header line with the columns sample_id, file"),
        ("sample_id,file,File\n", "line 1 names 'file' twice"),
        ("sample_id,file,#REF!\n", "line 1: a column's name is the spreadsheet error"),
        ("sample_id;file\n1;a;b\n", "line 2 has more cells than the header"),
        ('sample_id,file\n1,"a\n2,b\n', "line 2: a quotation mark"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(read, text, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(text)


def test_another_encoding_is_refused_with_its_line(read):
    with pytest.raises(InvalidInput, match="line 2 is not UTF-8"):
        read("sample_id,file\né,a\n", "cp1252")
    with pytest.raises(InvalidInput, match="line 9002 is not UTF-8"):
        read("sample_id,file\r\n" + "1,a\r\n" * 9000 + "é,a\r\n", "cp1252")


def test_a_table_too_long_for_a_worksheet_goes_on_in_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "_SHEET_ROWS", 2)
    tables = {"long": Table(["id"], [["007"], ["=A1"], [7]]), "empty": Table(["id"], [])}
    workbook.write_workbook(tmp_path / "plate.xlsx", tables)
    book = openpyxl.load_workbook(tmp_path / "plate.xlsx")
    assert {sheet.title: [cell.value for cell in sheet["A"]] for sheet in book} == {
        "long": ["id", "007", "=A1"],
        "long 2": ["id", 7],
        "empty": ["id"],
    }


def test_a_table_too_wide_for_a_worksheet_goes_on_in_the_next(tmp_path):
    samples = [f"s{number}" for number in range(2**14)]
    table = Table(["taxid", "name", *samples], [[562, "E. coli", *range(2**14)]])
    workbook.write_workbook(tmp_path / "plate.xlsx", {"taxa": table})
    book = openpyxl.load_workbook(tmp_path / "plate.xlsx", read_only=True)
    assert list(next(book["taxa"].values)[2:]) == samples[:-2]
    assert list(book["taxa 2"].values) == [
        ("taxid", "name", "s16382", "s16383"),
        (562, "E. coli", 16382, 16383),
    ]
    book.close()


def test_a_workbook_keeps_each_text_or_says_that_it_is_cut(tmp_path):
    texts = ["<r>a & b</r>", "x" * 32_767, "x" * 32_768]
    workbook.write_workbook(tmp_path / "plate.xlsx", {"t": Table(texts, [])})
    [(*whole, cut)] = openpyxl.load_workbook(tmp_path / "plate.xlsx")["t"].values
    assert whole == texts[:2]
    assert cut.endswith("x [Cut short here: the .tsv file has all 32,768 characters.]")


def test_text_cannot_become_a_formula_and_numbers_stay_numbers(tmp_path):
    write_table(tmp_path / "t", ["=x", "b"], [["@A1", -1.5], ["-", None], ["+1", "007"]])
    assert (tmp_path / "t").read_text() == "'=x\tb\n'@A1\t-1.5\n-\t\n'+1\t007\n"
