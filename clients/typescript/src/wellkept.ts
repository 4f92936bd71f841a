import { name } from "./checks.js";
import { WellkeptError } from "./errors.js";
import { Memory } from "./memory.js";
import { type Pages, pages } from "./pages.js";
import { type CallOptions, type ClientOptions, Transport } from "./transport.js";
import type { Arguments, NewToken, Schemas, User } from "./types.js";

/** How many `notes` and `messages` were erased with a user. Both are null if the answer that said so was lost. */
export type Forgotten = Omit<Schemas["Forgotten"], "notes" | "messages"> & {
  notes: number | null;
  messages: number | null;
};

/** A Wellkept server, as the holder of a token. It keeps no state, so one serves a whole program. */
export class Wellkept {
  readonly #transport: Transport;

  constructor(options: ClientOptions) {
    this.#transport = new Transport(options);
  }

  /** Returns the space with this name. With a user's token, it is that user's memory there. */
  space(space: string): Space {
    return new Space(this.#transport, name(space, "the space's name"));
  }
}

/** An application's space: the memory that all its users read, and the way to each user's own. */
export class Space extends Memory {
  readonly #transport: Transport;
  readonly #scope: { space: string };

  constructor(transport: Transport, space: string) {
    super(transport, { space });
    this.#transport = transport;
    this.#scope = { space };
  }

  /** Returns one user's memory, which their first write makes. An id is any text of 1 to 200 characters. */
  user(id: string): Memory {
    return new Memory(this.#transport, { ...this.#scope, user: userId(id) });
  }

  /** Lists the users, newest first: all of them, or those whose id holds `search`. */
  users(options?: Arguments<"list_users"> & CallOptions): Pages<User> {
    return pages((next) => this.#transport.call(this.#scope, "list_users", { ...options, ...next }));
  }

  /** Erases a user for good: their notes and messages with all history, their tokens, and their id. */
  async forgetUser(id: string, options?: CallOptions): Promise<Forgotten> {
    const forget = () => this.#transport.call(this.#scope, "forget_user", { ...options, id: userId(id) });
    return forget().catch(ifAnswerLost(async () => ({ ...(await forget()), notes: null, messages: null })));
  }

  /** Makes a token that reaches one user alone. It `expires` after a span such as "15min": an hour, or up to a day. */
  async userToken(id: string, options?: Arguments<"user_token", "id"> & CallOptions): Promise<NewToken> {
    const make = () => this.#transport.call(this.#scope, "user_token", { ...options, id: userId(id) });
    return make().catch(ifAnswerLost(make));
  }
}

function userId(id: unknown): string {
  return name(id, "the user's id");
}

/**
 * Returns a handler that calls `again` if a call was done but its answer was lost, and throws any other error.
 * The server keeps no answer that erases or holds a token, so it meets the retry of such a call with a conflict.
 * Both are safe to repeat under a new key: nobody has the first token, and forgetting twice is forgetting once.
 */
function ifAnswerLost<Result>(again: () => Promise<Result>): (error: unknown) => Promise<Result> {
  return (error) => {
    if (error instanceof WellkeptError && error.code === "conflict" && error.inDoubt) return again();
    throw error;
  };
}
