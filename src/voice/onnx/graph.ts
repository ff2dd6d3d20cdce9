/** Writes an ONNX model, an operation at a time. Numbers are onnx.proto's field tags. */
import { PbfWriter } from "pbf";
import { elementTypes, type Weights } from "./weights.js";

/** The name of a tensor in the graph. */
export type Value = string;
type Write = (writer: PbfWriter) => void;

const irVersion = 8;
const operatorSets = { "": 17, "com.microsoft": 1 };
const attributeTypes = { int: 2, ints: 7 };
const headerBytes = 2 << 20;

export class Graph {
  private readonly fields: [tag: number, content: Write | Uint8Array][] = [];
  private weightBytes = 0;

  input(name: string, type: keyof typeof elementTypes = "float32"): Value {
    this.fields.push([11, describe(name, type)]);
    return name;
  }

  output(name: string, value: Value, type: keyof typeof elementTypes = "float32"): void {
    this.node("Identity", [value], [name]);
    this.fields.push([12, describe(name, type)]);
  }

  /** A list of plain numbers becomes int64, as shapes and axes must be. */
  constant(values: Float32Array | Int8Array | Uint8Array | number[], dims = [values.length]): Value {
    const data = Array.isArray(values) ? BigInt64Array.from(values, BigInt) : values;
    const type = data[Symbol.toStringTag].replace(/^Big|Array$/g, "").toLowerCase();
    const name = `t${this.fields.length}`;
    this.weightBytes += data.byteLength;
    this.fields.push([
      5,
      (writer) => {
        for (const size of dims) writer.writeVarintField(1, size);
        writer.writeVarintField(2, elementTypes[type as keyof typeof elementTypes]);
        writer.writeStringField(8, name);
        writer.writeBytesField(9, new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
      },
    ]);
    return name;
  }

  /** `type` may carry a domain, as in `com.microsoft:Gelu`. */
  op(type: string, inputs: Value[], attributes?: Record<string, number | number[]>): Value {
    const name = `t${this.fields.length}`;
    this.node(type, inputs, [name], attributes);
    return name;
  }

  node(type: string, inputs: Value[], outputs: Value[], attributes: Record<string, number | number[]> = {}) {
    const [operator = "", domain = ""] = type.split(":").reverse();
    this.fields.push([
      1,
      (writer) => {
        for (const input of inputs) writer.writeStringField(1, input);
        for (const output of outputs) writer.writeStringField(2, output);
        writer.writeStringField(4, operator);
        writer.writeStringField(7, domain);
        for (const [name, value] of Object.entries(attributes)) {
          nest(writer, 5, () => {
            const isList = Array.isArray(value);
            writer.writeStringField(1, name);
            for (const item of [value].flat()) writer.writeVarintField(isList ? 8 : 3, item);
            writer.writeVarintField(20, attributeTypes[isList ? "ints" : "int"]);
          });
        }
      },
    ]);
  }

  /** Takes from a stored model all that it needs to compute `wanted` from the values that are `given`. */
  borrow(model: Weights, given: Value[], wanted: Value): Value {
    const needed = new Set([wanted]);
    const nodes = model.nodes.toReversed().filter(({ inputs, outputs }) => {
      const isNeeded = outputs.some((name) => needed.has(name) && !given.includes(name));
      if (isNeeded) for (const name of inputs) needed.add(name);
      return isNeeded;
    });
    for (const { bytes } of nodes.reverse()) this.fields.push([1, bytes]);
    for (const bytes of [...needed].flatMap((name) => model.bytesOf(name) ?? [])) {
      this.fields.push([5, bytes]);
      this.weightBytes += bytes.length;
    }
    return wanted;
  }

  toBytes(): Uint8Array {
    const writer = new PbfWriter(new Uint8Array(this.weightBytes + headerBytes));
    writer.writeVarintField(1, irVersion);
    for (const [domain, version] of Object.entries(operatorSets)) {
      nest(writer, 8, () => {
        writer.writeStringField(1, domain);
        writer.writeVarintField(2, version);
      });
    }
    nest(writer, 7, () => {
      for (const [tag, content] of this.fields) {
        if (content instanceof Uint8Array) writer.writeBytesField(tag, content);
        else nest(writer, tag, content);
      }
    });
    return writer.finish();
  }
}

function nest(writer: PbfWriter, tag: number, write: Write): void {
  writer.writeMessage(tag, () => write(writer), undefined);
}

function describe(name: string, type: keyof typeof elementTypes): Write {
  return (writer) => {
    writer.writeStringField(1, name);
    nest(writer, 2, () => nest(writer, 1, () => writer.writeVarintField(1, elementTypes[type])));
  };
}
