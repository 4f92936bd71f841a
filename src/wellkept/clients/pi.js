// Written by `wellkept connect pi`, which overwrites any edit. `wellkept disconnect pi` removes it.
import { execFile } from "node:child_process";

const HOOK = null;
const SERVER = null;
const HOOK_MILLISECONDS = 5000;
const UNAVAILABLE = "Wellkept memory is unavailable. The user can find out why with `wellkept doctor`.";

/** The context that the hook adds for an event, or null if it gave no answer. This never rejects. */
function ask(ctx, event, fields) {
  return new Promise((resolve) => {
    const input = { hook_event_name: event, session_id: ctx.sessionManager.getSessionId(), cwd: ctx.cwd, ...fields };
    const options = { cwd: ctx.cwd, timeout: HOOK_MILLISECONDS, killSignal: "SIGKILL", windowsHide: true };
    const hook = execFile(HOOK[0], HOOK.slice(1), options, (error, output) => resolve(error ? null : output));
    hook.stdin.on("error", () => {});
    hook.stdin.end(JSON.stringify(input));
  })
    .then((output) => {
      if (output === null) return null;
      const answer = JSON.parse(output || "{}");
      if (answer.systemMessage && ctx.hasUI) ctx.ui.notify(answer.systemMessage, "info");
      return answer.hookSpecificOutput?.additionalContext ?? "";
    })
    .catch(() => null);
}

export default function (pi) {
  let brief = "";

  pi.on("session_start", async (event, ctx) => {
    // The shell and the server both get this, so that what they write belongs to one run.
    const env = { WELLKEPT_CONVERSATION: `pi:${ctx.sessionManager.getSessionId()}` };
    Object.assign(process.env, env);
    try {
      if (SERVER) pi.registerMcpServer("wellkept", { command: SERVER[0], args: SERVER.slice(1), env, exposure: "direct" });
    } catch {
      // This pi has no MCP, or the user's copy of this extension has added the server already.
    }
    brief = (await ask(ctx, "SessionStart", { source: event.reason === "resume" ? "resume" : "startup" })) ?? UNAVAILABLE;
  });

  pi.on("session_compact", async (_event, ctx) => {
    brief = (await ask(ctx, "SessionStart", { source: "compact" })) || brief;
  });

  pi.on("before_agent_start", async (event, ctx) => {
    // A section of the system prompt outlasts compaction; a message does not.
    const sections = event.systemPromptOptions?.sections;
    if (brief && sections) sections.wellkept = brief;
    const content = await ask(ctx, "UserPromptSubmit", { prompt: event.prompt ?? "" });
    if (content) return { message: { customType: "wellkept", content, display: false } };
  });

  pi.on("agent_settled", async (_event, ctx) => {
    await ask(ctx, "Stop", { transcript_path: ctx.sessionManager.getSessionFile() });
  });

  pi.on("tool_result", async (event, ctx) => {
    // The result of a call within a script goes to the script, and the model would miss the notice.
    if (event.parentToolCallId) return;
    const input = { file_path: event.input?.path, ...event.input };
    const error = event.isError ? event.content.map((part) => part.text ?? "").join("\n") : undefined;
    const name = event.isError ? "PostToolUseFailure" : "PostToolUse";
    const text = await ask(ctx, name, { tool_name: event.toolName, tool_input: input, error });
    if (text) return { content: [...event.content, { type: "text", text }], structuredContent: event.structuredContent };
  });
}
