"""The FastAPI application: its routes, its OpenAPI description, and the health probes."""

from typing import Any

from fastapi import FastAPI, Response
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException

from seqbits.errors import SeqbitsError
from seqbits.hosting.parts import VERSION
from seqbits_common.serving.telemetry import metrics
from seqbits_gateway.api import audit, batches, files, jobs, panels
from seqbits_gateway.api.context import Gateway
from seqbits_gateway.api.guard import RequestGuard
from seqbits_gateway.api.problems import MEDIA_TYPE, Problem, problem_response

_DESCRIPTION = """
Upload files, submit a job or a whole plate, poll it, and fetch its results.
Send `Authorization: Bearer TOKEN` with every call. Errors are `application/problem+json`.
"""


def build_app(gateway: Gateway) -> FastAPI:
    problem = {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
    errors: dict[int | str, dict[str, Any]] = {
        "4XX": {"description": "The request was refused.", "content": problem},
        "5XX": {"description": "The server failed, or is unavailable for now.", "content": problem},
    }
    app = FastAPIOffline(
        title="seqbits",
        version=VERSION,
        description=_DESCRIPTION,
        redoc_url=None,
        static_url="/docs/assets",
        swagger_ui_parameters={"validatorUrl": None},
        responses=errors,
        generate_unique_id_function=lambda route: route.name,
        # A client that follows the redirect may drop its token, or its body.
        redirect_slashes=False,
    )
    app.state.gateway = gateway
    app.add_middleware(RequestGuard, gateway)
    for kind in (SeqbitsError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, problem_response)
    for module in (files, jobs, batches, panels, audit):
        app.include_router(module.router)
    registry = metrics.registry()

    @app.get("/metrics", include_in_schema=False)
    def get_metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/healthz", include_in_schema=False)
    async def get_health() -> Response:
        return Response()

    @app.get("/readyz", include_in_schema=False)
    async def get_readiness() -> Response:
        return Response(status_code=200 if gateway.readiness.is_ready() else 503)

    return app
