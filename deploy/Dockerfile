# Build from the project's root: docker build -f deploy/Dockerfile -t seqbits:0.3.0 .
# BASE is any Debian-like image with Python 3.11 to 3.13 and its venv module.
ARG BASE=python:3.13-slim

FROM ${BASE} AS build
RUN python3 -m venv /opt/uv && /opt/uv/bin/pip install --no-cache-dir uv
ENV UV_PROJECT_ENVIRONMENT=/opt/seqbits UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /source
# Dependencies first, so that a change to the code reuses their layer.
COPY pyproject.toml uv.lock ./
RUN /opt/uv/bin/uv sync --frozen --no-dev --no-install-project
COPY . .
RUN /opt/uv/bin/uv sync --frozen --no-dev --no-editable

FROM ${BASE}
COPY --from=build /opt/seqbits /opt/seqbits
# /var/lib/seqbits and /tmp are the only folders written to.
RUN install -d -o 10001 -g 10001 /var/lib/seqbits && chmod o-w /var/tmp /run/lock /opt/seqbits/.lock
ENV PATH=/opt/seqbits/bin:$PATH \
    HOME=/var/lib/seqbits \
    SEQBITS_HOME=/var/lib/seqbits
USER 10001:10001
WORKDIR /var/lib/seqbits
ENTRYPOINT ["seqbits"]
CMD ["serve"]
