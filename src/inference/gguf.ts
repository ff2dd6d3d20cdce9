/** The header of a GGUF file, version 3. Tensor data follows it, each tensor padded by `padding`. */

export type GgufValue = string | boolean | number | { float: number } | string[] | Int32Array;

export interface GgufTensor {
  name: string;
  /** Outermost dimension first, as in safetensors. */
  shape: readonly number[];
  ggmlType: number;
  bytes: number;
}

const alignmentBytes = 32;
const types = { uint32: 4, int32: 5, float32: 6, bool: 7, string: 8, array: 9 };

export function padding(bytes: number): Buffer {
  return Buffer.alloc((alignmentBytes - (bytes % alignmentBytes)) % alignmentBytes);
}

export function ggufHeader(metadata: Record<string, GgufValue>, tensors: GgufTensor[]): Buffer {
  const entries = Object.entries(metadata);
  const parts = [Buffer.from("GGUF"), uint32(3), uint64(tensors.length), uint64(entries.length)];
  for (const [key, value] of entries) parts.push(text(key), Buffer.concat(typed(value)));
  let offset = 0;
  for (const { name, shape, ggmlType, bytes } of tensors) {
    const dimensions = [...shape].reverse().map(uint64);
    parts.push(text(name), uint32(shape.length), ...dimensions, uint32(ggmlType), uint64(offset));
    offset += bytes + padding(bytes).length;
  }
  const header = Buffer.concat(parts);
  return Buffer.concat([header, padding(header.length)]);
}

function typed(value: GgufValue): Buffer[] {
  if (typeof value === "string") return [uint32(types.string), text(value)];
  if (typeof value === "boolean") return [uint32(types.bool), Buffer.of(Number(value))];
  if (typeof value === "number") return [uint32(types.uint32), uint32(value)];
  if ("float" in value) return [uint32(types.float32), raw(Float32Array.of(value.float))];
  const [type, items] = Array.isArray(value)
    ? [types.string, Buffer.concat(value.map(text))]
    : [types.int32, raw(value)];
  return [uint32(types.array), uint32(type), uint64(value.length), items];
}

function text(value: string): Buffer {
  const bytes = Buffer.from(value);
  return Buffer.concat([uint64(bytes.length), bytes]);
}

// GGUF is little-endian, as is every machine that llama.cpp has builds for.
const raw = (array: ArrayBufferView): Buffer => Buffer.from(array.buffer);
const uint32 = (value: number) => raw(Uint32Array.of(value));
const uint64 = (value: number) => raw(BigUint64Array.of(BigInt(value)));
