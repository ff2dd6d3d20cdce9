/** llama.cpp's block formats: 32 weights share one 16-bit scale. */
import { f16round, setFloat16 } from "@petamoriken/float16";

const blockWeights = 32;

export interface TensorFormat {
  ggmlType: number;
  /** GGUF's `general.file_type` when most tensors have this format. */
  fileType: number;
  bytesPerWeight: number;
  encode(weights: Float32Array): Uint8Array;
}

export const formats = {
  f32: {
    ggmlType: 0,
    fileType: 0,
    bytesPerWeight: 4,
    encode: (weights) => new Uint8Array(weights.buffer, weights.byteOffset, weights.byteLength),
  },
  q8_0: blockFormat(8, 7, 34, (weights, first, out, at) => {
    const scale = f16round(Math.abs(extreme(weights, first)) / 127);
    for (let i = 0; i < blockWeights; i++) {
      out[at + i] = level(weights[first + i] as number, scale, -127, 127);
    }
    return scale;
  }),
  q4_0: blockFormat(2, 2, 18, (weights, first, out, at) => {
    const scale = f16round(extreme(weights, first) / -8);
    for (let i = 0; i < blockWeights / 2; i++) {
      const low = level(weights[first + i] as number, scale, -8, 7) + 8;
      const high = level(weights[first + i + blockWeights / 2] as number, scale, -8, 7) + 8;
      out[at + i] = low | (high << 4);
    }
    return scale;
  }),
} satisfies Record<string, TensorFormat>;

export type Quantisation = keyof typeof formats;

/** `pack` writes one block's levels at `at` and returns its scale. */
function blockFormat(
  ggmlType: number,
  fileType: number,
  blockBytes: number,
  pack: (weights: Float32Array, first: number, out: Uint8Array, at: number) => number,
): TensorFormat {
  const bytesPerWeight = blockBytes / blockWeights;
  const encode = (weights: Float32Array) => {
    const out = new Uint8Array(weights.length * bytesPerWeight);
    const view = new DataView(out.buffer);
    for (let first = 0, at = 0; first < weights.length; first += blockWeights, at += blockBytes) {
      setFloat16(view, at, pack(weights, first, out, at + 2), true);
    }
    return out;
  };
  return { ggmlType, fileType, bytesPerWeight, encode };
}

/** The block's weight that is furthest from zero, with its sign. */
function extreme(weights: Float32Array, first: number): number {
  let found = 0;
  for (let i = first; i < first + blockWeights; i++) {
    const weight = weights[i] as number;
    if (Math.abs(weight) > Math.abs(found)) found = weight;
  }
  return found;
}

function level(weight: number, scale: number, lowest: number, highest: number): number {
  if (scale === 0) return 0;
  return Math.max(lowest, Math.min(highest, Math.floor(weight / scale + 0.5)));
}
