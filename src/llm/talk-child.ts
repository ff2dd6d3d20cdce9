/** The process that runs a talking model. llama.cpp keeps what it has read, and reads only what differs. */
import {
  type ChatHistoryItem,
  type GbnfJsonObjectSchema,
  JinjaTemplateChatWrapper,
  LlamaChat,
  type LlamaModel,
  resolveChatWrapper,
} from "node-llama-cpp";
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
  chat = new LlamaChat({ contextSequence, chatWrapper: wrapperFor(contextSequence.model) });
  return undefined;
});

/** The stock ChatML wrapper starts with a start token even for a model that takes none. */
function wrapperFor(model: LlamaModel) {
  const stock = resolveChatWrapper(model);
  const template = model.fileInfo.metadata.tokenizer.chat_template;
  const isWrong = stock.wrapperName === "ChatML" && !model.tokens.shouldPrependBosToken;
  return isWrong && template ? new JinjaTemplateChatWrapper({ template, tokenizer: model.tokenizer }) : stock;
}

function isJson(text: string): boolean {
  try {
    return JSON.parse(text) instanceof Object;
  } catch {
    return false;
  }
}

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
  // The grammar wants blank lines after the object, and each would cost a pass.
  const whole = new AbortController();
  let written = "";
  const before = sequence.tokenMeter.getState();
  const { response } = await talker.generateResponse([...history, { type: "model", response: [] }], {
    grammar: await model.llama.createGrammarForJsonSchema(request.schema as GbnfJsonObjectSchema),
    temperature: request.temperature,
    maxTokens: request.outputTokensMax,
    signal: AbortSignal.any([signal, whole.signal]),
    stopOnAbortSignal: true,
    onToken,
    onTextChunk(text) {
      written += text;
      if (isJson(written)) whole.abort();
    },
  });
  signal.throwIfAborted();
  const used = sequence.tokenMeter.diff(before);
  return { text: response, promptTokens: used.usedInputTokens, outputTokens: used.usedOutputTokens };
}
