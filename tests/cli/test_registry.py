"""One entry in the registry gives an analysis its command, its HTTP request and its replay."""

import json
import subprocess
import sys

import pytest

from seqbits.analyses.registry import ANALYSES, analysis_named
from tests.servers import environment

ANALYSIS = '''
from pydantic import Field

from seqbits.analyses.analysis import Analysis, Outcome, Role
from seqbits.parameters import Parameters

class HeadOptions(Parameters):
    line_count: int = Field(1, ge=1)
    """How many lines to keep."""

def head(run, options):
    lines = [*run.file("text").lines()][: options.line_count] + [*run.file("footer").lines()]
    (run.folder / "head.txt").write_text("".join(lines))
    return Outcome(options, {}, [f"Kept {options.line_count}."])

ROLES = Role("text", "Any text."), Role("footer", "What to end with.")
HEAD = Analysis("motif-head", "Head", ROLES, HeadOptions, head, arguments=("text",))
'''
REGISTRATION = """
import seqbits.analyses
from seqbits.analyses.registry import ANALYSES, Entry

seqbits.analyses.__path__.append(".")
ANALYSES["motif-head"] = Entry("head:HEAD", "Keep the first lines.", calls_service=False)
"""


def test_a_registered_analysis_gets_a_command_a_job_request_and_replay(tmp_path):
    def python(code, *arguments):
        command = [sys.executable, "-c", REGISTRATION + code, *arguments]
        env = environment(tmp_path / "home") | {"COLUMNS": "200"}
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def seqbits(line):
        return python("from seqbits_cli.main import main; main()", *line.split())

    for name, text in {"head.py": ANALYSIS, "a.txt": "1\n2\n3\n", "b.txt": "end\n"}.items():
        (tmp_path / name).write_text(text)
    described = seqbits("motif head --help")
    for text in "Keep the first lines.", "Any text.", "--footer", "How many lines to keep.":
        assert text in described
    assert "Kept 2." in seqbits("motif head a.txt --footer b.txt --line-count 2 -o out")
    assert (tmp_path / "out/head.txt").read_text() == "1\n2\nend\n"
    assert seqbits("replay out").startswith("same\thead.txt")

    schema = python(
        "import json; from seqbits_gateway.api.jobs import JobRequest\n"
        "print(json.dumps(JobRequest.model_json_schema()['$defs']))"
    )
    models = json.loads(schema)
    assert models["MotifHeadInputs"]["properties"]["text"]["description"] == "Any text."
    assert models["HeadOptions"]["properties"]["line_count"]["minimum"] == 1


@pytest.mark.parametrize("name", ANALYSES)
def test_each_analysis_has_its_registered_name_and_help_for_all_that_it_takes(name):
    analysis = analysis_named(name)
    assert analysis.name == name
    assert all(role.help for role in analysis.roles)
    assert all(field.description for field in analysis.options.model_fields.values())
