"""Files, jobs and audit entries as callers see them. New fields must have defaults."""

from datetime import datetime
from typing import Any, Generic, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict

from seqbits.errors import SeqbitsError

T = TypeVar("T")

State = Literal["queued", "running", "succeeded", "failed", "cancelled"]
UNFINISHED: tuple[State, ...] = ("queued", "running")


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class Page(BaseModel, Generic[T]):
    """`next` is the `cursor` of the next page, or null on the last."""

    items: list[T]
    next: int | None


class Failure(Record):
    reason: str
    """A stable code for programs, such as INVALID_INPUT."""
    detail: str
    """The cause, for people to read."""
    field: str | None = None
    """The part of the request that is at fault, if one is."""

    @classmethod
    def of(cls, error: SeqbitsError) -> Self:
        return cls(reason=error.reason, detail=str(error), field=error.field)


class File(Record):
    id: str
    owner: str
    name: str
    size: int
    sha256: str
    created: datetime
    expires: datetime | None
    """When it is deleted, once no unfinished job needs it; null for never."""


class JobInput(Record):
    role: str
    file: str
    """The upload's id; or a job's or batch's, if the input is its result."""
    name: str
    sha256: str

    @property
    def is_result(self) -> bool:
        return self.file.startswith(("job-", "batch-"))


class JobOutput(Record):
    name: str
    size: int
    sha256: str


class JobProgress(Record):
    stage: str
    done: int = 0
    total: int | None = None


class Callback(Record):
    url: str
    state: Literal["pending", "delivered", "abandoned"]
    tries: int
    error: str | None
    """Why the last try failed, if it did."""


class JobBrief(Record):
    id: str
    analysis: str
    state: State
    owner: str
    sample_id: str | None
    labels: list[str]
    progress: JobProgress | None
    """Null unless the job is running."""
    error: Failure | None
    """Null unless the job has failed."""
    created: datetime
    started: datetime | None
    finished: datetime | None


class Job(JobBrief):
    parameters: dict[str, Any]
    """As submitted, with the defaults filled in and the panel's version pinned."""
    report: bool
    inputs: list[JobInput]
    summary: dict[str, Any] | None = None
    """The main findings, as in result.json. Null unless the job has succeeded."""
    findings: list[str] = []
    warnings: list[str] = []
    outputs: list[JobOutput]
    callback: Callback | None = None
    """Null unless it was submitted with a `callback_url`."""


class BatchSample(Record):
    sample_id: str
    job: str
    """The id of the sample's own job. If that succeeds, it does so when the batch ends."""
    state: State
    error: Failure | None
    folder: str
    """Its files are the batch's outputs under `samples/FOLDER/`."""


class Batch(Job):
    samples: list[BatchSample]


class AuditEntry(Record):
    number: int
    time: datetime
    caller: str | None
    """Null for a caller without a valid token, and for automatic actions such as expiry."""
    action: str
    subject: str | None
    """The id of a file or job, a panel's NAME@VERSION, or the call that was refused."""
    request_id: str | None
    detail: dict[str, Any]
