"""The `cairn` command. A subcommand's module loads only when it runs, so `cairn --help` is instant."""

import importlib
import sys
from typing import Any

import click

from cairn.cli.terminal import inert
from cairn.errors import CairnError

# name: (the module that defines it under that name, its line in `cairn --help`)
COMMANDS = {
    "share": ("cairn.cli.share", "Upload a transcript, run or report and print its link."),
    "convert": ("cairn.cli.documents", "Print a transcript as a masked run document."),
    "show": ("cairn.cli.documents", "Draw a run's waterfall in the terminal."),
    "export": ("cairn.cli.documents", "Print a run as a document or a web page."),
    "ls": ("cairn.cli.manage", "List what you have shared."),
    "access": ("cairn.cli.manage", "Set who can read a link, and when it expires."),
    "rotate": ("cairn.cli.manage", "Replace a link; the old one stops working."),
    "redact": ("cairn.cli.manage", "Take out a secret that masking missed."),
    "rm": ("cairn.cli.manage", "Delete what you have shared."),
    "open": ("cairn.cli.account", "Sign in to the viewer in your browser."),
    "login": ("cairn.cli.account", "Sign this command in to a server."),
    "logout": ("cairn.cli.account", "Sign this command out of a server."),
    "serve": ("cairn_local.cli", "Run the server, viewer and database on this machine."),
    "admin": ("cairn_local.cli", "Make tokens and sign-in links for a server you run."),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        # Where rich is installed, httpx loads it for a command line of its own. That is a fifth of this one's time.
        sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]  # None makes the import fail
        module = importlib.import_module(COMMANDS[cmd_name][0])
        command: click.Command = getattr(module, cmd_name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        try:
            return super().resolve_command(ctx, args)
        except click.NoSuchCommand:  # click suggests only commands that are loaded
            raise click.NoSuchCommand(args[0], possibilities=COMMANDS, ctx=ctx) from None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        from cairn_shared.domain.errors import TooLarge  # `cairn --help` never gets this far

        try:
            return super().invoke(ctx)
        except (CairnError, TooLarge) as error:
            raise click.ClickException(inert(str(error))) from None


@click.group("cairn", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="cairn-runs", prog_name="cairn")
def main() -> None:
    """Share an agent's run as a link."""
