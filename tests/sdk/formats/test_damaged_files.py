import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seqbits.errors import InvalidInput, NotFound
from seqbits.io.inputs import InputFile
from tests.parsers import PARSERS

DEBRIS = [b"", b"\n", b"\t", b" ", b'"', b";", b">", b"-", b"0", b"1e999", b"nan", b"\0", b"\xff"]
DEBRIS += ["²".encode(), "\u2028".encode(), "\ufeff".encode(), b"9" * 5000]
EDITS = st.lists(
    st.tuples(st.integers(0, 400), st.integers(0, 9), st.sampled_from(DEBRIS)), max_size=3
)


@pytest.mark.parametrize("name", PARSERS)
@settings(max_examples=100)
@given(data=st.data(), edits=EDITS)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path, name, data, edits):
    parse, samples = PARSERS[name]
    content = data.draw(st.sampled_from(samples))
    for place, length, debris in edits:
        place %= len(content) + 1
        content = content[:place] + debris + content[place + length :]
    (tmp_path / "input").write_bytes(content)
    try:
        parse(InputFile("input", tmp_path / "input"))
    except (InvalidInput, NotFound):
        assert edits, "the sample itself was refused"
