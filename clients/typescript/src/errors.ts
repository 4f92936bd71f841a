import type { Schemas } from "./types.js";

/** The server's codes, and "timeout". A server that cannot be reached is "unavailable". */
export type ErrorCode = Schemas["Failure"]["error"]["code"] | "timeout";

/** A call failed. `code` is stable, and the message says what to do next. */
export class WellkeptError extends Error {
  override readonly name = "WellkeptError";
  readonly code: ErrorCode;
  /** The HTTP status, if there was an answer. */
  readonly status: number | undefined;
  /** The seconds that the server asked to wait, if it did. */
  readonly retryAfter: number | undefined;
  /** Whether this is a write that may have been made all the same, since a try went unanswered. */
  inDoubt = false;

  constructor(
    code: ErrorCode,
    message: string,
    details: { status?: number; retryAfter?: number; cause?: unknown } = {},
  ) {
    super(message, "cause" in details ? { cause: details.cause } : {});
    this.code = code;
    this.status = details.status;
    this.retryAfter = details.retryAfter;
  }
}
