/** The process that turns sentences into vectors. */
import { readFileSync } from "node:fs";
import { Tokenizer } from "@huggingface/tokenizers";
import { integers, openSession, type Session } from "../inference/onnx.js";
import { serve } from "../inference/serve.js";

const tokensMax = 256;
let model: { session: Session; tokenizer: Tokenizer } | undefined;

serve<{ paths: [string, string, string] } | { texts: string[] }>(async (request) => {
  if ("paths" in request) {
    const [weights, ...settings] = request.paths;
    const [vocabulary, config] = settings.map((path) => JSON.parse(readFileSync(path, "utf8")));
    model = { session: await openSession(weights, 1), tokenizer: new Tokenizer(vocabulary, config) };
    return undefined;
  }
  const vectors: Int8Array[] = [];
  if (model) for (const text of request.texts) vectors.push(await embed(text, model));
  return vectors;
});

async function embed(text: string, { session, tokenizer }: NonNullable<typeof model>): Promise<Int8Array> {
  const ids: number[] = tokenizer.encode(text.slice(0, 2_000)).ids.slice(0, tokensMax);
  const row = (values: number[]) => integers(values, [1, ids.length]);
  const { last_hidden_state: states } = await session.run({
    input_ids: row(ids),
    attention_mask: row(ids.map(() => 1)),
    token_type_ids: row(ids.map(() => 0)),
  });
  const data = states?.data as Float32Array;
  const sum = new Float32Array(data.length / ids.length);
  for (let at = 0; at < data.length; at++)
    sum[at % sum.length] = (sum[at % sum.length] as number) + (data[at] as number);
  const scale = 256 / Math.hypot(...sum);
  return Int8Array.from(sum, (value) => Math.max(-127, Math.min(127, Math.round(value * scale))));
}
