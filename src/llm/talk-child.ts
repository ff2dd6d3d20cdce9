/** The process that runs a talking model. llama.cpp keeps what it has read, and reads only what differs. */
import { type ChatHistoryItem, type GbnfJsonObjectSchema, LlamaChat } from "node-llama-cpp";
import { BridleError, messageOf } from "../core/errors.js";
import { type LlamaOptions, loadSequence } from "../inference/llama.js";
import { serve } from "../inference/serve.js";
import type { ChatAnswer, ChatRequest } from "./talking-model.js";

let chat: LlamaChat | undefined;

serve<LlamaOptions | ChatRequest>(async (request, signal, report) => {
  if ("messages" in request) return chat && answer(chat, request, signal, () => report());
  const contextSequence = await loadSequence(request).catch((error) => {
    throw new BridleError(
      "model_unavailable",
      `llama.cpp could not load ${request.path} (${messageOf(error)}).`,
    );
  });
  chat = new LlamaChat({ contextSequence });
  return undefined;
});

async function answer(
  talker: LlamaChat,
  request: ChatRequest,
  signal: AbortSignal,
  onToken: () => void,
): Promise<ChatAnswer> {
  const { sequence, model } = talker;
  const history = request.messages.map(
    ({ role, content }): ChatHistoryItem =>
      role === "assistant" ? { type: "model", response: [content] } : { type: role, text: content },
  );
  const before = sequence.tokenMeter.getState();
  const { response } = await talker.generateResponse([...history, { type: "model", response: [] }], {
    grammar: await model.llama.createGrammarForJsonSchema(request.schema as GbnfJsonObjectSchema),
    temperature: request.temperature,
    maxTokens: request.outputTokensMax,
    signal,
    onToken,
  });
  const used = sequence.tokenMeter.diff(before);
  return { text: response, promptTokens: used.usedInputTokens, outputTokens: used.usedOutputTokens };
}
