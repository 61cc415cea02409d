"""The flags of an earlier command, as a folder recorded them. Nothing that they name is run."""

import shlex
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_type_hints

from sureness._cli.flags import Flags
from sureness._cli.models import KNOWN_MODELS, ModelFlags
from sureness._core.errors import InputError

if TYPE_CHECKING:
    from sureness._suggest.campaign import Campaign

Group = TypeVar("Group", bound=Flags)


def recorded_flags(result: Any, context: Any) -> dict[str, Any]:
    """Return the flags of the command that made a result, as text. Parsing runs nothing."""
    verb = context.parent.command.get_command(context.parent, result.kind)
    try:
        words = shlex.split(result.command or "")[2:]
    except ValueError:
        words = []
    flags = verb.make_context(result.kind, words, resilient_parsing=True).params
    return {name: list(v) if isinstance(v, tuple) else v for name, v in flags.items() if v != ()}


def campaign_flags(folder: Path, campaign: "Campaign", context: Any) -> dict[str, Any]:
    from sureness._core.folder import load

    if campaign.flags is None:
        with suppress(InputError):  # a first round may have ended before it saved a result
            return recorded_flags(load(folder), context)
    return campaign.flags or {}


def with_earlier(group: Group, earlier: dict[str, Any], context: Any) -> Group:
    """Fill in the flags that were not typed. One that is typed as "" is forgotten."""
    import msgspec

    changes, kinds = {}, get_type_hints(type(group))
    for member in fields(group):
        name = member.name
        if context.get_parameter_source(name).name == "COMMANDLINE":
            if getattr(group, name) in ("", [""]) and name != "missing":  # it may be a spelling
                changes[name] = member.default
        elif earlier.get(name) is not None:
            try:
                changes[name] = msgspec.convert(earlier[name], kinds[name], strict=False)
            except msgspec.ValidationError as error:
                typed = name.replace("_", "-")
                raise InputError(f"The recorded --{typed} is damaged: give it again.") from error
    return replace(group, **changes)


def to_remember(*groups: Flags) -> dict[str, Any]:
    return {
        member.name: getattr(group, member.name)
        for group in groups
        for member in fields(group)
        if getattr(group, member.name) not in (member.default, [])
    }


def recorded_model(flags: dict[str, Any], given: ModelFlags) -> ModelFlags:
    """Return the flags that were given, and else the recorded ones."""
    names, params = list(flags.get("model") or ()), list(flags.get("param") or ())
    if not given.model and any(n.lower().replace("_", "-") not in KNOWN_MODELS for n in names):
        raise _to_repeat("--model", names[0])
    same = not given.model or given.model == names
    # These two take any keyword, some of which name files and hosts.
    if params and not given.param and same and {"xgboost", "lightgbm"} & {n.lower() for n in names}:
        raise _to_repeat("--param", " --param ".join(params))
    return ModelFlags(
        model=list(filter(None, given.model or names)),
        param=list(filter(None, given.param or params * same)),
        scale=given.scale or flags.get("scale"),
    )


def recorded_embed(flags: dict[str, Any], given: str | None) -> str | None:
    if given is None and flags.get("embed") not in (None, "auto"):
        raise _to_repeat("--embed", str(flags["embed"]))
    return flags.get("embed") if given is None else given or None


def _to_repeat(flag: str, value: str) -> InputError:
    return InputError(
        f"This result was made with {flag} {value}. A folder is not trusted to name what is run: "
        f"if that is yours, repeat {flag} here."
    )
