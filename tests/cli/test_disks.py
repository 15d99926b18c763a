"""A disk that cannot be written gives one line, with its path."""

import resource
import subprocess

import pytest

from tests.calls import random_dna
from tests.servers import SEQBITS, environment, free_port


@pytest.mark.parametrize("command", ["panel list", "serve worker", "token create ann"])
def test_a_home_that_cannot_be_made_is_named(cli, tmp_path, command):
    (tmp_path / "file").touch()
    home = tmp_path / "file/home"
    said = cli(*command.split(), server=False, exit_code=1, home=home, http_port=free_port()).stderr
    assert f"{home}: Not a directory" in said
    assert "Traceback" not in said


def test_a_result_that_does_not_fit_names_its_folder(suite, tmp_path):
    (tmp_path / "a.fa").write_bytes(b">a\n" + random_dna(50_000))
    done = subprocess.run(
        [SEQBITS, "kmers", "a.fa", "--k", "8", "-o", "counts"],
        cwd=tmp_path,
        env=environment(suite.home, server=suite.address),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        capture_output=True,
        text=True,
    )
    assert done.stderr.startswith("seqbits: File too large while writing to counts or ")
    assert [path.name for path in tmp_path.iterdir()] == ["a.fa"]
