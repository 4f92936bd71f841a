"""The `wellkept` command."""

import sys


def main() -> None:
    """Run the command line of this process, and exit with its status."""
    # A hook runs after every tool call, so it cannot wait for the parser and the core to load.
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & set(sys.argv):
        from wellkept.hooks.main import run as run_hook

        run_hook(sys.argv[2:])
    from wellkept.cli.main import run

    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
