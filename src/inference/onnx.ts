/**
 * The one way to onnxruntime. Only child processes import it. Its version is pinned at the last with no
 * install script: later ones fetch CUDA libraries on x86-64 Linux, and fail the whole install when they cannot.
 */
import { createRequire } from "node:module";
import type { InferenceSession } from "onnxruntime-common";

// Read as the library loads. Later releases write a device id to disk and report usage without it.
process.env.ORT_DISABLE_TELEMETRY = "1";
const ort: typeof import("onnxruntime-common") = createRequire(import.meta.url)("onnxruntime-node");

export type Session = InferenceSession;
export type Tensors = InferenceSession.OnnxValueMapType;

export function openSession(model: string | Uint8Array, threads: number): Promise<Session> {
  const options = {
    intraOpNumThreads: threads,
    interOpNumThreads: 1,
    logSeverityLevel: 3,
    // Both would keep the memory of the longest sentence for good.
    enableCpuMemArena: false,
    enableMemPattern: false,
  } as const;
  return ort.InferenceSession.create(model as Uint8Array, options);
}

export function floats(data: Float32Array, dims: number[] = [data.length]) {
  return new ort.Tensor("float32", data, dims);
}

export function integers(values: readonly number[], dims: number[] = [values.length]) {
  return new ort.Tensor("int64", BigInt64Array.from(values, BigInt), dims);
}

export function indices(data: Int32Array, dims: number[]) {
  return new ort.Tensor("int32", data, dims);
}
