"""Run every benchmark, or those named, and put their figures in docs/benchmarks.md."""

import ast
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import ROWS_VARIABLE

FOLDER = Path(__file__).parent
PAGE = FOLDER.parent / "docs/benchmarks.md"
FIGURES_HEADING = "## Figures\n"


def scripts():
    """Each benchmark by name, with the question that the first line of its docstring asks."""
    sources = {path.stem: path.read_text() for path in sorted(FOLDER.glob("[a-z]*.py"))}
    return {
        name: ast.get_docstring(ast.parse(source)).splitlines()[0]
        for name, source in sources.items()
        if '__name__ == "__main__"' in source
    }


def section(name, question):
    print(f"\n{name}: {question}", flush=True)
    with tempfile.NamedTemporaryFile("r") as rows:
        command = [sys.executable, "-m", f"benchmarks.{name}"]
        subprocess.run(command, env=os.environ | {ROWS_VARIABLE: rows.name}, check=True)
        table = [["", "seqbits", "beside it", "target", ""], ["---"] * 5, *map(json.loads, rows)]
    lines = "".join(f"| {' | '.join(cells)} |\n" for cells in table)
    return f"\n### {name}\n\n{question}\n\n{lines}"


def main(names):
    known = scripts()
    if unknown := set(names) - set(known):
        sys.exit(f"No such benchmark: {', '.join(unknown)}. There are: {', '.join(known)}")
    for name in names or known:
        measured = section(name, known[name])
        method, _, figures = PAGE.read_text().partition(FIGURES_HEADING)
        sections = {text.split()[1]: text for text in re.split(r"(?=\n### )", figures) if text}
        sections[name] = measured
        PAGE.write_text(method + FIGURES_HEADING + "".join(sections.get(n, "") for n in known))


main(sys.argv[1:])
