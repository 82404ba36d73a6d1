import doctest
import re
import shlex
from pathlib import Path

from cli_support import cli_fixture, write  # noqa: F401

MANUAL = Path(__file__).parents[1] / "docs" / "commands.md"
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def test_every_example_prints_what_the_manual_shows(cli):
    """A block that begins with a file's name is written to it. Three dots stand for any text."""
    manual, commands = MANUAL.read_text("utf-8"), 0
    for text, name in re.findall(r"```(?:yaml|python)\n(# (\S+)\n.*?)```", manual, re.DOTALL):
        write(text, name)
    for block in re.findall(r"```console\n(.*?)```", manual, re.DOTALL):
        for example in re.split(r"^\$ flownet ", block, flags=re.MULTILINE)[1:]:
            line, _, shown = example.partition("\n")
            command, _, redirection = line.partition(" > ")
            _, out, err = cli(*shlex.split(command))
            err = re.sub(r"Compiling.*\n", "", err)  # said only when the cache is cold
            if redirection:
                write(out, redirection)
            printed = err if redirection else out + err
            assert doctest.OutputChecker().check_output(shown, printed, LOOSELY), printed
            commands += 1
    assert commands == manual.count("\n$ ")
