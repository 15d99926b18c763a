"""`result.json`: what was run, on what, by whom, and what came out."""

from datetime import datetime
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from seqbits.errors import InvalidInput
from seqbits.io.inputs import InputFile

RESULT_FILE = "result.json"


class Output(BaseModel, frozen=True, defer_build=True):
    name: str
    sha256: str

    @staticmethod
    def of(folder: Path, name: str) -> "Output":
        return Output(name=name, sha256=InputFile(name, folder / name).sha256())


class Input(Output, frozen=True):
    role: str
    path: str | None
    """Where it was read from; null for a pipe or an upload."""


class Result(BaseModel, frozen=True, defer_build=True):
    format: int = 1
    analysis: str
    sample_id: str | None
    findings: list[str]
    summary: dict[str, Any]
    warnings: list[str]
    parameters: dict[str, Any]
    inputs: list[Input]
    outputs: list[Output]
    versions: dict[str, str]
    caller: str | None
    started: datetime
    finished: datetime

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            return cls.model_validate_json((folder / RESULT_FILE).read_bytes())
        except (OSError, ValidationError):
            raise InvalidInput(f"{folder}: holds no {RESULT_FILE} from seqbits") from None

    def write(self, folder: Path) -> None:
        (folder / RESULT_FILE).write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")
