"""Named, scoped bearer tokens. Only their hashes are stored."""

import fcntl
import hashlib
import os
import secrets
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from seqbits.errors import NotFound, PermissionDenied, Unauthenticated, Unavailable
from seqbits_common.serving.access.callers import Caller
from seqbits_common.serving.settings import Settings

Scope = Literal["analyse", "panels", "admin"]

TOKEN_PREFIX = "sqb_"
_ID_LENGTH = 8


class Token(BaseModel, frozen=True):
    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._@-]{0,63}$")]
    """The caller's name. During a rotation, the old and the new token have the same one."""
    scopes: tuple[Scope, ...]
    sha256: str
    created: datetime

    @property
    def id(self) -> str:
        return self.sha256[:_ID_LENGTH]

    def allows(self, scope: Scope) -> bool:
        return scope in self.scopes or "admin" in self.scopes

    def caller(self, request_id: str) -> Caller:
        return Caller(self.name, self.allows("admin"), request_id)

    def require(self, scope: Scope) -> None:
        if not self.allows(scope):
            raise PermissionDenied(f"the token of {self.name} lacks the scope {scope!r}")


_TOKENS = TypeAdapter(list[Token])


class TokenFile:
    """The file is read for every call, so that a change takes effect without a restart."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._parsed: tuple[bytes, dict[str, Token]] = (b"[]", {})

    def authenticate(self, authorization: str | None) -> Token:
        """The token that an `Authorization` header presents."""
        scheme, _, secret = (authorization or "").partition(" ")
        if scheme.lower() != "bearer" or not secret.strip():
            raise Unauthenticated("send 'authorization: Bearer TOKEN'; the CLI reads SEQBITS_TOKEN")
        # Tokens are 256 random bits, so neither a fast hash nor this lookup's timing helps a guess.
        if token := self._by_hash().get(_hash(secret.strip())):
            return token
        raise Unauthenticated("the token is unknown or has been revoked")

    def tokens(self) -> list[Token]:
        return list(self._by_hash().values())

    def create(self, name: str, scopes: Collection[Scope]) -> str:
        """Add a token and return its secret, which is not stored."""
        secret = TOKEN_PREFIX + secrets.token_urlsafe(32)
        token = Token(
            name=name,
            scopes=tuple(sorted(set(scopes))),
            sha256=_hash(secret),
            created=datetime.now(UTC).replace(microsecond=0),
        )
        with _locked(self.path):
            self._save([*self.tokens(), token])
        return secret

    def revoke(self, name_or_id: str) -> list[Token]:
        with _locked(self.path):
            tokens = self.tokens()
            revoked = [token for token in tokens if name_or_id in (token.name, token.id)]
            if not revoked:
                raise NotFound(f"{self.path}: no token has the name or id {name_or_id!r}")
            self._save([token for token in tokens if token not in revoked])
        return revoked

    def _by_hash(self) -> dict[str, Token]:
        content = self.path.read_bytes() if self.path.exists() else b"[]"
        if content != self._parsed[0]:
            try:
                self._parsed = content, {t.sha256: t for t in _TOKENS.validate_json(content)}
            except ValidationError:
                raise Unavailable("the file of tokens is malformed") from None
        return self._parsed[1]

    def _save(self, tokens: list[Token]) -> None:
        _write_private(self.path, _TOKENS.dump_json(tokens, indent=2))


def server_tokens(settings: Settings) -> TokenFile:
    """The tokens that a server accepts. Unless it is given a file, its first start makes one."""
    tokens = TokenFile(settings.tokens_path)
    if settings.tokens_file is None:
        with _locked(settings.local_token_file):
            if not (settings.local_token_file.exists() and tokens.path.exists()):
                secret = tokens.create("local", ["admin"])
                _write_private(settings.local_token_file, secret.encode())
    elif not tokens.tokens():
        raise NotFound(f"{tokens.path} holds no token; make one with `seqbits token create`")
    return tokens


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with path.with_name(f".{path.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _write_private(path: Path, content: bytes) -> None:
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)
