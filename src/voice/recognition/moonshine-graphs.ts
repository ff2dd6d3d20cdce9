/**
 * Moonshine's published 8-bit weights, wired into graphs of our own. The published graphs widen the whole
 * vocabulary's matrix to floats for every token, and follow one guess at a time. These stay
 * in 8 bits, and the decoder extends many guesses in one pass over a cache that they share.
 */
import { Graph, type Value } from "../onnx/graph.js";
import type { Weights } from "../onnx/weights.js";

export const heads = 8;
/** How many of the likeliest next tokens the decoder gives for each guess. */
export const choicesPerGuess = 24;
/** Each convolution's window and stride. */
export const convolutions = [
  [127, 64],
  [7, 3],
  [3, 2],
] as const;
/** Enough for half a minute of sound. */
const positionsMax = 1_400;
const gelu = "com.microsoft:Gelu";
const rotaryPairs = 16;
const rotaryBase = 10_000;

export interface Shape {
  layers: number;
  width: number;
}

/** A weight is `scale * (value - zero)`. That for input `i` and output `o` is at `offsets[i] + o * stride`. */
interface Matrix {
  values: ArrayLike<number>;
  scale: number;
  zero: number;
  outputs: number;
  offsets: Int32Array;
  stride: number;
}

const decoderNode = (layer: number, name: string) => `/model/decoder/layers.${layer}/${name}`;
const embeddings = "model.decoder.embed_tokens.weight_merged_0";

export function shapeOf(decoder: Weights): Shape {
  let layers = 0;
  while (decoder.has(decoderNode(layers, "mlp/up_proj/MatMul_quant"))) layers++;
  return { layers, width: decoder.tensor(`${embeddings}_quantized`).dims[1] as number };
}

/** From `sound` and each convolution's `windows`, the `keys` and `values` that each decoder layer attends to. */
export function encoderGraph(weights: Weights, decoder: Weights, shape: Shape): Uint8Array {
  const net = new Network(shape);
  const windows = (x: Value, index: number) =>
    net.op("Flatten", [net.op("Gather", [x, net.input(`windows${index}`, "int32")])]);
  const inFloats = (x: Value, index: number) =>
    net.op("MatMul", [windows(x, index), net.widened(kernel(weights, `conv${index + 1}`))]);
  // What enters the first and third convolutions has too wide a range for 8 bits: faint speech would be lost.
  let x = net.op("Tanh", [inFloats(net.input("sound"), 0)]);
  x = net.op("MeanVarianceNormalization", [x], { axes: [0, 1] });
  for (const op of ["Mul", "Add"])
    x = net.op(op, [x, net.vector(weights, weights.operandOf(`/groupnorm/${op}`))]);
  x = net.multiply(windows(x, 1), kernel(weights, "conv2"), net.vector(weights, "conv2.bias"));
  x = net.op("Add", [inFloats(net.op(gelu, [x]), 2), net.vector(weights, "conv3.bias")]);
  x = net.op(gelu, [x]);

  for (let layer = 0; layer < shape.layers; layer++) {
    const vector = (name: string) => net.vector(weights, `layers.${layer}.${name}`);
    const linear = (input: Value, name: string, bias?: Value) =>
      net.multiply(input, matrix(weights, `/layers.${layer}/${name}`), bias);
    const normal = net.normalise(x, vector("input_layernorm.weight"));
    const [query, keys] = ["q", "k"].map((name) => net.rotate(linear(normal, `self_attn/${name}_proj`)));
    const values = net.asBatch(linear(normal, "self_attn/v_proj"));
    // It holds one table of positions by positions, where the plain operations would hold three.
    const batch = net.op("com.microsoft:MultiHeadAttention", [query as Value, keys as Value, values], {
      num_heads: heads,
    });
    const attended = net.op("Flatten", [batch], { axis: 2 });
    x = net.op("Add", [x, linear(attended, "self_attn/dense")]);
    const wide = linear(
      net.normalise(x, vector("post_attention_layernorm.weight")),
      "mlp/fc1",
      vector("mlp.fc1.bias"),
    );
    x = net.op("Add", [x, linear(net.op(gelu, [wide]), "mlp/fc2", vector("mlp.fc2.bias"))]);
  }
  x = net.normalise(x, net.vector(weights, "layer_norm.weight"));
  for (let layer = 0; layer < shape.layers; layer++) {
    const project = (name: string) =>
      net.multiply(x, matrix(decoder, decoderNode(layer, `encoder_attn/${name}`)));
    net.output(`keys${layer}`, net.byHead(project("k_proj"), "keys"));
    net.output(`values${layer}`, net.byHead(project("v_proj")));
  }
  return net.toBytes();
}

