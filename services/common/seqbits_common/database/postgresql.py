"""Connections to PostgreSQL.

They keep no state between transactions, so that a pooler such as PgBouncer can run each transaction
on any of its own connections: every lock and setting of ours ends with its transaction.
"""

import os
from pathlib import Path

import sqlalchemy as sa

from seqbits.client.channels import is_loopback
from seqbits_common.serving.authorities import trusted_bundle
from seqbits_common.serving.settings import Settings

_TLS_ADVICE = {
    "does not support SSL": "PostgreSQL offers no TLS; turn it on there or, on a network that you "
    "trust, put sslmode=disable in SEQBITS_DATABASE_URL",
    "certificate verify failed": "PostgreSQL's certificate has expired, or is not from a trusted "
    "authority; name a private authority in SEQBITS_EXTRA_CA",
    "does not match host name": "PostgreSQL's certificate is for another name; "
    "use that name in SEQBITS_DATABASE_URL",
}


def postgresql_engine(url: sa.URL, settings: Settings) -> sa.Engine:
    return sa.create_engine(
        url.update_query_dict(tls_options(url, settings)),
        hide_parameters=True,
        connect_args={
            "connect_timeout": 10,
            "tcp_user_timeout": 30_000,
            "client_encoding": "utf8",
            # A prepared statement would stay behind on one of a pooler's connections.
            "prepare_threshold": None,
        },
        # Whatever the server's default: a writer must see what was committed while it waited.
        isolation_level="READ COMMITTED",
        # A connection from before the database restarted is replaced, not failed on.
        pool_pre_ping=True,
        pool_size=settings.database_connections,
        max_overflow=0,
    )


def tls_options(url: sa.URL, settings: Settings) -> dict[str, str]:
    """Beyond loopback the server's certificate is checked, unless `sslmode` says otherwise.

    By itself libpq checks nothing, and falls back to plain text. Its `sslrootcert=system` looks
    where the builder of psycopg's wheel kept the system's authorities, so we name them instead.
    """

    def option(name: str) -> str:
        return ",".join(url.normalized_query.get(name, ())) or os.getenv(f"PG{name.upper()}", "")

    hosts = ",".join(url.normalized_query.get("host", ())) or url.host or option("host")
    is_near = all(not h or h[0] in "/@" or is_loopback(h) for h in hosts.split(","))
    roots, mode = option("sslrootcert"), option("sslmode")
    if not mode and (roots == "system" or not (is_near or settings.mesh_tls)):
        mode = "verify-full"
    if mode != "verify-full":
        return {}
    has_own_roots = roots != "system" and (roots or _has_libpqs_default_roots())
    bundle = {} if has_own_roots else {"sslrootcert": str(trusted_bundle(settings))}
    return {"sslmode": mode, **bundle}


def advice_on(cause: str) -> str:
    """What to do if TLS is why a connection failed. Unlike libpq's message, it names no host."""
    return next((f": {advice}" for sign, advice in _TLS_ADVICE.items() if sign in cause), "")


def _has_libpqs_default_roots() -> bool:
    return (Path.home() / ".postgresql/root.crt").exists()
