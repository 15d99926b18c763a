"""/v1/jobs."""

import operator
from functools import reduce
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import Field, RootModel, create_model

from seqbits.analyses.analysis import Analysis
from seqbits.analyses.registry import ANALYSES, analysis_named
from seqbits.formats.tables.sample_sheet import MAX_FILES
from seqbits.parameters import Parameters
from seqbits_gateway.api.context import Analyst, Services
from seqbits_gateway.api.fields import Id, Submission, Text
from seqbits_gateway.api.submitting import Submitter, pinned, repeat_of
from seqbits_gateway.api.tracking import add_tracking_routes
from seqbits_gateway.jobs.lookup import read_job
from seqbits_gateway.jobs.records import Job
from seqbits_gateway.jobs.submission import NewJob

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])


class _Common(Submission):
    sample_id: Text | None = None
    """Your name for the sample, echoed unchanged."""
    report: bool = True
    """Draw the plots and write report.html."""


def _request_model(analysis: Analysis[Any]) -> type[_Common]:
    """An analysis's request, from the roles and options that its command has too."""

    def field_of(model: type[Parameters]) -> Any:
        is_needed = any(field.is_required() for field in model.model_fields.values())
        return model, ... if is_needed else Field(default_factory=model)

    title = analysis.name.title().replace("-", "")
    roles: dict[str, Any] = {
        role.name: (
            Annotated[
                list[Id],
                Field(min_length=int(role.required), max_length=MAX_FILES if role.many else 1),
                Field(description=role.help + " Give the ids of their jobs." * role.is_result),
            ],
            ... if role.required else [],
        )
        for role in analysis.roles
    }
    inputs = create_model(f"{title}Inputs", __base__=Parameters, __doc__="Uploads' ids.", **roles)
    its_name: Any = Literal[analysis.name]
    return create_model(
        f"{title}Request",
        __base__=_Common,
        __doc__=f"{analysis.title}.",
        analysis=(its_name, ...),
        inputs=field_of(inputs),
        parameters=field_of(analysis.options),
    )


_AnyRequest: Any = reduce(operator.or_, (_request_model(analysis_named(n)) for n in ANALYSES))


class JobRequest(RootModel[Any]):
    root: Annotated[_AnyRequest, Field(discriminator="analysis")]


@router.post("", status_code=201, responses=repeat_of(Job))
def submit_job(request: JobRequest, _: Analyst, submitter: Submitter, services: Services) -> Job:
    """Queue an analysis of uploaded files. A panel's version is pinned now."""
    body = request.root

    def plan() -> NewJob:
        ids = dict(body.inputs)
        results = [role.name for role in analysis_named(body.analysis).roles if role.is_result]
        inputs = [given for role in results for given in submitter.results(role, ids.pop(role))]
        inputs += submitter.inputs(ids)
        parameters = pinned(services, body.parameters)
        return NewJob(body.analysis, parameters, inputs, body.report, body.labels, body.sample_id)

    return submitter.accept(body, plan, read_job)


add_tracking_routes(router, "job", Job, read_job)
