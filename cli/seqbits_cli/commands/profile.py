"""`seqbits profile`."""

from typing import Annotated

from cyclopts import Parameter
from pydantic import BeforeValidator

from seqbits.analyses.profile.information import PROFILE
from seqbits.parameters.profile import ContextModel, ProfileOptions, Zoom
from seqbits_cli.running import Flat, RunOptions, run_command


def _settings_of(model: str) -> dict[str, str]:
    settings = [setting.partition("=") for setting in f"order={model}".split(",")]
    return {name.strip().replace("-", "_"): value.strip() for name, _, value in settings}


class _Options(ProfileOptions):
    models: Annotated[
        tuple[Annotated[ContextModel, BeforeValidator(_settings_of)], ...],
        Parameter(
            name="--model", metavar="ORDER", accepts_keys=False, n_tokens=1, show_default=False
        ),
    ] = ()
    """One of your own models, in place of a preset; repeat for each. An order from 1 to 16, then
    any of `,alpha=0.05`, `,inverted-repeats=no` and `,tolerant-alpha=0.1`."""
    zoom: Annotated[Zoom, Parameter(metavar="RANGE", show_default=False)] = ()


def profile(
    fasta: list[str],
    /,
    *,
    given: list[str] | None = None,
    annotation: str | None = None,
    options: Flat[_Options | None] = None,
    run: RunOptions | None = None,
) -> None:
    """Find repeats from each base's information content.

    Args:
        fasta: The sequences, as FASTA or FASTQ, plain or compressed, or `-` for standard input.
        given: A reference for the models to learn first, so that whatever it shares dips too;
            repeat for more files.
        annotation: A BED file to draw beneath the plots.
    """
    checked = ProfileOptions.checked(dict(options or {}))
    run_command(PROFILE, checked, run, sequences=fasta, given=given, annotation=annotation)
