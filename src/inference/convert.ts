/**
 * SmolLM2's or SmolLM3's safetensors, and any LoRA adapter, become one GGUF, a slice of a tensor at a time so that a
 * small board has the memory. The arithmetic is the same everywhere, so the result has a known hash.
 */
import { readFile } from "node:fs/promises";
import { type GgufValue, ggufHeader, padding } from "./gguf.js";
import { formats, type Quantisation } from "./quantise.js";
import { openSafetensors, type Safetensors } from "./safetensors.js";

export interface Conversion {
  weightsPaths: string[];
  configPath: string;
  tokenizerPath: string;
  /** Without one, the result is the publisher's chat model. */
  adapterPath?: string;
  quantisation: Quantisation;
  /** For the token table, which also scores the output, and so loses the most by rounding. */
  embeddings?: Quantisation;
}

interface LlamaConfig {
  model_type: keyof typeof families;
  hidden_size: number;
  intermediate_size: number;
  max_position_embeddings: number;
  num_attention_heads: number;
  num_hidden_layers: number;
  num_key_value_heads: number;
  rms_norm_eps: number;
  rope_theta: number;
  bos_token_id: number;
  eos_token_id: number;
}

interface TokenizerFile {
  added_tokens: { id: number; content: string; special: boolean }[];
  model: { vocab: Record<string, number>; merges: (string | [string, string])[] };
}

const ggufNames = {
  "model.embed_tokens": "token_embd",
  "model.norm": "output_norm",
  "model.layers": "blk",
  input_layernorm: "attn_norm",
  post_attention_layernorm: "ffn_norm",
  "self_attn.q_proj": "attn_q",
  "self_attn.k_proj": "attn_k",
  "self_attn.v_proj": "attn_v",
  "self_attn.o_proj": "attn_output",
  "mlp.gate_proj": "ffn_gate",
  "mlp.up_proj": "ffn_up",
  "mlp.down_proj": "ffn_down",
};
const headsPerSlice = 4;
const chatMl = (answerStart: string) =>
  "{% for m in messages %}{{ '<|im_start|>' + m['role'] + '\n' + m['content'] + '<|im_end|>\n' }}{% endfor %}" +
  `{% if add_generation_prompt %}{{ '<|im_start|>assistant\n${answerStart}' }}{% endif %}`;

/** By the architecture, which the publisher and llama.cpp name alike. An empty thought keeps SmolLM3 from thinking. */
const families = {
  llama: { name: "SmolLM2 Instruct", splitter: "smollm", template: chatMl("") },
  smollm3: { name: "SmolLM3", splitter: "smaug-bpe", template: chatMl("<think>\n\n</think>\n") },
};

/** Yields the bytes of the GGUF in order. */
export async function* convertToGguf(conversion: Conversion): AsyncGenerator<Uint8Array> {
  const config: LlamaConfig = JSON.parse(await readFile(conversion.configPath, "utf8"));
  const { quantisation, embeddings } = conversion;
  const headRows = config.hidden_size / config.num_attention_heads;
  const shards = await Promise.all(conversion.weightsPaths.map(openSafetensors));
  const adapter = conversion.adapterPath ? await openSafetensors(conversion.adapterPath) : undefined;
  try {
    const tensors = shards.flatMap((base) =>
      [...base.shapes].map(([source, shape]) => {
        const format =
          formats[
            shape.length === 1 ? "f32" : (source.includes("embed_tokens") && embeddings) || quantisation
          ];
        const name = Object.entries(ggufNames).reduce((n, [from, to]) => n.replace(from, to), source);
        const weights = shape.reduce((product, size) => product * size);
        return { base, source, name, shape, weights, bytes: weights * format.bytesPerWeight, ...format };
      }),
    );
    yield ggufHeader(await describeModel(config, conversion), tensors);
    for (const { base, source, name, shape, weights, bytes, encode } of tensors) {
      const columns = shape.at(-1) as number;
      const sliceWeights = headsPerSlice * headRows * columns;
      const factors = adapter && (await adapterFactors(adapter, source));
      for (let start = 0; start < weights; start += sliceWeights) {
        const slice = await base.read(source, start, Math.min(sliceWeights, weights - start));
        if (factors) addProduct(slice, start / columns, columns, factors);
        yield encode(/attn_[qk]\./.test(name) ? interleaveHeads(slice, headRows, columns) : slice);
      }
      yield padding(bytes);
    }
  } finally {
    await Promise.all([...shards, adapter].map((file) => file?.close()));
  }
}

