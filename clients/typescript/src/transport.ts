// Requests to a server, with timeouts, retries and idempotency keys.

import { name, urlPath, wellFormed } from "./checks.js";
import { WellkeptError } from "./errors.js";
import { PREFIX, ROUTES } from "./routes.js";
import type { Arguments, Reply, Schemas } from "./types.js";

interface Limits {
  /** Milliseconds that each try may take. By default 30,000. */
  timeout?: number;
  /** How many more tries follow one that gets no answer, or status 408, 429, 502, 503 or 504. By default 3. */
  retries?: number;
}

export interface ClientOptions extends Limits {
  /** The server's address, such as https://memory.example.com. It is an error if this is undefined. */
  url: string | URL | undefined;
  /** An application's token, or a user's. It is an error if this is undefined. */
  token: string | undefined;
  /** Replaces the global `fetch`, as for a proxy or for tracing. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
}

export interface CallOptions extends Limits {
  /** Ends the call, its retries included. The call then rejects with the signal's reason. */
  signal?: AbortSignal;
}

export interface WriteOptions extends CallOptions {
  /** For a day, the same write with this key gets the first answer again. By default each call has a new key. */
  idempotencyKey?: string;
}

/** The space, and the user in it, that a request is made in. */
export interface Scope {
  space: string;
  user?: string;
}

const RETRIED = [408, 429, 502, 503, 504];
const NEVER_SENT = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN"];
const FIRST_PAUSE = 500;
const LONGEST_PAUSE = 8_000;
/** Seconds of a Retry-After that are waited out. A longer one is the caller's to handle. */
const PATIENCE = 60;
/** A longer timer would fire at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

export class Transport {
  readonly #url: string;
  readonly #token: string;
  readonly #limits: Required<Limits>;
  readonly #fetch: NonNullable<ClientOptions["fetch"]>;

  constructor({ url, token, timeout = 30_000, retries = 3, fetch }: ClientOptions) {
    this.#url = serverUrl(url);
    this.#token = name(token, "the token").trim();
    // fetch would quote the token in its own error.
    if (!/^[!-~]+$/.test(this.#token)) throw new WellkeptError("invalid", "the token is malformed. Copy it again.");
    this.#limits = checked({ timeout, retries });
    this.#fetch = (url, init) => (fetch ?? globalThis.fetch)(url, init);
  }

  /** Returns an operation's reply, or throws. `target` is the note's path or the run's id, if the route has one. */
  async call<Id extends keyof typeof ROUTES>(
    scope: Scope,
    id: Id,
    given: Arguments<Id> & WriteOptions,
    target?: string,
  ): Promise<Reply<Id>> {
    const { signal, idempotencyKey, timeout = this.#limits.timeout, retries = this.#limits.retries, ...args } = given;
    checked({ timeout, retries });
    const [method, route] = ROUTES[id].split(" ") as [string, string];
    const path = route.replace(/{(\w+)}/, (_, part) => urlPath(target, `the ${part}`));
    const hasBody = method !== "GET" && method !== "DELETE";
    const writes = method !== "GET" && id !== "context";
    const headers: Record<string, string> = { Authorization: `Bearer ${this.#token}` };
    if (hasBody) headers["Content-Type"] = "application/json";
    if (writes) headers["Idempotency-Key"] = encodeURIComponent(name(idempotencyKey ?? crypto.randomUUID(), "the key"));
    const url = `${this.#url}${PREFIX}${path}?${query(scope, hasBody ? {} : args)}`;
    // A redirect can turn a write into a GET, whose answer would pass for success.
    const request: RequestInit = { method, headers, body: hasBody ? json(args) : null, redirect: "manual" };

    let inDoubt = false;
    for (let tries = 0; ; tries++) {
      try {
        return (await this.#try(url, request, timeout, signal)) as Reply<Id>;
      } catch (error) {
        if (signal?.aborted) throw signal.reason;
        if (!(error instanceof WellkeptError)) throw error;
        inDoubt ||= writes && mayHaveArrived(error);
        const pause = tries < retries ? pauseAfter(error, tries) : undefined;
        if (pause === undefined) throw inDoubt ? doubted(error) : error;
        await sleep(pause, signal);
      }
    }
  }

  /** Sends a request once, and returns its JSON. The timeout covers the whole answer, and not only its headers. */
  async #try(url: string, request: RequestInit, timeout: number, signal?: AbortSignal): Promise<unknown> {
    signal?.throwIfAborted();
    const attempt = new AbortController();
    const abort = () => attempt.abort();
    const timer = setTimeout(abort, Math.min(timeout, LONGEST_TIMER));
    signal?.addEventListener("abort", abort);
    let response: Response, text: string;
    try {
      response = await this.#fetch(url, { ...request, signal: attempt.signal });
      text = await response.text();
    } catch (cause) {
      throw attempt.signal.aborted
        ? new WellkeptError("timeout", `${this.#url} did not answer in ${timeout} ms. Try again, or raise the timeout.`)
        : new WellkeptError("unavailable", `${this.#url} cannot be reached. Check the address, or try later.`, {
            cause,
          });
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }

    const { status } = response;
    const reply = parsed(text);
    if (status === 200 && reply) return reply;
    const details = { status, retryAfter: seconds(response.headers.get("Retry-After")) };
    const failure = (reply as Partial<Schemas["Failure"]> | undefined)?.error;
    if (typeof failure?.code === "string") throw new WellkeptError(failure.code, failure.message, details);
    const message = `${this.#url} answered with status ${status}, but not as Wellkept does.`;
    throw new WellkeptError("unavailable", `${message} Check the address, any proxy, and the request's size.`, details);
  }
}

