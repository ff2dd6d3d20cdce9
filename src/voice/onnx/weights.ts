/** Reads the weights and nodes of an ONNX file whose hash has been checked. Numbers are onnx.proto's field tags. */
import { readFileSync } from "node:fs";
import { PbfReader } from "pbf";

export interface StoredTensor {
  dims: number[];
  values: Float32Array | Uint8Array | Int8Array;
}

/** `bytes` is the message as the file has it. */
export interface StoredNode {
  name: string;
  inputs: string[];
  outputs: string[];
  bytes: Uint8Array;
}

export interface Weights {
  /** Each comes after those that feed it. */
  nodes: StoredNode[];
  /** The message that holds a tensor, if the name is that of one. */
  bytesOf(name: string): Uint8Array | undefined;
  tensor(name: string): StoredTensor;
  /** The exporter gave most matrices numbers for names, so they are found by the node that uses them. */
  operandOf(node: string): string;
  has(node: string): boolean;
}

export const elementTypes = { float32: 1, uint8: 2, int8: 3, int32: 6, int64: 7 } as const;

export function readWeights(path: string): Weights {
  const tensors = new Map<string, Uint8Array>();
  const nodes: StoredNode[] = [];
  const parseTensor = (bytes: Uint8Array) =>
    new PbfReader(bytes).readFields(readTensor, { name: "", dims: [], type: 0, listed: [] });

  function readGraph(tag: number, _result: unknown, reader: PbfReader): void {
    if (tag !== 1 && tag !== 5) return;
    const bytes = reader.readBytes();
    if (tag === 5) tensors.set(parseTensor(bytes).name, bytes);
    else nodes.push(new PbfReader(bytes).readFields(readNode, { name: "", inputs: [], outputs: [], bytes }));
  }
  function readNode(tag: number, node: StoredNode, reader: PbfReader): void {
    if (tag === 1) node.inputs.push(reader.readString());
    else if (tag === 2) node.outputs.push(reader.readString());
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
  const operands = new Map(nodes.map(({ name, inputs }) => [name, inputs[1]]));
  return {
    nodes,
    bytesOf: (name) => tensors.get(name),
    tensor(name) {
      const stored = parseTensor(found(tensors.get(name), name));
      return { dims: stored.dims, values: valuesOf(stored) };
    },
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
