/** Reads the weights out of an ONNX file whose hash has been checked. Numbers are onnx.proto's field tags. */
import { readFileSync } from "node:fs";
import { PbfReader } from "pbf";

export interface StoredTensor {
  dims: number[];
  values: Float32Array | Uint8Array | Int8Array;
}

export interface Weights {
  tensor(name: string): StoredTensor;
  /** The exporter gave most matrices numbers for names, so they are found by the node that uses them. */
  operandOf(node: string): string;
  has(node: string): boolean;
}

export const elementTypes = { float32: 1, uint8: 2, int8: 3, int32: 6, int64: 7 } as const;

export function readWeights(path: string): Weights {
  const tensors = new Map<string, StoredTensor>();
  const operands = new Map<string, string | undefined>();

  function readGraph(tag: number, _result: unknown, reader: PbfReader): void {
    if (tag === 1) {
      const { name, inputs } = reader.readMessage(readNode, { name: "", inputs: [] });
      operands.set(name, inputs[1]);
    } else if (tag === 5) {
      const stored = reader.readMessage(readTensor, { name: "", dims: [], type: 0, listed: [] });
      tensors.set(stored.name, { dims: stored.dims, values: valuesOf(stored) });
    }
  }
  function readNode(tag: number, node: { name: string; inputs: string[] }, reader: PbfReader): void {
    if (tag === 1) node.inputs.push(reader.readString());
    else if (tag === 3) node.name = reader.readString();
    else if (tag === 5) reader.readMessage(graphAt(6), undefined);
  }
  const graphAt = (wanted: number) => (tag: number, _result: unknown, reader: PbfReader) => {
    if (tag === wanted) reader.readMessage(readGraph, undefined);
  };
  new PbfReader(readFileSync(path)).readFields(graphAt(7), undefined);

  const found = <T>(value: T | undefined, name: string): T => {
    if (value === undefined) throw new Error(`${path} has no ${name}`);
    return value;
  };
  return {
    tensor: (name) => found(tensors.get(name), name),
    operandOf: (node) => found(operands.get(node), node),
    has: (node) => operands.has(node),
  };
}

interface TensorMessage {
  name: string;
  dims: number[];
  type: number;
  listed: number[];
  raw?: Uint8Array;
}

function readTensor(tag: number, tensor: TensorMessage, reader: PbfReader): void {
  if (tag === 1) reader.readPackedVarint(tensor.dims);
  else if (tag === 2) tensor.type = reader.readVarint();
  else if (tag === 4) reader.readPackedFloat(tensor.listed);
  else if (tag === 5) reader.readPackedVarint(tensor.listed, true);
  else if (tag === 8) tensor.name = reader.readString();
  else if (tag === 9) tensor.raw = reader.readBytes();
}

function valuesOf({ type, raw, listed }: TensorMessage): StoredTensor["values"] {
  if (!raw) return Float32Array.from(listed);
  // Copied, because floats must be aligned.
  if (type === elementTypes.float32) return new Float32Array(new Uint8Array(raw).buffer);
  return type === elementTypes.int8 ? new Int8Array(raw.buffer, raw.byteOffset, raw.length) : raw;
}
