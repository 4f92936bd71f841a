"""The `wellkept` command."""

import gc
import sys


def main() -> None:
    """Run the command line of this process, and exit with its status."""
    # A hook runs after every tool call, so it cannot wait for the parser and the core to load.
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & set(sys.argv):
        from wellkept.hooks.main import run as run_hook

        run_hook(sys.argv[2:])
    # Imports make many objects that last to the end, and looking for garbage among them is a tenth of a command's time.
    gc.set_threshold(20_000)
    from wellkept.cli.main import run

    status = run(sys.argv[1:])
    gc.freeze()  # Python would look once more on its way out.
    sys.exit(status)


if __name__ == "__main__":
    main()
