"""`seqbits token`. Servers see a change to the file at their next call."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from seqbits_common.serving.access.tokens import Scope, TokenFile
from seqbits_common.serving.settings import Settings

FileOption = Annotated[
    Path | None,
    Parameter(help="The file of hashed tokens. Default: the one that a server here would read."),
]


def create(
    name: str, /, *, scope: tuple[Scope, ...] = ("analyse",), file: FileOption = None
) -> None:
    """Make a token and print it. Only its hash is kept.

    Args:
        name: Who will use it, for results and the audit trail. To rotate a token, make a second
            one with the same name, then revoke the first by its id.
        scope: What it allows; may be repeated.
    """
    print(_tokens(file).create(name, scope))


def list_tokens(*, file: FileOption = None) -> None:
    """List the tokens' ids, names and scopes."""
    print("id", "name", "scopes", "created", sep="\t")
    for token in _tokens(file).tokens():
        print(token.id, token.name, ",".join(token.scopes), token.created.isoformat(), sep="\t")


def revoke(name_or_id: str, /, *, file: FileOption = None) -> None:
    """Revoke the token with this id, or all those with this name."""
    for token in _tokens(file).revoke(name_or_id):
        print(f"Revoked {token.id} of {token.name}")


def _tokens(file: Path | None) -> TokenFile:
    return TokenFile(file or Settings().tokens_path)
