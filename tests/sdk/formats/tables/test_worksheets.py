import datetime as dt
import subprocess
import sys
import zipfile

import openpyxl
import pytest
import xlsxwriter

from seqbits.errors import InvalidInput
from seqbits.formats.tables.sample_sheet import read_sheet
from seqbits.formats.tables.worksheets import read_worksheets
from seqbits.io.inputs import SMALL_TEXT, InputFile

SHEET, STRINGS, STYLES = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml", "xl/styles.xml"
ROWS = [["sample", "reads", "expected"], ["s1", "1.fq"], ["s2", "2.fq"], ["s3", "3.fq"]]


@pytest.fixture
def file(tmp_path):
    return InputFile("plate.xlsx", tmp_path / "plate.xlsx")


def written(file, fill=lambda _sheet: None):
    with xlsxwriter.Workbook(file.path) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(ROWS):
            sheet.write_row(number, 0, row)
        fill(sheet)
    return file


def edited(file, part, old, new):
    with zipfile.ZipFile(file.path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    assert old in parts[part]
    parts[part] = parts[part].replace(old, new, 1)
    with zipfile.ZipFile(file.path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return file


def expected(file):
    return [sample.expected for sample in read_sheet(file).samples]


@pytest.mark.parametrize(
    ("cells", "values"),
    [("C2:C4", ["B"] * 3), ("C2:C3", ["B", "B", None]), ("C3:E97", [None, "B", "B"])],
)
def test_a_merged_cell_holds_for_all_of_its_rows(file, cells, values):
    assert expected(written(file, lambda sheet: sheet.merge_range(cells, "B"))) == values


def test_a_merged_cell_hides_what_is_under_it(file):
    def fill(sheet):
        sheet.merge_range("C2:D3", "shown")
        sheet.write_row("C3", ["hidden", "hidden"])

    assert expected(written(file, fill)) == ["shown", "shown", None]


def test_a_formula_that_a_script_wrote_has_no_value(file):
    book = openpyxl.Workbook()
    for row in [*ROWS, ["s4", "4.fq", "=C2"]]:
        book.active.append(row)
    book.save(file.path)
    with pytest.raises(InvalidInput, match="line 5: expected is a formula with no stored value"):
        read_sheet(file)
    with pytest.raises(InvalidInput, match="line 3: expected is a formula with no stored value"):
        read_sheet(written(file, lambda sheet: sheet.write_formula("C3", "=C2")))


def with_cell(file, xml):
    """As saved by a program that has calculated the workbook."""
    edited(written(file), "xl/workbook.xml", ' fullCalcOnLoad="1"', "")
    return edited(file, SHEET, '</row><row r="3"', f'{xml}</row><row r="3"')


@pytest.mark.parametrize(
    ("xml", "value"),
    [
        ('<c t="str"><f>""</f><v></v></c>', None),
        ("<c><f>1-1</f><v>0</v></c>", "0"),
        ("<c><v>5.62E2</v></c>", "562"),
        (
            '<c t="inlineStr"><is><r><t>E. </t></r><r><t>c</t></r><rPh><t>x</t></rPh></is></c>',
            "E. c",
        ),
        ('<c t="inlineStr"><v>1.0</v><is><t>E. coli</t></is></c>', "E. coli"),
        ('<c t="str"><v>a_x005F_x000D_</v></c>', "a_x000D_"),
        ('<c t="str"><v>E._x000D_\ncoli</v></c>', "E. coli"),
    ],
)
def test_a_cell_is_read_in_each_of_its_forms(file, xml, value):
    assert expected(with_cell(file, xml))[0] == value


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        ('<c t="e"><f>NA()</f><v>#N/A</v></c>', "line 2: expected is the spreadsheet error #N/A"),
        ('<c t="str"><f>A1</f></c>', "line 2: expected is a formula with no stored value"),
        ('<c t="s"><v>99</v></c>', "damaged"),
        ("<c><v>1", "damaged"),
    ],
)
def test_a_cell_without_a_value_is_refused(file, xml, cause):
    with pytest.raises(InvalidInput, match=cause):
        read_sheet(with_cell(file, xml))


@pytest.mark.parametrize("from_1904", [False, True])
def test_dates_numbers_and_truth_values(file, from_1904):
    options = {"date_1904": from_1904, "default_date_format": "dd.mm.yy"}
    with xlsxwriter.Workbook(file.path, options) as book:
        cells = [dt.date(2024, 1, 31), dt.datetime(2024, 1, 31, 12), -3, 0.125, True]
        book.add_worksheet("A").write_row(1, 1, cells)
    assert read_worksheets(file, SMALL_TEXT) == {
        "A": ["\n", "\t2024-01-31\t2024-01-31 12:00:00\t-3\t0.125\tTrue\n"]
    }


def rows(count, cells):
    return f"<row>{cells}</row>" * count + "</sheetData>"


def merged(count, cells):
    return f'<mergeCell ref="{cells}"/>' * count


def bombs():
    """What each puts in a workbook: in which part, for which text, and what it is refused for."""
    one, end = "<c><v>1</v></c>", "</sheetData>"
    yield STYLES, "</cellXfs>", "<xf/>" * 6_000_000 + "</cellXfs>", "1,000,000 XML tags"
    yield STRINGS, "</sst>", "<si/>" * 6_000_000 + "</sst>", "5,000,000 XML tags"
    yield STRINGS, "</sst>", "<a>" * 4_000_000, "100 levels"
    yield STRINGS, "</sst>", "".join(f"<a{n}/>" for n in range(50_000)), "different names"
    yield STRINGS, "<sst", '<!DOCTYPE sst [<!ENTITY a "a">]><sst', "document type"
    yield SHEET, end, f'{end}<a b="{"A1 " * 3_000_000}"/>', "1 MiB an XML element"
    yield SHEET, end, f'<row r="999999999">{one}</row>{end}', "100,000 rows"
    yield SHEET, end, rows(5000, '<c r="XFD1"><v>1</v></c>'), "4,000,000 cells"
    yield SHEET, end, rows(5000, one) + merged(1, "XFD1:XFD1048576"), "4,000,000 cells"
    yield SHEET, end, f'<row r="90000">{one}</row>{end}' + merged(999, "A:A"), "4,000,000 cells"
    long = f'<row><c t="str"><v>{"x" * 30_000}</v></c></row>'
    yield SHEET, end, long + rows(50_000, one) + merged(1, "A5:A99999"), "4 MiB of text"
    sheets = "".join(f'<sheet name="{n}" r:id="rId1"/>' for n in range(20_000))
    yield "xl/workbook.xml", "</sheets>", f"{sheets}</sheets>", "XML tags in a workbook"


UNDER_A_CAP = """
import resource, sys, psutil
import seqbits.formats.tables.worksheets
from seqbits.errors import InvalidInput
from seqbits.formats.tables.sample_sheet import read_sheet
from seqbits.io.inputs import InputFile

cap = psutil.Process().memory_info().vms + 150 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for path in sys.argv[1:]:
    try:
        print(read_sheet(InputFile.of(path)))
    except InvalidInput as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
def test_a_small_workbook_that_stands_for_a_huge_one_is_refused_in_little_memory(tmp_path):
    causes = {}
    for number, (*edit, cause) in enumerate(bombs()):
        causes[edited(written(InputFile("", tmp_path / f"{number}.xlsx")), *edit).path] = cause
    command = [sys.executable, "-c", UNDER_A_CAP, *causes]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    for cause, message in zip(causes.values(), said.splitlines(), strict=True):
        assert cause in message
