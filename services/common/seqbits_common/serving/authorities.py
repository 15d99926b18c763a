"""The certificate authorities that S3, PostgreSQL and callbacks' receivers are checked against.

They are the system's, and those that SEQBITS_EXTRA_CA adds.
"""

import ssl
import tempfile
import zlib
from pathlib import Path

from seqbits.errors import InvalidInput
from seqbits_common.serving.settings import Settings


def extra_authorities(settings: Settings) -> str:
    """The added certificates, as PEM. Empty if there are none."""
    if not (path := settings.extra_ca):
        return ""
    files = sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]
    store = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    for file in files:
        try:
            store.load_verify_locations(file)
        except ssl.SSLError:
            raise InvalidInput(f"SEQBITS_EXTRA_CA: {file} is not a certificate in PEM") from None
        except OSError as error:
            raise InvalidInput(f"SEQBITS_EXTRA_CA: {file}: {error.strerror}") from None
    # Text around a certificate, such as its owner's name, need not be ASCII.
    return "\n".join(file.read_text("ascii", "ignore") for file in files)


def client_context(settings: Settings) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if extra := extra_authorities(settings):
        context.load_verify_locations(cadata=extra)
    return context


def trusted_bundle(settings: Settings) -> Path:
    """A file of all the authorities, for a library that takes only one file."""
    system = ssl.get_default_verify_paths().cafile
    content = f"{extra_authorities(settings)}\n".encode()
    content += Path(system).read_bytes() if system else b""
    bundle = settings.home / f"authorities-{zlib.crc32(content):08x}.pem"
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=settings.home, delete=False) as draft:
        draft.write(content)
    return Path(draft.name).replace(bundle)
