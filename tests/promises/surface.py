"""All that programs may rely on, as lines of text. `python -m tests.promises.surface` records what is new."""

from pathlib import Path

from tests.promises import declared, observed

SURFACES = {
    Path(__file__).with_name(f"{it.__name__}.txt"): it
    for it in (
        declared.python,
        declared.commands,
        declared.api,
        declared.tools,
        declared.operations,
        observed.outputs,
        observed.responses,
    )
}


def recorded(file):
    return set(file.read_text("utf-8").splitlines())


def broken(promised, offered):
    """The promised lines that are not kept. A line `X needs a, b` is kept while X exists and needs no more."""
    needed = dict(filter(None, map(_needed, offered)))

    def needs_no_more(line):
        name, allowed = _needed(line) or (None, None)
        return name in needed and needed[name] <= allowed

    return sorted(line for line in promised - offered if not needs_no_more(line))


def _needed(line):
    name, found, arguments = line.partition(" needs ")
    return (name, set(arguments.split(", ")) - {"nothing"}) if found else None


if __name__ == "__main__":
    for file, lines in SURFACES.items():
        file.touch()
        file.write_text("".join(f"{line}\n" for line in sorted(recorded(file) | set(lines()))), "utf-8")
