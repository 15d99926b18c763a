"""Run every benchmark, or those named, and rewrite their figures in the docs and the README."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import page
from benchmarks.measuring import RECORD_VARIABLE

FOLDER = Path(__file__).parent
PAGE = FOLDER.parent / "docs/benchmarks.md"
README = FOLDER.parent / "README.md"


def run(script):
    """What a script recorded: its tables' headers and rows, and its peers."""
    with tempfile.NamedTemporaryFile("r") as record:
        command = [sys.executable, "-m", f"benchmarks.{script.stem}"]
        subprocess.run(command, env=os.environ | {RECORD_VARIABLE: record.name}, check=True)
        return [json.loads(line) for line in record]


def main(names):
    scripts = {
        path.stem: path
        for path in sorted(FOLDER.glob("[a-z]*.py"))
        if '__name__ == "__main__"' in path.read_text()
    }
    if unknown := set(names) - set(scripts):
        sys.exit(f"No such benchmark: {', '.join(unknown)}. There are: {', '.join(scripts)}")
    for name in names or scripts:
        print(f"\n{name}", flush=True)
        entries = run(scripts[name])
        # A script that lacks a peer or its data measures nothing, and keeps its earlier figures.
        if any(kind == "row" for kind, _ in entries):
            section = page.section(scripts[name], entries, page.processor())
            PAGE.write_text(page.with_section(PAGE.read_text(), name, section))
            README.write_text(page.with_headlines(README.read_text(), PAGE.read_text()))


main(sys.argv[1:])
