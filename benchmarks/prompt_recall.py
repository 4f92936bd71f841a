"""Count the prompts that bring a note: those about one should, and everyday ones should not.

Run from the repository's root: python -m benchmarks.prompt_recall FOLDER, with the public memory files in FOLDER.
The prompts are model-written. Each set is tried on the whole files, and on the files cut into a note a line.
"""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import wellkept
from wellkept.memory.retrieval import recall

# Each prompt with words that the right note contains.
ON_TOPIC = {
    "Should I run markdownlint after editing markdown files?": "markdownlint",
    "How do I lint and format with Biome?": "biome",
    "What prefix do error variables get in the Go parser? Is it ErrInvalidExtension style?": "errinvalid",
    "Are file names kebab-case here?": "kebab",
    "How do I parse a PRD into tasks?": "prd",
    "Who is the target audience of the scheduler application?": "audience",
    "Which golangci-lint configuration do we use?": "golangci",
    "what is the eslint warnings policy": "warning",
    "Add reminders and notifications for appointments": "reminder",
    "Как устроен период регистрации в регистре расчета?": "период",
    "单元测试的覆盖率要求是多少？": "覆盖率",
    "プルリクエストの作成手順を教えて": "プルリクエスト",
    "I merged the branch this morning and went to lunch. The dashboard looks odd since. Anyway, how do I expand a "
    "task into subtasks? Then ping Sam about the invoice.": "subtask",
    "Where do archived documents go in the memory bank?": "archive",
    "How do I analyze task complexity?": "complexity",
    "Is noUncheckedIndexedAccess turned on?": "nounchecked",
    "watch mode for plugin reloads?": "watch",
    "what goes in a commit message, conventional commits?": "commit",
    "Which version of Monaco Editor is in the stack?": "monaco",
    "move a subtask to a different parent": "parent",
}
EVERYDAY = """yes|continue|thanks, that looks good|fix the failing test|run the tests again|commit this and push|
what does this function do?|please refactor this to be simpler|add a docstring to the class|why is the build slow?|
undo that last change|rename the variable to total|can you explain the error above?|write a haiku about autumn|
make the button blue and center it|what's the weather in Lisbon?|add pagination to the orders endpoint|
the login page crashes on Safari, have a look|summarise what you did so far|delete the unused imports|
convert this loop to a list comprehension|bump the version and tag it|try again|open a shell and list the files|
I get a segfault when the image is larger than 4 GB. Here is the trace. It started after we moved to the new allocator.|
write a SQL query for monthly revenue by region|is there a race condition in the cache?|looks wrong, revert it|
translate the README into German|speed up the CSV export|исправь эту ошибку|请帮我修复这个问题|このバグを直してください|
implement the plan|update the dependencies|review my changes|add logging here|what time is it|check the types|
split this file into two modules"""


def measure(label: str, notes: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder, wellkept.open(folder) as store:
        memory = store.space("notes", create=True)
        for note in notes:
            with suppress(wellkept.WellkeptError):
                memory.remember(note)

        def brought(prompt: str) -> str:
            ids = memory._client.call(recall.for_prompt, prompt).notes
            return "".join(memory.read(id).body for id in ids).lower()

        everyday = [prompt.strip() for prompt in EVERYDAY.split("|")]
        missed = [prompt for prompt, words in ON_TOPIC.items() if words not in brought(prompt)]
        noisy = [prompt for prompt in everyday if brought(prompt)]
        print(f"{label}, {len(memory.list())} notes")
        print(f"  on topic, note brought: {len(ON_TOPIC) - len(missed)} of {len(ON_TOPIC)}; missed {missed}")
        print(f"  everyday, any note brought: {len(noisy)} of {len(everyday)}: {noisy}")


if __name__ == "__main__":
    files = [file.read_text("utf-8") for file in sorted(Path(sys.argv[1]).rglob("*.md*"))]
    measure("whole files", files)
    measure("a note a line", [line for file in files for line in file.splitlines() if len(line.strip()) > 30])
