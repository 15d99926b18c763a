"""Runs the commands of a page of the manual, as a reader would."""

import os
import re
import subprocess
from pathlib import Path

from tests.servers import SEQBITS, environment


def run_page(name, suite, folder):
    page = (Path(__file__).parents[1] / f"docs/{name}.md").read_text()
    script = "".join(re.findall("```sh\n(.*?)```", page, re.DOTALL))
    env = environment(suite.home, server=suite.address) | {"URL": suite.url, "TOKEN": suite.token}
    env["PATH"] = f"{Path(SEQBITS).parent}{os.pathsep}{env['PATH']}"
    subprocess.run(["bash", "-euo", "pipefail", "-c", script], cwd=folder, env=env, check=True)
