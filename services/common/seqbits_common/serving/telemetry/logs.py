"""One JSON object a line on standard error, from our code and from libraries alike."""

import logging
import re
import uuid
from typing import Any

import structlog

from seqbits_common.serving.access.tokens import TOKEN_PREFIX

# We log neither tokens nor sequence, but a library's exception might quote them.
_CONFIDENTIAL = re.compile(rf"{TOKEN_PREFIX}[\w-]+|[ACGTUNacgtun]{{16,}}")
_REQUEST_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)


def configure_logs(part: str, level: str) -> None:
    def redact(_logger: Any, _method: str, entry: Any) -> dict[str, Any]:
        return {
            key: _CONFIDENTIAL.sub("[redacted]", value) if isinstance(value, str) else value
            for key, value in {"part": part, **entry}.items()
        }

    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                structlog.contextvars.merge_contextvars,
                structlog.processors.add_log_level,
                structlog.processors.TimeStamper(fmt="iso"),
                structlog.processors.format_exc_info,
                redact,
                structlog.processors.JSONRenderer(),
            ]
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("seqbits").setLevel(level)
    logging.captureWarnings(True)
    structlog.configure(
        processors=[structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.stdlib.BoundLogger,
        cache_logger_on_first_use=True,
    )


def request_id(offered: str | None) -> str:
    """The id that the caller sent, if it is safe to log, or else a new one."""
    return offered if offered and _REQUEST_ID.fullmatch(offered) else uuid.uuid4().hex


log: structlog.stdlib.BoundLogger = structlog.get_logger("seqbits")
