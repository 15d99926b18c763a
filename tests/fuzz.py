"""Fuzz a parser of `parsers.py` with atheris: python -m tests.fuzz NAME -max_total_time=180"""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["seqbits"]):
    from seqbits.errors import InvalidInput, NotFound
    from seqbits.io.inputs import InputFile
    from tests.parsers import PARSERS

parse, samples = PARSERS[sys.argv.pop(1)]
folder = Path(tempfile.mkdtemp(prefix="seqbits-fuzz-"))
(corpus := folder / "corpus").mkdir()
for number, sample in enumerate(samples):
    (corpus / str(number)).write_bytes(sample)


def attempt(content):
    (folder / "input").write_bytes(content)
    with suppress(InvalidInput, NotFound):
        parse(InputFile("input", folder / "input"))


atheris.Setup([*sys.argv, f"-artifact_prefix={folder}/", str(corpus)], attempt)
atheris.Fuzz()
