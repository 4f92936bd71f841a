"""What `wellkept --help` shows: the commands of daily use, and then the others by group."""

from typing import Any

from typer.core import TyperGroup

GROUPS = {
    "Daily use": ["init", "connect", "remember", "search", "pending", "confirm", "undo", "doctor"],
    "Read notes": ["list", "show", "recall", "brief"],
    "Change notes": ["write", "append", "edit", "move", "delete"],
    "Review": ["reject", "withdraw", "quarantine", "promote"],
    "History": ["history", "restore", "activity", "erase", "exposure", "audit"],
    "Memory as a folder": ["run", "checkout", "sync", "fetch"],
    "Capture": ["capture", "suggestions"],
    "Upkeep": ["check", "reaffirm", "settle", "health", "tidy", "reindex", "verify"],
    "Move data": ["import", "export", "backup", "recover"],
    "Spaces and access": ["space", "member", "token", "secret"],
    "Team server": ["serve", "login", "logout", "whoami", "demo"],
    "Coding agents": ["disconnect", "mcp", "hook"],
}
"""Every command but the aliases, in the order shown. Only those of the first group are shown with a summary."""


class Overview(TyperGroup):
    """The top-level command. Typer's own help would put the options first, and fill several screens."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        from rich.console import Console
        from rich.panel import Panel
        from rich.table import Column, Table

        (first, daily), *others = GROUPS.items()
        panels = {
            first: [(name, self.commands[name].get_short_help_str(limit=200)) for name in daily],
            "More commands": [(title, ", ".join(names)) for title, names in others],
            "Options": [(", ".join(sorted(it.opts)), getattr(it, "help", "")) for it in self.get_params(ctx)],
        }
        console = Console(highlight=False, markup=False)
        console.print(f"{ctx.get_usage()}\n\n{self.help}\n")
        for title, rows in panels.items():
            table = Table.grid(Column(style="bold cyan", no_wrap=True), Column(), padding=(0, 2))
            for row in rows:
                table.add_row(*row)
            console.print(Panel(table, title=title, title_align="left", border_style="dim"))
