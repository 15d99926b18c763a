"""The tree of commands, and the exit codes. Each command's module loads only when it runs."""

import atexit
import gc
import os
import signal
import sys
import warnings
from typing import NoReturn

from cyclopts import App, CycloptsError, MissingArgumentError, Parameter, UnusedCliTokensError

from seqbits.analyses.registry import ANALYSES
from seqbits.errors import SeqbitsError
from seqbits.hosting.parts import LIBRARY_DEFAULTS, VERSION, reuse_freed_memory
from seqbits_cli.head_start import give_head_start

_GROUPS = {
    "motif": "Build, draw, scan for, discover and compare motifs.",
    "panel": "Keep the reference panels that reads are classified against.",
    "token": "Make and revoke the tokens that servers accept.",
}
# Every registered analysis gets a command. A later entry of the same name takes its place.
_COMMANDS = {
    "demo": ("demo.command:demo", "Run all three services on bundled data, through the gateway."),
    **{name: (f"commands.analysis:{name}", entry.summary) for name, entry in ANALYSES.items()},
    "extract": ("commands.extract:extract", ANALYSES["extract"].summary),
    "motif-convert": ("commands.motif:convert", "Write motifs in another format."),
    "panel-add": ("commands.panel:add", "Add genomes, as a new version."),
    "panel-remove": ("commands.panel:remove", "Remove genomes, as a new version."),
    "panel-list": ("commands.panel:list_panels", "List the panels."),
    "panel-show": ("commands.panel:show", "Show a version's genomes."),
    "panel-diff": ("commands.panel:diff", ANALYSES["panel-diff"].summary),
    "panel-export": ("commands.panel_files:export", "Write a panel and its versions to a file."),
    "panel-import": ("commands.panel_files:import_panel", "Store an exported panel."),
    "panel-delete": ("commands.panel_files:delete", "Delete a panel with all its versions."),
    "batch": ("commands.batch:batch", "Classify a plate of samples from a sheet."),
    "replay": ("commands.replay:replay", "Run a result again, and say whether it is the same."),
    "serve": ("commands.serve:serve", "Run the whole suite, or one part of it."),
    "verify": ("commands.verify:verify", "Check all stored data against its digests."),
    "token-create": ("commands.tokens:create", "Make a token and print it."),
    "token-list": ("commands.tokens:list_tokens", "List the tokens' ids, names and scopes."),
    "token-revoke": ("commands.tokens:revoke", "Revoke tokens by name or id."),
}
_USAGE_ERROR = 2


def build_app() -> App:
    app = App(
        name="seqbits",
        help="DNA analysis: repeats, information profiles, motifs and read classification.",
        version=VERSION,
        default_parameter=Parameter(negative_iterable=(), negative_none=()),
    )
    for position, (name, (target, summary)) in enumerate(_COMMANDS.items()):
        group, _, verb = name.partition("-")
        if group not in _GROUPS:
            app.command(f"seqbits_cli.{target}", name=name, help=summary, sort_key=position)
            continue
        if group not in app:
            app.command(App(name=group, help=_GROUPS[group], sort_key=position))
        app[group].command(f"seqbits_cli.{target}", name=verb, help=summary)
    return app


def main() -> None:
    # Exit as on Ctrl-C, which removes temporary files. A signal that `nohup` ignores stays ignored.
    for ending in signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(ending) == signal.SIG_DFL:
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
    os.environ.update(LIBRARY_DEFAULTS | dict(os.environ))
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    reuse_freed_memory()
    # Garbage collection during imports and at exit would take a third of a short command's time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        give_head_start(sys.argv[1:])
        build_app()(exit_on_error=False, print_error=False)
    except CycloptsError as error:
        _fail(_usage_message(error), _USAGE_ERROR)
    except SeqbitsError as error:
        _fail(str(error), error.exit_code)
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)
    except OSError as error:
        from seqbits.io.disks import disk_failure

        _fail(disk_failure(error, "standard output"), 1)
    except ValueError as error:
        if (invalid := _invalid_setting(error)) is None:
            raise
        _fail(invalid, _USAGE_ERROR)


def _usage_message(error: CycloptsError) -> str:
    see_help = f"see `{' '.join(['seqbits', *(error.command_chain or ())])} --help`"
    if isinstance(error, UnusedCliTokensError):
        return f"too many arguments, from {(error.unused_tokens or [''])[0]!r} on; {see_help}"
    if isinstance(error, MissingArgumentError) and error.argument:
        return f"{error.argument.name} needs a value; {see_help}"
    return _invalid_setting(error.__cause__) or str(error)


def _invalid_setting(error: BaseException | None) -> str | None:
    from pydantic import ValidationError

    from seqbits.parameters import invalid_parameter

    return str(invalid_parameter(error)) if isinstance(error, ValidationError) else None


def _fail(message: str, exit_code: int) -> NoReturn:
    from seqbits_cli.terminal import printable

    print(f"seqbits: {printable(' '.join(message.split()))}", file=sys.stderr)
    sys.exit(exit_code)
