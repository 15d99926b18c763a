"""Builds the command of any registered analysis from its input roles and its parameters."""

import inspect
from collections.abc import Callable, Iterator
from functools import reduce
from operator import or_
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from cyclopts import Parameter

from seqbits.analyses.analysis import Analysis
from seqbits.analyses.registry import ANALYSES, analysis_named
from seqbits_cli.running import RunOptions, run_command
from seqbits_cli.shorthands import Request, shorthands_of

_REQUIRED = inspect.Parameter.empty


def __getattr__(name: str) -> Callable[..., None]:
    """Cyclopts loads a command as `module:attribute`; here each analysis is an attribute."""
    if name not in ANALYSES:
        raise AttributeError(name)
    return command_of(analysis_named(name))


def command_of(analysis: Analysis[Any]) -> Callable[..., None]:
    shorthands = shorthands_of(analysis)
    replaced = {name for shorthand in shorthands.values() for name in shorthand.replaces}
    named = {option.name: option for option in _options(analysis) if option.name not in replaced}
    named |= {name: shorthand.option for name, shorthand in shorthands.items()}
    roles = {role.name for role in analysis.roles}
    positional = analysis.arguments or [role.name for role in analysis.roles if role.required]

    def command(*arguments: Any, run: RunOptions | None = None, **given: Any) -> None:
        given |= zip(positional, arguments, strict=False)
        request = Request({}, {})
        for name in given.keys() - shorthands.keys():
            (request.inputs if name in roles else request.options)[name] = given[name]
        for name in given.keys() & shorthands.keys():
            shorthands[name].expand(request, given[name])
        run_command(analysis, analysis.options.checked(request.options), run, **request.inputs)

    parameters = [named.pop(n).replace(kind=inspect.Parameter.POSITIONAL_ONLY) for n in positional]
    parameters += [*named.values(), inspect.signature(command).parameters["run"]]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _options(analysis: Analysis[Any]) -> Iterator[inspect.Parameter]:
    """One for each input role and each parameter."""
    for role in analysis.roles:
        # A shell's wildcard gives `--mates` several files at once.
        described = Parameter(help=role.help, consume_multiple=role.name == "mates" or None)
        files: Any = list[str] if role.many else str
        kind, default = (files, _REQUIRED) if role.required else (files | None, None)
        yield _option(role.name, kind, described, default)
    for name, field in analysis.options.model_fields.items():
        described = Parameter(
            name=[f"--{name}", f"-{name}"] if len(name) == 1 else None,
            help=" ".join((field.description or "").split()),
            show_default=False if field.default == () else None,
        )
        default = _REQUIRED if field.is_required() else field.default
        yield _option(name, _unconstrained(field.annotation), described, default)


def _unconstrained(kind: Any) -> Any:
    """Bounds are left to the parameters' model, whose errors name the parameter."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return _unconstrained(arguments[0])
    if origin in (Union, UnionType):
        return reduce(or_, map(_unconstrained, arguments))
    return origin[tuple(map(_unconstrained, arguments))] if origin in (tuple, list) else kind


def _option(name: str, kind: Any, described: Parameter, default: Any) -> inspect.Parameter:
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, described]
    )
