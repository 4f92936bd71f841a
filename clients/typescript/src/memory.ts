import { checkFilter } from "./checks.js";
import { type Message, withoutAttachments } from "./messages.js";
import { type Pages, pages } from "./pages.js";
import type { CallOptions, Scope, Transport, WriteOptions } from "./transport.js";
import type { Arguments, Context, Entry, Note, Operation, Reply, Report, Version, Written } from "./types.js";

type Reading<Id extends Operation, Without extends string = never> = Arguments<Id, Without> & CallOptions;
type Writing<Id extends Operation, Without extends string = never> = Arguments<Id, Without> & WriteOptions;

/** The memory of a space, or of one user in it. Options and results have the names that the REST API gives them. */
export class Memory {
  readonly #transport: Transport;
  readonly #scope: Scope;

  constructor(transport: Transport, scope: Scope) {
    this.#transport = transport;
    this.#scope = scope;
  }

  /**
   * Keeps a conversation's messages. Sending a history again stores only what is new.
   * System prompts, tools' results and parts that are not text are left out, and a credential is masked.
   * The report says so, as it does of a message that is refused: the rest are kept.
   */
  // Generic, so that a literal may have fields that `Message` does not name, such as `tool_calls`.
  async log<M extends Message>(
    thread: string,
    messages: readonly M[],
    options?: Writing<"log", "thread" | "messages">,
  ): Promise<Report> {
    return this.#transport.call(this.#scope, "log", { ...options, thread, messages: withoutAttachments(messages) });
  }

  /** Keeps a fact, under a path made from its first words. The same text twice is one note. */
  async remember(text: string, options?: Writing<"remember", "text">): Promise<Written> {
    return this.#transport.call(this.#scope, "remember", { ...options, text });
  }

  /** Returns one block of `text` for a model's prompt, within `tokens`: standing facts, then what bears on `prompt`. */
  async context(prompt: string, options?: Reading<"context", "prompt">): Promise<Context> {
    checkFilter(options?.metadata);
    return this.#transport.call(this.#scope, "context", { ...options, prompt });
  }

  /** Returns as `items` the notes and messages that best answer a question, best first. */
  async search(query: string, options?: Reading<"search", "query">): Promise<Reply<"search">> {
    checkFilter(options?.metadata);
    return this.#transport.call(this.#scope, "search", { ...options, query });
  }

  /** Lists the live notes in view, the one updated last first. */
  list(options?: Reading<"list_notes">): Pages<Entry> {
    return pages(async (next) => {
      checkFilter(options?.metadata);
      return this.#transport.call(this.#scope, "list_notes", { ...options, ...next });
    });
  }

  /** Returns a note, with its text in `body`. */
  async read(path: string, options?: Reading<"read">): Promise<Note> {
    return this.#transport.call(this.#scope, "read", { ...options }, path);
  }

  /** Creates a note, or replaces its text. `if_revision` is the revision that you last saw, or 0 if it must be new. */
  async write(path: string, body: string, options?: Writing<"write", "body">): Promise<Written> {
    return this.#transport.call(this.#scope, "write", { ...options, body }, path);
  }

  /** Replaces the one place where a note says `old`. None or several is an error. */
  async edit(
    path: string,
    old: string,
    replacement: string,
    options?: Writing<"edit", "old" | "new">,
  ): Promise<Written> {
    return this.#transport.call(this.#scope, "edit", { ...options, old, new: replacement }, path);
  }

  /** Deletes a note. Its history stays, and `undo` brings it back. */
  async delete(path: string, options?: Writing<"delete">): Promise<Written> {
    return this.#transport.call(this.#scope, "delete", { ...options }, path);
  }

  /** Lists a note's revisions, newest first. */
  history(path: string, options?: Reading<"history">): Pages<Version> {
    return pages((next) => this.#transport.call(this.#scope, "history", { ...options, ...next }, path));
  }

  /** Takes back all that a run did. The result of each write names its `run`. */
  async undo(run: string, options?: Writing<"undo">): Promise<Report> {
    return this.#transport.call(this.#scope, "undo", { ...options }, run);
  }

  /** Yields each note and message of this memory's own, whole, and none that it inherits. */
  async *export(options?: CallOptions): AsyncGenerator<Note, void> {
    for (let after: number | null = 0; after !== null;) {
      const page: Reply<"export_page"> = await this.#transport.call(this.#scope, "export_page", { ...options, after });
      yield* page.notes;
      after = page.after;
    }
  }
}
