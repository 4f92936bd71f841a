"""The `wellkept` command."""

import gc
import sys

_SHORT = {"--version", "list", "show", "remember", "search", "recall", "context", "brief"}
"""Commands that end before garbage matters. Looking for it among what imports make is a tenth of their time."""


def main() -> None:
    """Run the command line of this process, and exit with its status."""
    # A hook runs after every tool call, so it cannot wait for the parser and the core to load.
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & set(sys.argv):
        from wellkept.hooks.main import run as run_hook

        run_hook(sys.argv[2:])
    if _SHORT.intersection(sys.argv[1:2]):
        gc.disable()
    from wellkept.cli.main import run

    status = run(sys.argv[1:])
    gc.freeze()  # Or Python would look for garbage among all the modules on its way out.
    sys.exit(status)


if __name__ == "__main__":
    main()
