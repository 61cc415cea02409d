"""The flags that a labelling folder remembers from earlier rounds. Nothing they name is run."""

from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

from sureness._cli.flags import Flags
from sureness._cli.models import ModelFlags
from sureness._core.errors import InputError
from sureness._core.recipe import ModelRecipe
from sureness._engine.named_models import trusted_embed, trusted_model

Group = TypeVar("Group", bound=Flags)


def campaign_flags(folder: Path) -> dict[str, Any]:
    """A campaign of format 1 kept its flags only in the command line of its result."""
    from sureness._core.folder import load
    from sureness._core.migrations import flags_of_command
    from sureness._suggest.predicting import remembered_flags

    if (flags := remembered_flags(folder)) is None:
        with suppress(InputError):  # a first round may have ended before it saved a result
            return flags_of_command(load(folder).command or "")
    return flags or {}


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
    name, params = next(iter(flags.get("model") or ()), None), tuple(flags.get("param") or ())
    model = trusted_model(ModelRecipe(name, params, flags.get("scale")), given.recipe())
    names = [model.name] if model.name else []
    return ModelFlags(model=names, param=list(model.params), scale=model.scale)


def recorded_embed(flags: dict[str, Any], given: str | None) -> str | None:
    return trusted_embed(flags.get("embed"), given)
