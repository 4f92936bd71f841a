"""The top-level command, to which all others are added, and the options that it takes in place of one."""

from collections.abc import Callable

import click

from wellkept.cli import terminal
from wellkept.cli.parsing import Group

program = Group(
    "wellkept",
    help="Memory for AI agents that a team can trust.\n\nNew here? Try: wellkept demo\n"
    "For a command's options and examples: wellkept COMMAND --help",
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _answers(flag: str, *, default: bool | None = None) -> Callable[[Callable[[], str]], None]:
    """Register an option that prints what a function returns, and exits. The docstring is its help."""

    def register(function: Callable[[], str]) -> None:
        def act(context: click.Context, _: click.Parameter, given: bool) -> None:
            if given and not context.resilient_parsing:
                terminal.print_text(function())
                context.exit()

        program.params.append(click.Option([flag], is_flag=True, default=default, callback=act, help=function.__doc__))

    return register


@_answers("--version", default=False)
def _version() -> str:
    """Print the version."""
    from importlib.metadata import version

    return f"wellkept {version('wellkept')}"


@_answers("--install-completion")
def _install_completion() -> str:
    """Install completion for the current shell."""
    from wellkept.cli import completion

    shell = completion.current_shell()
    place = completion.install(shell)
    return f"{shell} completion installed in {place}\nCompletion will take effect once you restart the terminal"


@_answers("--show-completion")
def _show_completion() -> str:
    """Show completion for the current shell, to copy it or customize the installation."""
    from wellkept.cli import completion

    return completion.SCRIPTS[completion.current_shell()]
