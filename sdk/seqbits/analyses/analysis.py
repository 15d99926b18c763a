"""The interface of an analysis: its input files and options, and the outcome that it returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from seqbits.errors import InvalidInput
from seqbits.formats.sequences.folders import with_folders_opened
from seqbits.io.inputs import AnyFile, InputFile
from seqbits.parameters import Parameters
from seqbits.results.sections import Section
from seqbits.results.stored import StoredResult

if TYPE_CHECKING:
    from seqbits.client.suite import Client

P = TypeVar("P", bound=Parameters)


@dataclass(frozen=True)
class Role:
    """A kind of input file, such as `sequences` or `control`."""

    name: str
    help: str = ""
    """What the files hold, for `--help` and the OpenAPI schema."""
    _: KW_ONLY
    many: bool = False
    required: bool = True
    is_result: bool = False
    """Whether it takes earlier results: their folders, or over HTTP the ids of their jobs."""

    def opened(self, files: Sequence[AnyFile]) -> list[InputFile]:
        """Open the files. If the role takes many, a folder stands for the files in it."""
        if self.is_result:
            return list(map(StoredResult.at, files))
        return with_folders_opened(files) if self.many else list(map(InputFile.of, files))


@dataclass(frozen=True)
class Run:
    client: "Client"
    inputs: Mapping[str, Sequence[InputFile]]
    """The files of each role; empty for an optional role that was not given."""
    folder: Path
    """Where data files and pictures go."""
    report: bool
    """Whether to draw plots and fill `Outcome.sections`."""
    sample_id: str | None = None

    def file(self, role: str) -> InputFile:
        return self.inputs[role][0]

    def optional_file(self, role: str) -> InputFile | None:
        return next(iter(self.inputs[role]), None)

    def results(self, role: str) -> list[StoredResult]:
        return [StoredResult.at(file) for file in self.inputs[role]]


@dataclass(frozen=True)
class Outcome:
    parameters: Parameters
    """The options as resolved. Running them again on the same inputs gives the same data files."""
    summary: Mapping[str, Any]
    """The main findings, as plain JSON values with no NaN."""
    findings: Sequence[str]
    """A few sentences for the terminal and the top of the report."""
    warnings: Sequence[str] = ()
    sections: Sequence[Section] = ()


@dataclass(frozen=True)
class Analysis(Generic[P]):
    name: str
    """Its key in the registry. `motif-scan` is the command `seqbits motif scan`."""
    title: str
    roles: tuple[Role, ...]
    options: type[P]
    run: Callable[[Run, P], Outcome]
    plots: str | None = None
    """The module that draws its report. Matplotlib loads slowly, so it loads during start-up."""
    arguments: tuple[str, ...] = ()
    """The roles or parameters that its command takes by position. Default: the required roles."""

    def check_roles(self, inputs: Mapping[str, Sequence[object]]) -> None:
        names = [role.name for role in self.roles]
        for name in inputs.keys() - names:
            raise InvalidInput(f"{self.name} takes {', '.join(names)}", f"inputs.{name}")
        for role in self.roles:
            count = len(inputs.get(role.name, ()))
            if role.required and not count:
                raise InvalidInput("needs a file", role.name)
            if count > 1 and not role.many:
                raise InvalidInput(f"takes one file, not {count}", role.name)
