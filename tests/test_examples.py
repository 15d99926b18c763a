import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers import environment

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize("script", ["find_repeats.py", "node/find-repeats.js"])
def test_an_example_streams_chromosome_one(script, suite, data, program, tmp_path):
    interpreter = [sys.executable]
    if script.endswith(".js"):
        if not (EXAMPLES / "node/node_modules").exists():
            pytest.skip("needs `npm install` in examples/node")
        interpreter = [program("node")]
    output = subprocess.check_output(
        [*interpreter, EXAMPLES / script, suite.address, data / "profile/pombe_I.fa.gz"],
        env=environment(tmp_path, token=suite.token),
        text=True,
    )
    name, bits, regions = output.split("\t")
    assert (name, bits) == ("I", "1.754 bits a base")
    assert int(regions.split()[0]) > 20
