/** A chat model behind an OpenAI-compatible server. */
import { setTimeout as sleep } from "node:timers/promises";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { formatDuration, secondMs } from "../core/duration.js";
import { BridleError, messageOf } from "../core/errors.js";
import type { ChatAnswer, ChatRequest, TalkingModel } from "./talking-model.js";

export interface ServerOptions {
  /** Up to and including `/v1`. */
  url: string;
  name?: string;
  token?: string;
  /** The longest that the server may say nothing. */
  silenceMaxMs: number;
  takesSchema: boolean;
}

type Body = NonNullable<Response["body"]>;

interface Chunk {
  choices?: { delta?: { content?: string | null }; finish_reason?: string | null }[];
  usage?: { prompt_tokens: number; completion_tokens: number } | null;
  error?: { message?: string };
}

const triesMax = 3;
const waitMaxMs = 10 * secondMs;
/** A model that cannot be told not to think spends these before its answer. */
const thinkingTokensMax = 2_000;
/** Bounds the answer of a server that takes no limit. */
const answerLengthMax = 20_000;

/** Servers differ in which of these they take. One that a server's error names is left out from then on. */
const optionalParameters = ({ temperature, outputTokensMax }: ChatRequest) => ({
  max_completion_tokens: outputTokensMax + thinkingTokensMax,
  temperature,
  stream_options: { include_usage: true },
  // Two ways to say that it should not think: Ollama's and OpenAI's, then llama.cpp's and vLLM's.
  reasoning_effort: "none",
  chat_template_kwargs: { enable_thinking: false },
});

export function serverModel(options: ServerOptions): TalkingModel {
  const refused = new Set<string>();
  return {
    async chat(request, signal) {
      const silent = new AbortController();
      const silence = new Error(`it said nothing for ${formatDuration(options.silenceMaxMs)}`);
      const watchdog = setTimeout(() => silent.abort(silence), options.silenceMaxMs);
      const either = AbortSignal.any([signal, silent.signal]);
      try {
        return await readStream(await post(options, request, refused, either), () => watchdog.refresh());
      } catch (error) {
        signal.throwIfAborted();
        const cause = messageOf(silent.signal.reason ?? Object(error).cause ?? error);
        throw new BridleError(
          "model_unavailable",
          `The server at ${new URL(options.url).host} failed: ${cause}.`,
        );
      } finally {
        clearTimeout(watchdog);
        silent.abort();
      }
    },
    close: async () => {},
  };
}

async function post(
  options: ServerOptions,
  request: ChatRequest,
  refused: Set<string>,
  signal: AbortSignal,
): Promise<Body> {
  const { url, name, token, takesSchema } = options;
  const optional = Object.entries(optionalParameters(request)).filter(([key]) => !refused.has(key));
  const body = JSON.stringify({
    model: name ?? "default",
    messages: request.messages,
    stream: true,
    ...Object.fromEntries(optional),
    ...(takesSchema && {
      response_format: { type: "json_schema", json_schema: { name: "step", schema: request.schema } },
    }),
  });
  const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
  const address = `${url.replace(/\/+$/, "").replace(/^(\w+:\/\/[^/]+)$/, "$1/v1")}/chat/completions`;
  for (let attempt = 1; ; attempt++) {
    const response = await fetch(address, { method: "POST", headers, body, signal, redirect: "error" });
    if (response.ok && response.body) return response.body;
    const said = (await response.text()).replace(/\s+/g, " ").slice(0, 200);
    const named = [400, 422].includes(response.status) ? optional.filter(([key]) => said.includes(key)) : [];
    for (const [key] of named) refused.add(key);
    if (named.length > 0) return post(options, request, refused, signal);
    const waitMs = Number(response.headers.get("retry-after")) * secondMs || 250 * 2 ** attempt;
    if (![429, 503].includes(response.status) || attempt === triesMax || waitMs > waitMaxMs)
      throw new Error(`HTTP ${response.status} ${said}`.trim());
    await sleep(waitMs, undefined, { signal });
  }
}

async function readStream(body: Body, onLife: () => void): Promise<ChatAnswer> {
  const answer = { text: "", promptTokens: 0, outputTokens: 0 };
  let isWhole = false;
  for await (const { data } of body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream({ maxBufferSize: 2 ** 20 }))) {
    onLife();
    if (data === "[DONE]") return answer;
    const { choices: [choice] = [], usage, error }: Chunk = JSON.parse(data);
    if (error) throw new Error(error.message ?? "it reported an error");
    answer.text += choice?.delta?.content ?? "";
    isWhole ||= Boolean(choice?.finish_reason);
    if (choice?.finish_reason === "length" && !answer.text.trim())
      throw new Error("the model spent all its tokens on thinking");
    if (usage)
      Object.assign(answer, { promptTokens: usage.prompt_tokens, outputTokens: usage.completion_tokens });
    if (answer.text.length > answerLengthMax) throw new Error("its answer was too long");
  }
  if (!isWhole) throw new Error("its stream ended before the answer did");
  return answer;
}