/** For each of `tokens`, which sees only the cached tokens that `mask` lets it, the likeliest next ones and the `asked` ones. */
export function decoderGraph(weights: Weights, shape: Shape): Uint8Array {
  const net = new Network(shape);
  const { values, dims } = weights.tensor(`${embeddings}_quantized`);
  const vocabulary: Matrix = {
    ...{ values, outputs: dims[0] as number, stride: shape.width },
    ...quantisationOf(weights, embeddings),
    offsets: Int32Array.from({ length: shape.width }, (_, input) => input),
  };
  const mask = net.input("mask");
  let x = net.op("DequantizeLinear", [
    net.op("Gather", [net.constant(values, dims), net.input("tokens", "int64")]),
    net.constant(Float32Array.of(vocabulary.scale), []),
    net.constant(Uint8Array.of(vocabulary.zero), []),
  ]);
  for (let layer = 0; layer < shape.layers; layer++) {
    const vector = (name: string) => net.vector(weights, `model.decoder.layers.${layer}.${name}_merged_0`);
    const linear = (input: Value, name: string, bias?: Value) =>
      net.multiply(input, matrix(weights, decoderNode(layer, name)), bias);
    const cached = (name: string, fresh: Value, axis: number) => {
      const all = net.op("Concat", [net.input(`past_${name}${layer}`), fresh], { axis });
      net.output(`next_past_${name}${layer}`, all);
      return all;
    };
    const normal = net.normalise(x, vector("input_layernorm.weight"));
    const said = net.attend(
      net.rotate(linear(normal, "self_attn/q_proj")),
      cached("keys", net.byHead(net.rotate(linear(normal, "self_attn/k_proj")), "keys"), 2),
      cached("values", net.byHead(linear(normal, "self_attn/v_proj")), 1),
      mask,
    );
    x = net.op("Add", [x, linear(said, "self_attn/dense")]);
    const query = linear(net.normalise(x, vector("post_attention_layernorm.weight")), "encoder_attn/q_proj");
    const heard = net.attend(query, net.input(`keys${layer}`), net.input(`values${layer}`));
    x = net.op("Add", [x, linear(heard, "encoder_attn/dense")]);
    const wide = linear(
      net.normalise(x, vector("final_layernorm.weight")),
      "mlp/up_proj",
      vector("mlp.up_proj.bias"),
    );
    const [signal, gate] = [`signal${layer}`, `gate${layer}`];
    net.node("Split", [wide], [signal, gate], { axis: 1 });
    const gated = net.op("Mul", [signal, net.op("Mul", [gate, net.op("Sigmoid", [gate])])]);
    x = net.op("Add", [x, linear(gated, "mlp/down_proj", vector("mlp.down_proj.bias"))]);
  }
  const logits = net.multiply(
    net.normalise(x, net.vector(weights, "model.decoder.norm.weight_merged_0")),
    vocabulary,
  );
  const all = net.op("LogSoftmax", [logits]);
  net.output("askedLogProbabilities", net.op("Gather", [all, net.input("asked", "int64")], { axis: 1 }));
  net.node("TopK", [all, net.constant([choicesPerGuess])], ["best", "bestAt"]);
  net.output("logProbabilities", "best");
  net.output("choices", "bestAt", "int64");
  return net.toBytes();
}

/** The parts of a transformer. Every activation is positions by width. */
class Network extends Graph {
  private readonly headWidth: number;
  private readonly rotation: Value[];

  constructor(private readonly shape: Shape) {
    super();
    this.headWidth = shape.width / heads;
    const pairs = this.headWidth / 2;
    const angles = Float32Array.from({ length: positionsMax * pairs }, (_, index) =>
      index % pairs < rotaryPairs
        ? Math.floor(index / pairs) * rotaryBase ** (-(index % pairs) / rotaryPairs)
        : 0,
    );
    const tables = [Math.cos, Math.sin].map((of) => this.constant(angles.map(of), [positionsMax, pairs]));
    this.rotation = [this.input("positions", "int64"), ...tables];
  }

  vector(weights: Weights, name: string): Value {
    return this.constant(weights.tensor(name).values);
  }

