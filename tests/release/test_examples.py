"""Checks that the real parser accepts every command in the help, the manual and the messages."""

import itertools
import re
import shlex

import click
import pytest
from click.testing import CliRunner

from tests.release import interface, manual
from wakeful.foundation.errors import InvalidError
from wakeful.settings import parse
from wakeful_cli.commands.parsing.help_examples import EXAMPLES
from wakeful_cli.commands.project import _parse_pairs
from wakeful_cli.main import wakeful

_LINE = re.compile(r"(?:^|&& |\| |\$\(|^\$ )wakeful (.*)", re.MULTILINE)


@pytest.fixture
def parse_line(monkeypatch, tmp_path):
    """Return a function that parses arguments, and returns the name of the command they call."""
    reached = []
    monkeypatch.setattr(click.Command, "invoke", lambda _, context: reached.append(context))
    monkeypatch.chdir(tmp_path)
    for backup in ("wakeful.dump", "before.dump", "FILE"):
        (tmp_path / backup).touch()

    def call(words):
        reached.clear()
        wakeful.main(words, "wakeful", standalone_mode=False)
        if not reached:
            return ""
        parameters = reached[-1].params
        parse(parameters.get("raw", {}) | _parse_pairs(parameters.get("words", ())))
        return reached[-1].command_path.removeprefix("wakeful").strip()

    return call


def split_arguments(line):
    """Split a shell line into words, up to a comment, a pipe or a redirection."""
    words = shlex.shlex(line, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    return list(itertools.takewhile(lambda word: word[:1] not in tuple("|&;<>)"), words))


def test_every_commands_help_ends_with_examples_of_it_that_parse(parse_line):
    names = [name for name, _ in interface.walk()]
    assert set(EXAMPLES) <= set(names)
    for name in names:
        help_text = CliRunner().invoke(wakeful, [*name.split(), "--help"]).output
        lines = help_text.partition("\nExamples:\n  wakeful ")[2].split("\n  wakeful ")
        assert lines[0], f"wakeful {name} has no example in help_examples.py"
        commands = [parse_line(split_arguments(line)) for line in lines]
        assert commands[0].startswith(name)
        assert max(map(len, help_text.splitlines())) <= 100


def test_every_line_in_the_manuals_code_blocks_parses(parse_line):
    blocks = [b for path in manual.PAGES for b in manual.blocks(path.read_text(), "sh")]
    rests = [rest for block in blocks for rest in _LINE.findall(block.replace("\\\n", " "))]
    lines = [line for rest in rests for line in rest.split("&& wakeful ")]
    assert len(lines) > 20
    assert [error for line in lines if (error := parse_error(parse_line, line))] == []


def test_every_mention_in_the_manual_and_in_messages_parses_as_far_as_it_goes(parse_line):
    mentions = {code for path in manual.PAGES for code in manual.inline_code(path.read_text())}
    mentions |= {code for text in interface.source_texts() for code in manual.quoted(text)}
    lines = [
        " ".join(words)
        for mention in mentions
        if re.match("wakeful [a-z-]", mention)
        # `a|b` offers a choice of words.
        for words in itertools.product(
            *(word.split("|") if len(word) > 1 else [word] for word in mention.split()[1:])
        )
    ]
    assert len(lines) > 30
    unfinished = re.compile("Missing (argument|command)|requires an argument|Usage:")
    errors = [parse_error(parse_line, line) for line in lines]
    assert [error for error in errors if error and not unfinished.search(error)] == []


@pytest.mark.parametrize(
    "line",
    [
        "taks list",
        "task lsit",
        "run --wach",
        "run --agents many",
        "task show",
        "task list --status lost",
        "project set agnets=2",
    ],
)
def test_a_misspelt_or_invalid_line_is_refused(parse_line, line):
    assert parse_error(parse_line, line)


def parse_error(parse_line, line):
    """Return the parser's error for this line, or None if it parses."""
    try:
        parse_line(split_arguments(line))
    except click.UsageError as error:
        return f"wakeful {line}: {error.format_message()}"
    except InvalidError as error:
        return f"wakeful {line}: {error}"
    except click.exceptions.Exit as exit:
        return f"wakeful {line}" if exit.exit_code else None
    return None


def test_the_help_names_the_value_of_every_flag():
    assert " [] " not in CliRunner().invoke(wakeful, ["run", "--help"]).output
