import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.lims import GENOMES, reads
from tests.servers import SEQBITS, environment


@pytest.mark.parametrize(
    ("guide", "table"), [("http", "samples.tsv"), ("lims", "plate/samples.tsv")]
)
def test_a_guides_commands_run_as_written(guide, table, suite, program, tmp_path):
    program("jq")
    (tmp_path / "genome.fa").write_text(f">chromosome\n{GENOMES['Alpha one']}\n")
    (tmp_path / "reads.fa").write_bytes(reads("Alpha one"))
    page = (Path(__file__).parents[3] / f"docs/{guide}.md").read_text()
    script = "".join(re.findall("```sh\n(.*?)```", page, re.DOTALL))
    env = environment(suite.home, server=suite.address) | {"URL": suite.url, "TOKEN": suite.token}
    env["PATH"] = f"{Path(SEQBITS).parent}{os.pathsep}{env['PATH']}"
    subprocess.run(["bash", "-euo", "pipefail", "-c", script], cwd=tmp_path, env=env, check=True)
    assert "Escherichia coli (100.0%)" in (tmp_path / table).read_text()
