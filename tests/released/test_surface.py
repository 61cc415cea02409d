"""Everything public in the release is still there, and is called in the same way."""

import re

import pytest

from tests.released import surface
from tests.released.comparing import assert_holds
from tests.released.recordings import read
from tests.released.terminal import run


@pytest.mark.parametrize("module", read("names"))
def test_names_and_signatures(module):
    assert_holds(surface.of_module(module), read("names")[module], f"names/{module}")


@pytest.mark.parametrize("kind", read("kinds"))
def test_members_and_keys_of_a_result(kind):
    assert_holds(surface.of_kind(kind), read("kinds")[kind], f"kinds/{kind}")


@pytest.mark.parametrize("kind", read("folders"))
def test_files_of_an_out_folder(kind):
    assert_holds(surface.of_folder(kind), read("folders")[kind], f"folders/{kind}")


@pytest.mark.parametrize("command", read("flags"))
def test_flags_are_accepted(command):
    """The parser is asked, so help may be laid out anew. With --help, no command runs."""
    verb, flags = command.removeprefix("sureness"), read("flags")[command]["flags"]
    typed = [flag + " 1" * len(values) for flag, values in flags.items()]
    if run(f"{verb} --help {' '.join(typed)}").code != 0:
        refused = [flag for flag in typed if run(f"{verb} --help {flag}").code != 0]
        pytest.fail(f"{command} refuses {refused or 'its flags together'}")


@pytest.mark.parametrize("command", read("flags"))
def test_help_names_the_arguments_and_choices(command):
    then = read("flags")[command]
    choices = [value for values in then["flags"].values() for value in values if "|" in value]
    wanted = {*then["arguments"], *re.findall(r"[\w-]+", " ".join(choices))}
    text = run(f"{command.removeprefix('sureness')} --help").out
    assert text
    assert wanted <= set(re.findall(r"[\w-]+", text))
