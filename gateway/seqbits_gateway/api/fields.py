"""Field types and base classes for requests, with their limits."""

import hashlib
import json
from typing import Annotated, Any

from fastapi import Header, Path
from pydantic import AfterValidator, Field, HttpUrl, model_validator

from seqbits.formats.tables.sample_sheet import MAX_SAMPLE_ID_LENGTH
from seqbits.parameters import Parameters

_ONE_LINE = r"^[^\x00-\x1f\x7f-\x9f]+$"
_NOT_COLUMNS = {"limit", "cursor", "label", "finished_after"}

Text = Annotated[str, Field(pattern=_ONE_LINE, max_length=MAX_SAMPLE_ID_LENGTH)]
Id = Annotated[str, Field(pattern="^[a-z0-9-]+$", max_length=64)]
IdInPath = Annotated[Id, Path()]
Sha256 = Annotated[str, Field(pattern="^[0-9a-fA-F]{64}$"), AfterValidator(str.lower)]
Labels = Annotated[list[Text], Field(max_length=32)]
OutputName = Annotated[str, Path(pattern=_ONE_LINE, max_length=1000)]
IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        pattern="^[ -~]+$",
        max_length=255,
        description="The same key and request give the same job. With another request, it is 409.",
    ),
]


class Paging(Parameters):
    """A list's query. An unknown filter is refused, since ignoring it would list too much."""

    limit: int = Field(default=100, ge=1, le=1000)
    """The most items on a page."""
    cursor: int | None = Field(default=None, ge=0, lt=2**53)
    """The `next` of the page before."""

    def filters(self) -> dict[str, str]:
        return self.model_dump(exclude=_NOT_COLUMNS, exclude_none=True)


class Body(Parameters):
    @model_validator(mode="before")
    @classmethod
    def _check_unicode(cls, body: Any) -> Any:
        # JSON can spell half of a surrogate pair, which nothing can store.
        json.dumps(body, ensure_ascii=False, default=str).encode()
        return body


class Submission(Body):
    labels: Labels = Field(default_factory=list)
    """Tags that lists can be filtered by, such as `run=42`."""
    callback_url: HttpUrl | None = None
    """Where to announce its end. The operator must have listed the host."""

    def digest(self, route: str) -> str:
        """Defaults are left out, so that a later release with new options gives the same digest."""
        content = self.model_dump(mode="json", exclude_defaults=True, exclude={"labels"})
        canonical = json.dumps([route, content, sorted(set(self.labels))], sort_keys=True)
        return hashlib.sha256(canonical.encode()).hexdigest()
