import assert from "node:assert/strict";
import { test } from "node:test";
import type Anthropic from "@anthropic-ai/sdk";
import type { ModelMessage, UIMessage } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import type OpenAI from "openai";
import type { Message } from "wellkept";
import { answer } from "./examples/ai-sdk.ts";
import { connect, support, texts } from "./server.ts";

const [asked, said] = ["Where is my parcel?", "It is in Bonn."];
const picture = Buffer.alloc(100_000);
const data = picture.toString("base64");
const url = `data:image/png;base64,${data}`;

const chat: OpenAI.ChatCompletionMessageParam[] = [
  { role: "developer", content: "Be brief." },
  {
    role: "user",
    content: [
      { type: "text", text: asked },
      { type: "image_url", image_url: { url } },
    ],
  },
  {
    role: "assistant",
    content: null,
    tool_calls: [{ id: "c", type: "function", function: { name: "track", arguments: "{}" } }],
  },
  { role: "tool", tool_call_id: "c", content: "Depot 4" },
  { role: "assistant", content: said, refusal: null },
];

const responses: OpenAI.Responses.ResponseInputItem[] = [
  {
    role: "user",
    content: [
      { type: "input_text", text: asked },
      { type: "input_image", image_url: url, detail: "auto" },
    ],
  },
  { type: "reasoning", id: "rs_1", summary: [], content: [{ type: "reasoning_text", text: "Look it up." }] },
  { type: "function_call", call_id: "c", name: "track", arguments: "{}" },
  { type: "function_call_output", call_id: "c", output: "Depot 4" },
  {
    type: "message",
    id: "msg_1",
    role: "assistant",
    status: "completed",
    content: [{ type: "output_text", text: said, annotations: [] }],
  },
];

const anthropic: Anthropic.MessageParam[] = [
  {
    role: "user",
    content: [
      { type: "image", source: { type: "base64", media_type: "image/png", data } },
      { type: "text", text: asked },
    ],
  },
  {
    role: "assistant",
    content: [
      { type: "thinking", thinking: "Look it up.", signature: "s" },
      { type: "tool_use", id: "c", name: "track", input: {} },
    ],
  },
  { role: "user", content: [{ type: "tool_result", tool_use_id: "c", content: [{ type: "text", text: "Depot 4" }] }] },
  { role: "assistant", content: said },
];

const call = { toolCallId: "c", toolName: "track" };
const model: ModelMessage[] = [
  { role: "system", content: "Be brief." },
  {
    role: "user",
    content: [
      { type: "text", text: asked },
      { type: "file", data: picture, mediaType: "image/png" },
    ],
  },
  {
    role: "assistant",
    content: [
      { type: "reasoning", text: "Look it up." },
      { type: "tool-call", ...call, input: { number: 7n } },
    ],
  },
  { role: "tool", content: [{ type: "tool-result", ...call, output: { type: "text", value: "Depot 4" } }] },
  { role: "assistant", content: [{ type: "text", text: said }] },
];

const ui: UIMessage[] = [
  {
    id: "aB3",
    role: "user",
    metadata: { sent: new Date() },
    parts: [
      { type: "text", text: asked },
      { type: "file", url, mediaType: "image/png" },
    ],
  },
  {
    id: "cD4",
    role: "assistant",
    parts: [
      { type: "step-start" },
      { type: "reasoning", text: "Look it up." },
      { type: "tool-track", toolCallId: "c", state: "output-available", input: {}, output: "Depot 4" },
      { type: "text", text: said, state: "done" },
    ],
  },
];

const shapes: Record<string, Message[]> = { chat, responses, anthropic, model, ui };

for (const [shape, messages] of Object.entries(shapes)) {
  test(`of ${shape} messages, what was said is kept once and attachments are not sent`, async () => {
    let largest = 0;
    const watched = connect({
      fetch: (url, init) => ((largest = Math.max(largest, `${init.body}`.length)), fetch(url, init)),
    });
    const user = watched.user(shape);
    await user.log("thread", messages);
    const again = await user.log("thread", messages);
    assert.deepEqual(
      again.items.map((it) => it.status),
      ["unchanged", "unchanged"],
    );
    const kept = await Array.fromAsync(user.export());
    assert.deepEqual(
      kept.map((it) => [it.speaker, it.body]),
      [
        ["user", asked],
        ["assistant", said],
      ],
    );
    assert.ok(largest < picture.length);
  });
}

test("a literal may have a time, and fields of its own, which the report names", async () => {
  const [user, time] = [support.user("literal"), new Date("2026-03-02T10:00:00Z")];
  const { items } = await user.log("thread", [{ speaker: "Dana", text: asked, time, channel: "sms" }]);
  assert.equal(items[0].reason, "left out: channel");
  assert.deepEqual(new Date((await user.read(items[0].path)).time!), time);
});

test("the AI SDK example recalls in one thread what was said in another", async () => {
  const scripted = new MockLanguageModelV4({
    doGenerate: ["Noted.", "You are welcome.", "Pro."].map((text) => ({
      content: [{ type: "text", text }],
      finishReason: { unified: "stop", raw: undefined },
      usage: {
        inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 },
        outputTokens: { total: 1, text: 1, reasoning: 0 },
      },
      warnings: [],
    })),
  });
  const user = support.user("customer");
  const history = await answer(scripted, user, "ticket-1", "I'm on the Pro plan.");
  await answer(scripted, user, "ticket-1", "Thanks.", history);
  await answer(scripted, user, "ticket-2", "Which plan am I on?");

  const [system] = scripted.doGenerateCalls[2].prompt;
  assert.equal(system.role, "system");
  assert.match(`${system.content}`, /on the Pro plan/);
  const turns = ["I'm on the Pro plan.", "Noted.", "Thanks.", "You are welcome.", "Which plan am I on?", "Pro."];
  assert.deepEqual(await texts(user), turns);
});
