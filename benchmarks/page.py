"""The sections of docs/benchmarks.md, one for each script, and the README's rows of them.

A script's docstring is its section's text: the first line is the question that it answers, and
the rest is its method. Its calls of `table` and `row` give the figures.
"""

import ast
import os
import re
from pathlib import Path

SECTION = re.compile(r"<!-- (\w+) -->\n.*?<!-- end -->\n", re.DOTALL)
HEADLINES = re.compile(r"(?P<header>\| Task \| seqbits \|.*\n.*\n)(?P<rows>(?:\|.*\n)+)")


def processor():
    """This machine's processor, its widest vector instructions, and how many cores we may use."""
    info = Path("/proc/cpuinfo").read_text()
    model = re.search(r"model name\s*: (.*)", info)[1]
    vectors = "AVX-512" if "avx512bw" in info else "AVX2" if "avx2" in info else "no AVX2"
    return f"{model} ({vectors}), {len(os.sched_getaffinity(0))} cores"


def section(script, entries, machine):
    """The Markdown for what a script recorded on a machine."""
    question, _, method = ast.get_docstring(ast.parse(script.read_text())).partition("\n\n")
    blocks, peers, width = [f"### {question}", method], {}, 0
    for kind, cells in entries:
        if kind == "peer":
            peers[" ".join(cells)] = None
        elif kind == "table":
            width = len(cells)
            blocks.append(f"{_line(cells)}\n{_line(['---'] * width)}")
        else:
            blocks[-1] += f"\n{_line(cells + [''] * (width - len(cells)))}"
    beside = f", with {', '.join(peers)}" if peers else ""
    blocks.append(f"[Measured](../benchmarks/{script.name}) on {machine}{beside}.")
    return "\n\n".join(filter(None, blocks))


def with_section(page, name, text):
    """The page with this script's section replaced.

    A new section follows the last one whose script's name starts with the same word, or else the
    last of all. It stays wherever it is then moved to.
    """
    marked = f"<!-- {name} -->\n{text}\n<!-- end -->\n"
    sections = {found[1]: found for found in SECTION.finditer(page)}
    if old := sections.get(name):
        return page[: old.start()] + marked + page[old.end() :]
    related = [other for other in sections if other.split("_")[0] == name.split("_")[0]]
    end = sections[(related or list(sections))[-1]].end()
    return f"{page[:end]}\n{marked}{page[end:]}"


def with_headlines(readme, page):
    """The README with each row of its table of speeds copied from the page's row for that task."""
    rows = {_task(line): line for line in page.splitlines() if line.startswith("| ")}

    def copied(table):
        tasks = map(_task, table["rows"].splitlines())
        return table["header"] + "".join(f"{rows[task]}\n" for task in tasks)

    return HEADLINES.sub(copied, readme)


def _task(line):
    return line.split("|")[1].strip()


def _line(cells):
    return f"| {' | '.join(cells)} |"
