import re

from typer.main import get_command

from samecar.cli import app

COMMANDS = get_command(app).commands


def test_the_help_lists_every_command_once_with_its_whole_summary(samecar_cli):
    listing = samecar_cli("--help").stdout.partition("Options:")[2]
    assert sorted(re.findall(r"^  (\w[\w-]*)  ", listing, re.MULTILINE)) == sorted(COMMANDS)
    for command in COMMANDS.values():
        assert "".join(command.help.splitlines()[0].split()) in "".join(listing.split())


def test_only_adapt_offers_the_ways_to_make_pseudo_labels(samecar_cli):
    assert "jaccard" in samecar_cli("adapt", "--help").stdout
    assert "jaccard" not in samecar_cli("train", "--help").stdout
