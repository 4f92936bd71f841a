"""The numbers in docs/reference/limits.md are the product's own."""

import re
from datetime import timedelta
from pkgutil import resolve_name

from tests.support import REPOSITORY

# How a row starts, and the constants whose values it states.
ROWS = {
    "Text in another section": "model.policy:MAX_TEXT",
    "A file under": "model.policy:MAX_FILE,MAX_TEXT",
    "A title": "model.content:MAX_TITLE,MAX_DESCRIPTION",
    "Refs": "model.content:MAX_REFS model.refs:MAX_REF",
    "A slug": "model.paths:MAX_SLUG,MAX_SEGMENT_BYTES",
    "A path": "model.paths:MAX_PATH_BYTES",
    "A principal's name": "model.names:MAX_NAME,MAX_SPACE_NAME",
    "Front matter": "model.content:MAX_FRONT_MATTER formats.frontmatter:MAX_NESTING",
    "Metadata": "model.metadata:MAX_SIZE,MAX_DEPTH,MAX_FILTER",
    "A user's id": "model.names:MAX_USER_ID",
    "A user's token": "memory.access.users:LONGEST_TOKEN",
    "What `context`": "memory.retrieval.prompt_context:MAX_RECALLED,MAX_FOUND",
    "Messages of a thread": "memory.notes.log:LOOK_BACK",
    "A secret": "memory.access.secrets:SHORTEST,LONGEST",
    "A run's key": "memory.core.identity:MAX_KEY",
    "Changes in one batch": "api.local_backend:MAX_BATCH",
    "An MCP message": "mcp.stdio:MAX_MESSAGE",
    "A hook's input": "hooks.channel:MAX_INPUT",
    "`.wellkept/config.toml`": "local.project:MAX_CONFIG",
    "A query": "recall.search.pipeline:MAX_QUERY memory.retrieval.search:MAX_HITS recall.search.question:MAX_TERMS",
    "A brief's budget": "model.policy:MIN_BUDGET",
    "A space's keywords": "model.policy:MAX_RULES,MAX_RULE_LENGTH",
    "A pattern": "guards.rules:MAX_PROGRAM",
    "Waiting for another writer": "store.db.locks:LOCK_TIMEOUT",
    "A batch, log or import": "memory.core.session:MAX_HOLD,PAGE_ITEMS,PAGE_BYTES",
    "Messages or imported notes": "server.rest:MAX_BATCH",
    "Requests of one principal": "server.node:READERS_EACH,WRITERS_EACH",
    "Files or JSON records": "formats.importer:MAX_FILES",
    "Folders within": "formats.importer:MAX_DEPTH",
    "A JSON or": "formats.records:MAX_JSON",
    "A JSON document": "formats.records:MAX_NESTING,MAX_VALUES",
    "A file that is split": "formats.headings:MAX_SPLIT,MAX_TOKENS",
    "A request's body": "model.policy:MAX_REQUEST server.middleware:MAX_ANONYMOUS_BODY",
    "A page of a push": "model.pushes:MAX_REVISIONS,MAX_BYTES",
    "A form": "web.page:MAX_FIELDS",
    "Requests with": "cli.commands.serve:DEFAULT_RATE",
    "A password": "memory.access.accounts:SHORTEST_PASSWORD",
    "A sign-in link": "memory.access.accounts:LINK_LASTS memory.access.tokens:INVITATION_LASTS",
    "A browser's": "memory.access.accounts:BROWSER_SESSION_LASTS",
    "A single sign-on": "web.sign_on:ATTEMPT_LASTS",
    "The code of": "memory.access.terminals:CODE_LASTS",
    "OAuth's code": "memory.access.connections:CODE_LASTS,ACCESS_LASTS,IDLE_LASTS",
    "An OAuth client's": "server.oauth.clients:MAX_DOCUMENT,MAX_REDIRECTS,MAX_NAME",
    "Registered clients": "store.connections:MAX_UNAPPROVED",
    "A run's token": "memory.access.tokens:LONGEST_RUN",
    "An `Idempotency-Key`": "store.idempotency:KEPT_FOR",
    "What the search model": "embeddings.encoder:MAX_TOKENS",
    "A search term": "text.terms:MAX_TERM",
    "Notes read for": "recall.similarity.mentions:MAX_NOTES_READ",
    "What recall reads": "recall.search.prompts:MAX_PROMPT,MAX_EMBEDDED",
    "A prompt whose": "recall.search.prompts:PASTE,REQUEST",
    "A follow-up": "recall.search.prompts:FOLLOW_UP_SIZE,FOLLOW_UP_TERMS",
    "Terms of a query": "recall.search.question:MAX_VARIED recall.search.variants:MAX_VARIANTS",
    "A shell command": "hooks.shell:_MAX_COMMAND,_MAX_OUTPUT",
    "A note that can clash": "recall.similarity.overlap:MAX_CLASHING_SIZE recall.similarity.claims:MAX_CLAIMS",
    "Notes recalled": "memory.retrieval.recall:USUAL_LIMIT memory.retrieval.triggers:FILE_NOTES",
    "Files taken": "hooks.touched:MAX_FILES,_MAX_COMMAND",
    "A brief in an MCP": "mcp.protocol:MAX_INSTRUCTIONS",
    "A hook's work": "hooks.main:DEADLINE",
    "A note in one MCP": "mcp.tools:MAX_READ",
    "Entries in a folder's": "memory.notes.sync:INDEX_LENGTH",
    "A row of a transcript": "local.transcripts.rows:MAX_ROW model.facts:MAX_MESSAGE",
    "A message of a past": "model.conversations:MAX_MESSAGE,MAX_FILES",
    "Postings read": "recall.search.related:MAX_SCANNED",
    "Messages logged": "model.facts:BULK_MESSAGES",
    "What the capture model": "local.capture.passes:BATCH_SIZE local.capture.extract:_MAX_TURN",
    "Facts in one": "model.facts:MAX_FACTS,MAX_FACT,MAX_FILES",
    "Calls for capture": "local.capture.agent:DEFAULT_DAILY_LIMIT",
    "A pause that": "local.capture.reading:SHORT_PAUSE",
    "Waiting for the capture": "local.capture.endpoint:DEFAULT_TIMEOUT",
    "Similar notes": "recall.similarity.overlap:MAX_SIMILAR,_END_BYTES",
    "One `tidy`": "memory.upkeep.tidy:NEWEST,MAX_MERGED",
    "Each list": "memory.upkeep.staleness:MAX_LISTED",
    "An unused conversation": "model.policy:CONVERSATION_DAYS memory.upkeep.pruning:MAX_REVISIONS,STEP,STEP_TIME",
    "Spaces in the web app": "web.spaces:ALL_FIT,PAGE memory.retrieval.overview:MAX_LISTED",
    "A cited file": "model.policy:MAX_FILE",
    "The record of": "memory.history.exposure:KEPT_FOR memory.history.exposure:MAX_IN_PREVIEW",
    "Notes named in": "memory.history.undo:SHOWN",
    "A store that is silent": "local.folder.patience:FIRST_ANSWER,ANY_ANSWER,SILENCE,LONGEST_SILENCE",
    "Markdown in": "web.prose:MAX_MARKDOWN",
}
UNITS = {"": 1, "KB": 2**10, "MB": 2**20, "day": timedelta(1), "hour": timedelta(hours=1), "min": timedelta(minutes=1)}


def test_the_page_states_each_limit_as_it_is_in_the_code():
    page, wrong = (REPOSITORY / "docs/reference/limits.md").read_text("utf-8"), []
    for start, constants in ROWS.items():
        (cell,) = re.findall(rf"(?m)^\| {re.escape(start)}[^|]*\|(.*)", page)
        numbers = re.findall(r"(\d+(?:\.\d+)?) ?(KB|MB|day|hour|min|)", cell.replace(",", ""))
        stated = [float(number) * UNITS[unit] for number, unit in numbers]
        for module, _, names in (it.partition(":") for it in constants.split()):
            values = {name: resolve_name(f"wellkept.{module}:{name}") for name in names.split(",")}
            wrong += [(start, name, value) for name, value in values.items() if value not in stated]
    assert not wrong