function serverUrl(given: ClientOptions["url"]): string {
  const text = name(given instanceof URL ? given.href : given, "the server's url").trim();
  if (!/^https?:\/\/[^@?#]+$/i.test(text) || !URL.canParse(text)) {
    const message = "a server's url is like https://memory.example.com, with no name, password or query in it.";
    throw new WellkeptError("invalid", message);
  }
  return text.replace(/\/+$/, "");
}

function checked(limits: Required<Limits>): Required<Limits> {
  if (limits.timeout > 0 && limits.retries >= 0) return limits;
  throw new WellkeptError("invalid", "give `timeout` as milliseconds above 0, and `retries` as 0 or more.");
}

function query(scope: Scope, args: object): URLSearchParams {
  if ("space" in args || "user" in args) {
    throw new WellkeptError("invalid", "a call takes no `space` or `user`. Choose them with space(name).user(id).");
  }
  const given = Object.entries({ ...args, ...scope }).filter(([, value]) => value != null);
  return new URLSearchParams(given.map(([key, value]) => [key, typeof value === "object" ? json(value) : `${value}`]));
}

function json(value: object): string {
  try {
    return JSON.stringify(value, (key, it) => (typeof it === "string" ? wellFormed(it, `\`${key}\``) : it));
  } catch (cause) {
    if (cause instanceof WellkeptError) throw cause;
    throw new WellkeptError("invalid", "the arguments are not JSON. Leave out any BigInt or cycle.", { cause });
  }
}

function parsed(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "object" && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Returns the wait that a Retry-After header asks for. A proxy may give it as a date. */
function seconds(header: string | null): number | undefined {
  if (!header) return undefined;
  const wait = /^\d+$/.test(header) ? Number(header) : (Date.parse(header) - Date.now()) / 1000;
  return Number.isNaN(wait) ? undefined : Math.max(wait, 0);
}

/** Whether the server may have acted on a try that failed so. Below status 500, it says that it did not. */
function mayHaveArrived({ status, cause }: WellkeptError): boolean {
  if (status !== undefined) return status >= 500 || status === 200;
  return !NEVER_SENT.includes((cause as { cause?: { code?: string } } | undefined)?.cause?.code ?? "");
}

function doubted(error: WellkeptError): WellkeptError {
  const warning = "The change may have been made, so look before you repeat it.";
  if (error.code !== "conflict" && !error.message.includes(warning)) error.message += ` ${warning}`;
  error.inDoubt = true;
  return error;
}

/** Returns the milliseconds to wait before the next try, or undefined if another would not help. */
function pauseAfter({ status, retryAfter = 0 }: WellkeptError, tries: number): number | undefined {
  if ((status !== undefined && !RETRIED.includes(status)) || retryAfter > PATIENCE) return undefined;
  // The random part keeps clients that failed together from coming back together.
  return retryAfter * 1000 + Math.min(FIRST_PAUSE * 2 ** tries, LONGEST_PAUSE) * (0.5 + Math.random() / 2);
}

/** Waits for so many milliseconds, or until the signal is aborted. */
function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, milliseconds);
    signal?.addEventListener("abort", wake);
  });
}
