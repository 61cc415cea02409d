"""Groups of flags, and how they become a verb's keywords.

A flag that isn't given is None and is not passed on, so its default is the library's. The help
names that default after "Default:", which a test holds to the library.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import wraps
from typing import Annotated, Any, ClassVar, cast, get_type_hints

import typer


def flag(
    metavar: str | None,
    text: str,
    parse: Callable[[str, Any], Any] | None = None,
    *,
    keyword: str | None = None,
    default: Any = None,
    switch: bool = False,
    section: str | None = None,
) -> Any:
    """Declare a field of `Flags`. `parse(flag, text)` makes the value of the library's `keyword`.

    A `switch` has no --no- form. The help lists it under its `section`, or else its group's.
    """
    about = {"metavar": metavar, "help": text, "rich_help_panel": section, "show_default": False}
    metadata = {"about": about, "parse": parse, "keyword": keyword, "switch": switch}
    return field(default=default, metadata=metadata)


@dataclass(frozen=True, kw_only=True)
class Flags:
    section: ClassVar[str] = "What is asked"

    def given(self) -> list[str]:
        """Return the flags that were given, as they are typed."""
        changed = (f.name for f in fields(self) if getattr(self, f.name) not in (f.default, []))
        return list(map(_typed, changed))

    def keywords(self) -> dict[str, Any]:
        keywords = {}
        for member in fields(self):
            value, parse = getattr(self, member.name), member.metadata["parse"]
            if value not in (None, []):
                name = member.metadata["keyword"] or member.name
                keywords[name] = value if parse is None else parse(_typed(member.name), value)
        return keywords


def _typed(name: str) -> str:
    return "--" + name.replace("_", "-")


def with_flag_groups(verb: Callable[..., None]) -> Callable[..., None]:
    """Spread each `Flags` parameter of `verb` into options, and gather them again for the call."""
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(verb).parameters.items():
        group = parameter.annotation
        if not (isinstance(group, type) and issubclass(group, Flags)):
            parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))
            continue
        groups[name], hints = group, get_type_hints(group)
        for member in fields(group):
            both = hints[member.name] in (bool, bool | None) and not member.metadata["switch"]
            names = [] if both else [_typed(member.name)]
            about = dict(member.metadata["about"])
            about["rich_help_panel"] = about["rich_help_panel"] or group.section
            parts = hints[member.name], typer.Option(*names, **about)
            kind = cast(Any, Annotated)[parts]
            option = inspect.Parameter(member.name, parameter.KEYWORD_ONLY, annotation=kind)
            parameters.append(option.replace(default=member.default))

    @wraps(verb)
    def command(**flags: Any) -> None:
        gathered = {
            name: group(**{member.name: flags.pop(member.name) for member in fields(group)})
            for name, group in groups.items()
        }
        verb(**flags, **gathered)

    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command