async function describeModel(
  config: LlamaConfig,
  { tokenizerPath, adapterPath, quantisation }: Conversion,
): Promise<Record<string, GgufValue>> {
  const { model, added_tokens }: TokenizerFile = JSON.parse(await readFile(tokenizerPath, "utf8"));
  const tokens: string[] = [];
  for (const [token, id] of Object.entries(model.vocab)) tokens[id] = token;
  for (const { id, content } of added_tokens) tokens[id] = content;
  const [normalToken, controlToken, addedToken] = [1, 3, 4];
  const tokenTypes = new Int32Array(tokens.length).fill(normalToken);
  for (const { id, special } of added_tokens) tokenTypes[id] = special ? controlToken : addedToken;
  const architecture = config.model_type;
  const { name, splitter, template } = families[architecture];
  return {
    "general.architecture": architecture,
    "general.name": adapterPath ? "Bridle acting model" : name,
    "general.file_type": formats[quantisation].fileType,
    [`${architecture}.block_count`]: config.num_hidden_layers,
    [`${architecture}.context_length`]: config.max_position_embeddings,
    [`${architecture}.embedding_length`]: config.hidden_size,
    [`${architecture}.feed_forward_length`]: config.intermediate_size,
    [`${architecture}.attention.head_count`]: config.num_attention_heads,
    [`${architecture}.attention.head_count_kv`]: config.num_key_value_heads,
    [`${architecture}.attention.layer_norm_rms_epsilon`]: { float: config.rms_norm_eps },
    [`${architecture}.rope.freq_base`]: { float: config.rope_theta },
    "tokenizer.ggml.model": "gpt2",
    "tokenizer.ggml.pre": splitter,
    "tokenizer.ggml.tokens": tokens,
    "tokenizer.ggml.token_type": tokenTypes,
    "tokenizer.ggml.merges": model.merges.map((merge) => [merge].flat().join(" ")),
    "tokenizer.ggml.bos_token_id": config.bos_token_id,
    "tokenizer.ggml.eos_token_id": config.eos_token_id,
    "tokenizer.ggml.add_bos_token": Boolean(adapterPath),
    ...(!adapterPath && { "tokenizer.chat_template": template }),
  };
}

interface Factors {
  /** Rank by columns. */
  a: Float32Array;
  /** Rows by rank. */
  b: Float32Array;
}

async function adapterFactors(adapter: Safetensors, source: string): Promise<Factors | undefined> {
  const name = (factor: string) => source.replace(/weight$/, `lora_${factor}.weight`);
  if (!adapter.shapes.has(name("A"))) return undefined;
  return { a: await adapter.read(name("A")), b: await adapter.read(name("B")) };
}

/** Adds b·a to a slice of rows, four ranks at a time to save trips through memory. */
function addProduct(slice: Float32Array, firstRow: number, columns: number, { a, b }: Factors) {
  const rank = a.length / columns;
  if (rank % 4 !== 0) throw new Error(`The adapter's rank is ${rank}, not a multiple of 4`);
  for (let row = 0; row * columns < slice.length; row++) {
    for (let r = 0; r < rank; r += 4) {
      const at = (firstRow + row) * rank + r;
      const b0 = b[at] as number;
      const b1 = b[at + 1] as number;
      const b2 = b[at + 2] as number;
      const b3 = b[at + 3] as number;
      for (let i = row * columns, j = r * columns; j < (r + 1) * columns; i++, j++) {
        slice[i] =
          (slice[i] as number) +
          b0 * (a[j] as number) +
          b1 * (a[j + columns] as number) +
          b2 * (a[j + 2 * columns] as number) +
          b3 * (a[j + 3 * columns] as number);
      }
    }
  }
}

/** The publisher's rotary embedding pairs a head's two halves; llama.cpp's pairs neighbours. */
function interleaveHeads(slice: Float32Array, headRows: number, columns: number): Float32Array {
  const result = new Float32Array(slice.length);
  for (let row = 0; row * columns < slice.length; row++) {
    const inHead = row % headRows;
    const from = row - inHead + (inHead >> 1) + (inHead % 2) * (headRows / 2);
    result.set(slice.subarray(from * columns, (from + 1) * columns), row * columns);
  }
  return result;
}
