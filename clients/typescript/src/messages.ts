import { WellkeptError } from "./errors.js";

/**
 * One turn of a conversation: a `role` with `content` or `parts`, or a `speaker` with `text`.
 * OpenAI's and Anthropic's messages fit, as do the AI SDK's `ModelMessage` and `UIMessage`.
 */
export interface Message {
  role?: string;
  content?: unknown;
  parts?: readonly unknown[];
  type?: string | null;
  speaker?: string | null;
  /** A string. The type is wider because an item of OpenAI's Responses API has other things under this name. */
  text?: unknown;
  id?: string | number | null;
  time?: string | Date | null;
  /** A small JSON object. */
  metadata?: unknown;
}

/** Returns messages whose parts have only their type and text. The server keeps no more, and a file may be huge. */
export function withoutAttachments(messages: readonly Message[]): Record<string, unknown>[] {
  if (!Array.isArray(messages) || !messages.every(isObject)) {
    throw new WellkeptError(
      "invalid",
      'the messages are not an array of objects. Give [{ role: "user", content: "…" }].',
    );
  }
  return messages.map((message) => ({
    ...message,
    content: textOnly(message.content),
    parts: textOnly(message.parts),
  }));
}

function textOnly(parts: unknown): unknown {
  if (!Array.isArray(parts)) return parts;
  return parts.map((it) => (isObject(it) ? { type: it.type, text: it.text, refusal: it.refusal } : it));
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}
