import pytest

from seqbits.errors import InvalidInput
from seqbits.formats.tables.sample_sheet import PlateSample, read_sheet
from seqbits.io.inputs import InputFile
from seqbits.plates.folders import folder_names


def read(tmp_path, text):
    (tmp_path / "sheet").write_bytes(text.encode())
    return read_sheet(InputFile("sheet.csv", tmp_path / "sheet"))


@pytest.mark.parametrize(
    "text",
    [
        "sample_id,reads,mates,expected\n007,1.fq,2.fq,E. coli\n",
        "\ufeffRun 7;;;\r\nSample ID;R1;R2;Organism\r\n;;;\r\n007 ; 1.fq;2.fq;E. coli",
        'SAMPLE\tfastq_1\tfastq_2\tSpecies\tType\n"007"\t1.fq\t2.fq\tE. coli\tN/A\n\n',
        "[Header],,\nDate,1/2/24,\n[Reads],,\n151,,\n[BCLConvert_Data],,\n"
        "Sample_ID,R1,R2,Organism\n007,1.fq,2.fq,E.\xa0coli\n"
        "[Cloud_Data],,\nSample_ID,Project\n007,p\n",
    ],
)
def test_a_sheet_reads_as_people_save_it(tmp_path, text):
    files = {"reads": ["1.fq"], "mates": ["2.fq"]}
    assert read(tmp_path, text).samples == [PlateSample("007", files, "E. coli", False, None)]


def test_a_blank_is_told_by_its_role_or_by_what_it_expects(tmp_path):
    text = "id,file,role,expected\nA,1,Extraction blank,\nB,2,,NTC\nC,3,,\n"
    assert [sample.is_blank for sample in read(tmp_path, text).samples] == [True, True, False]


def test_a_blank_without_a_role_is_told_by_its_name_with_a_warning(tmp_path):
    blanks = ["NTC", "NTC1", "ntc_2", "Blank-01", "extraction blank", "NegCtrl", "run4-NTC_S96"]
    others = ["neg1", "negative", "Blankenship", "NTCP", "NTC3,sample", "NTC4,,562.0"]
    sheet = read(tmp_path, "\n".join(["id,role,expected,file", *blanks, *others]))
    assert [sample.id for sample in sheet.samples if sample.is_blank] == blanks
    assert sheet.samples[-1].expected == "562"
    [warning] = sheet.warnings
    assert "taken for blanks by their names: NTC, NTC1" in warning


def test_lanes_pool_and_a_misspelt_column_is_named(tmp_path):
    sheet = read(tmp_path, "sample,file,lane,expcted\nA,1.fq,1,x\nA,2.fq,2,x\n")
    assert [sample.files["reads"] for sample in sheet.samples] == [["1.fq", "2.fq"]]
    assert "expcted" in sheet.warnings[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sample,file\n,1.fq\n", "line 2 has no sample_id"),
        ("sample,file,role\nA,1.fq,control\n", "line 2: the role 'control'"),
        ("sample,file,role\nA,1.fq,non-blank\n", "line 2: the role 'non-blank'"),
        ("sample,file,role,expected\nA,1,specimen,negative\n", "but the role is 'specimen'"),
        ("sample,file,lane,role\nA,1,1,blank\nA,2,2,\n", "describe it differently"),
        ("sample,file\n", "names no sample"),
        ("[Header]\n[Reads]\n151\n[Data]\nSample_ID,index\nA,ACGT\n", "; add reads$"),
        ("sample,file\n" + "".join(f"{n},f\n" for n in range(1537)), "1,536 samples"),
    ],
    ids=["no id", "role", "negated", "contradiction", "lanes", "empty", "Illumina", "too many"],
)
def test_an_ambiguous_sheet_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(InvalidInput, match=message):
        read(tmp_path, text)


def test_folders_are_distinct_on_any_file_system_and_never_paths():
    ids = ["007", "7", "1e3", "../x", "..", "/x", "=A1", "<b>", "a", "A", "NUL", "é", "x" * 255]
    names = folder_names(ids)
    assert names[:3] == ids[:3]
    assert len({name.casefold() for name in names}) == len(ids)
    assert all(n.replace("~", "").isalnum() and n.isascii() and len(n) <= 80 for n in names)
    assert "NUL" not in names
