// Checks of what the server cannot check, because a URL or JSON would turn it into something else on the way.

import { WellkeptError } from "./errors.js";

/** Returns `value` if it is text that a URL carries unchanged, and not empty. Throws otherwise. */
export function name(value: unknown, what: string): string {
  if (typeof value !== "string" || value === "") {
    const given = value === "" ? "empty" : value == null ? value : `of type ${typeof value}`;
    throw new WellkeptError("invalid", `${what} is ${given}. Give it as text.`);
  }
  return wellFormed(value, what); // A URL has one stand-in for every broken character, so two names would become one.
}

/** Returns text, or throws if it holds half of a character, as `slice` can leave. UTF-8 has no form for that. */
export function wellFormed(text: string, what: string): string {
  if (!/\p{Surrogate}/u.test(text)) return text;
  throw new WellkeptError("invalid", `${what} holds half of a surrogate pair. Mend it with toWellFormed().`);
}

/** Returns a path encoded for a URL, or throws. fetch resolves dots, so `../space` would reach another route. */
export function urlPath(path: unknown, what: string): string {
  const segments = name(path, what).split("/");
  if (segments.some((it) => it === "" || it === "." || it === "..")) {
    throw new WellkeptError("invalid", `${what} has a part that is empty, "." or "..". Leave that out.`);
  }
  return segments.map(encodeURIComponent).join("/");
}

/** Throws if a filter on metadata has a key with no value. JSON would drop the key, and more notes would match. */
export function checkFilter(metadata: object | null | undefined): void {
  for (const [key, value] of Object.entries(metadata ?? {})) {
    if (value === undefined) {
      throw new WellkeptError(
        "invalid",
        `metadata.${key} is undefined. Give it a value, or leave it out of the filter.`,
      );
    }
  }
}
