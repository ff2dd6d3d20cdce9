/** Reads rows of a tensor from a safetensors file without loading the rest. */
import { open } from "node:fs/promises";
import { getFloat16 } from "@petamoriken/float16";

interface StoredTensor {
  dtype: string;
  shape: number[];
  data_offsets: [number, number];
}

export interface Safetensors {
  readonly shapes: ReadonlyMap<string, readonly number[]>;
  /** Values `start` up to `start + count` in row order, or all of them. */
  read(name: string, start?: number, count?: number): Promise<Float32Array>;
  close(): Promise<void>;
}

/** For files whose hash has been checked: it trusts the header. */
export async function openSafetensors(path: string): Promise<Safetensors> {
  const file = await open(path);
  const bytesAt = async (position: number, length: number) =>
    (await file.read(Buffer.alloc(length), 0, length, position)).buffer;
  const headerBytes = Number((await bytesAt(0, 8)).readBigUInt64LE());
  const header: Record<string, StoredTensor> = JSON.parse(String(await bytesAt(8, headerBytes)));
  const tensors = new Map(Object.entries(header).filter(([name]) => name !== "__metadata__"));
  return {
    shapes: new Map([...tensors].map(([name, { shape }]) => [name, shape])),
    async read(name, start = 0, count) {
      const tensor = tensors.get(name);
      const widen = tensor && wideners[tensor.dtype];
      if (!widen) throw new Error(`${path} has no 16-bit tensor named ${name}`);
      const [begin, end] = tensor.data_offsets;
      const length = count === undefined ? end - begin : count * 2;
      const bytes = await bytesAt(8 + headerBytes + begin + start * 2, length);
      return widen(new Uint16Array(bytes.buffer, bytes.byteOffset, length / 2));
    },
    close: () => file.close(),
  };
}

const wideners: Record<string, (stored: Uint16Array) => Float32Array> = {
  BF16(stored) {
    const bits = new Uint32Array(stored);
    for (let i = 0; i < bits.length; i++) bits[i] = (bits[i] as number) << 16;
    return new Float32Array(bits.buffer);
  },
  F16(stored) {
    const view = new DataView(stored.buffer, stored.byteOffset);
    return new Float32Array(stored.length).map((_, i) => getFloat16(view, i * 2, true));
  },
};
