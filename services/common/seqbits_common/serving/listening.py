"""Where a server listens, and with what encryption."""

import ssl
from pathlib import Path

import grpc

from seqbits.client.channels import is_loopback
from seqbits.errors import Conflict, InvalidInput
from seqbits_common.serving.settings import Settings


def check_encryption(settings: Settings) -> None:
    if bool(settings.tls_cert) != bool(settings.tls_key):
        raise InvalidInput("set both SEQBITS_TLS_CERT and SEQBITS_TLS_KEY, or neither")
    if settings.tls_client_ca and not settings.tls_cert:
        raise InvalidInput("SEQBITS_TLS_CLIENT_CA needs SEQBITS_TLS_CERT and SEQBITS_TLS_KEY")
    if settings.tls_cert:
        try:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
        except ssl.SSLError:
            raise InvalidInput(
                "SEQBITS_TLS_CERT and SEQBITS_TLS_KEY must be a PEM certificate and its own key, "
                "without a password"
            ) from None
    if not (settings.tls_cert or settings.mesh_tls or is_loopback(settings.host)):
        raise InvalidInput(
            f"listening on {settings.host} needs TLS: set SEQBITS_TLS_CERT and SEQBITS_TLS_KEY, "
            "or SEQBITS_MESH_TLS=true where a service mesh provides it"
        )


def listen(server: grpc.Server, part: str, settings: Settings) -> str:
    """Bind the server, and return its address."""
    if settings.socket:
        server.add_insecure_port(f"unix:{settings.socket}")
        return str(settings.socket)
    check_encryption(settings)
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    address = f"{host}:{settings.ports(part)[0]}"
    try:
        if settings.tls_cert and settings.tls_key:
            credentials = _renewing(settings.tls_key, settings.tls_cert, settings.tls_client_ca)
            server.add_secure_port(address, credentials)
        else:
            server.add_insecure_port(address)
    except RuntimeError:
        raise Conflict(f"cannot listen on {address}; is the port in use?") from None
    return address


def _renewing(key: Path, certificate: Path, client_ca: Path | None) -> grpc.ServerCredentials:
    """Credentials that are read for each connection, so that a renewal needs no restart."""

    def current() -> grpc.ServerCertificateConfiguration:
        pair = key.read_bytes(), certificate.read_bytes()
        return grpc.ssl_server_certificate_configuration(
            [pair], client_ca.read_bytes() if client_ca else None
        )

    return grpc.dynamic_ssl_server_credentials(current(), current, client_ca is not None)
