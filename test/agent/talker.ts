import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { startRuntime } from "../support/runtime.js";

export const step = (tool, input) => JSON.stringify({ tool, input });
export const says = (text) => step("say", text);

/** An OpenAI-compatible server that gives the answers in order, repeating the last. For control flow only. */
export async function scriptedServer(...answers: (string | ((response) => void))[]) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const answer =
      answers[
        Math.min(requests.push({ ...(await json(request)), headers: request.headers }), answers.length) - 1
      ];
    if (typeof answer !== "string") return answer(response);
    for (const content of [answer.slice(0, 5), answer.slice(5)])
      response.write(`data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`);
    response.end("data: [DONE]\n\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const shown = (index) =>
    requests
      .at(index)
      .messages.map(({ content }) => content)
      .join("\n");
  return { url: `http://127.0.0.1:${server.address().port}/v1`, requests, shown };
}

export const devices = {
  mixer: { kind: "switch", name: "Dough Mixer", safety: { max_on: "10m" } },
  hatch: { kind: "lock", name: "Flour Hatch", sim: { state: { locked: true } } },
  proofer: {
    kind: "sensor",
    class: "temperature",
    name: "Proofer Temperature",
    unit: "°C",
    sim: { state: { value: 27 } },
  },
};

export async function startTalking(answers, { model = {}, talk = {}, ...config } = {}, options = {}) {
  const server = await scriptedServer(...answers);
  const started = await startRuntime(
    {
      devices,
      memory: { embeddings: false },
      talk: { models: { main: { use: server.url, ...model } }, ...talk },
      ...config,
    },
    options,
  );
  await started.clock.advance(0);
  const ask = (text, rest = {}) => started.runtime.ask({ text, ...rest });
  return { ...started, ...server, ask };
}
