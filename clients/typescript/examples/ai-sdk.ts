// One turn of a support bot on the Vercel AI SDK: recall, answer, and keep what was said.

import { generateText, type LanguageModel, type ModelMessage } from "ai";
import type { Memory } from "wellkept";

/** Answers the user's `question` in a thread, and returns the thread's history with this turn added. */
export async function answer(
  model: LanguageModel,
  user: Memory,
  thread: string,
  question: string,
  history: ModelMessage[] = [],
): Promise<ModelMessage[]> {
  const memory = await user.context(question, { tokens: 800 });
  const asked: ModelMessage[] = [...history, { role: "user", content: question }];
  const { responseMessages } = await generateText({
    model,
    instructions: `You are a support agent.\n\n${memory.text}`,
    messages: asked,
  });
  const messages = [...asked, ...responseMessages];
  await user.log(thread, messages); // Only what is new is stored.
  return messages;
}