  normalise(x: Value, gain: Value): Value {
    // Moonshine has no bias here, but onnxruntime's optimiser aborts without one.
    return this.op("LayerNormalization", [x, gain, this.constant(new Float32Array(this.shape.width))]);
  }

  asBatch(x: Value): Value {
    return this.op("Reshape", [x, this.constant([1, -1, this.shape.width])]);
  }

  rotate(x: Value): Value {
    return this.op("com.microsoft:RotaryEmbedding", [this.asBatch(x), ...this.rotation], { interleaved: 1 });
  }

  /** Keys come out transposed, ready to be multiplied by. */
  byHead(x: Value, role?: "keys"): Value {
    const split = this.op("Reshape", [x, this.constant([-1, heads, this.headWidth])]);
    return this.op("Transpose", [split], { perm: role === "keys" ? [1, 2, 0] : [1, 0, 2] });
  }

  attend(query: Value, keys: Value, values: Value, mask?: Value): Value {
    const scaled = this.op("Mul", [
      this.byHead(query),
      this.constant(Float32Array.of(this.headWidth ** -0.5), []),
    ]);
    const scores = this.op("MatMul", [scaled, keys]);
    const shares = this.op("Softmax", [mask ? this.op("Add", [scores, mask]) : scores]);
    const mixed = this.op("Transpose", [this.op("MatMul", [shares, values])], { perm: [1, 0, 2] });
    return this.op("Reshape", [mixed, this.constant([-1, this.shape.width])]);
  }

  /** Signed weights centred on zero are what processors multiply fastest. Only a column that would not fit is rescaled. */
  multiply(x: Value, { values, scale, zero, outputs, offsets, stride }: Matrix, bias = ""): Value {
    const reach = new Float32Array(outputs).fill(127);
    const centred = new Int8Array(offsets.length * outputs);
    for (const offset of offsets) {
      for (let o = 0; o < outputs; o++) {
        const size = Math.abs((values[offset + o * stride] as number) - zero);
        if (size > (reach[o] as number)) reach[o] = size;
      }
    }
    const shrink = reach.map((size) => 127 / size);
    let at = 0;
    for (const offset of offsets) {
      for (let o = 0; o < outputs; o++) {
        centred[at++] = Math.floor(
          ((values[offset + o * stride] as number) - zero) * (shrink[o] as number) + 0.5,
        );
      }
    }
    const scales = this.constant(shrink.map((factor) => scale / factor));
    const weights = this.constant(centred, [offsets.length, outputs]);
    return this.op("com.microsoft:DynamicQuantizeMatMul", [x, weights, scales, "", bias]);
  }

  widened({ values, scale, zero, outputs, offsets, stride }: Matrix): Value {
    const weights = Float32Array.from({ length: offsets.length * outputs }, (_, index) => {
      const at = (offsets[Math.floor(index / outputs)] as number) + (index % outputs) * stride;
      return scale * ((values[at] as number) - zero);
    });
    return this.constant(weights, [offsets.length, outputs]);
  }
}

function quantisationOf(weights: Weights, name: string): { scale: number; zero: number } {
  const scalar = (suffix: string) => weights.tensor(`${name}_${suffix}`).values[0] as number;
  return { scale: scalar("scale"), zero: scalar("zero_point") };
}

function matrix(weights: Weights, node: string): Matrix {
  const name = weights.operandOf(`${node}/MatMul_quant`);
  const { values, dims } = weights.tensor(name);
  const [inputs = 0, outputs = 0] = dims;
  const offsets = Int32Array.from({ length: inputs }, (_, input) => input * outputs);
  return { values, outputs, offsets, stride: 1, ...quantisationOf(weights, name.replace(/_quantized$/, "")) };
}

/** A convolution as a matrix over a window of rows laid end to end. Its stored "zero point" is a float to add. */
function kernel(weights: Weights, name: string): Matrix {
  const { values, dims } = weights.tensor(`${name}.weight_quantized`);
  const [outputs = 0, channels = 0, taps = 0] = dims;
  const { scale, zero: added } = quantisationOf(weights, `${name}.weight`);
  const offsets = Int32Array.from(
    { length: taps * channels },
    (_, input) => (input % channels) * taps + Math.floor(input / channels),
  );
  return { values, outputs, offsets, stride: channels * taps, scale, zero: -added / scale };
}
