/** A process that mostly waits would keep its peak for good: nothing makes V8 collect, and glibc holds on to freed pages. */
import { setImmediate as callsUnwound } from "node:timers/promises";
import koffi from "koffi";
import { openSession, type Session } from "../../inference/onnx.js";

const libc = process.platform === "linux" ? koffi.load("libc.so.6") : undefined;
const trim = libc?.func("int malloc_trim(size_t)");
// Large tensors go straight back to the system, and small ones reuse the heap. Left alone, glibc keeps both.
const [trimThreshold, mmapThreshold] = [-1, -3];
const setOption = libc?.func("int mallopt(int, int)");
setOption?.(mmapThreshold, 3 * 2 ** 20);
setOption?.(trimThreshold, 12 * 2 ** 20);
let timer: NodeJS.Timeout | undefined;

export function releaseMemory(): void {
  // Buffers are freed in the background, which the second collection waits for.
  globalThis.gc?.();
  globalThis.gc?.();
  trim?.(0);
}

/** Frees what went into building the graph before onnxruntime makes its own copies, and the graph after. */
export async function openBuilt(build: () => Uint8Array, threads: number): Promise<Session> {
  const built = () => {
    const bytes = build();
    releaseMemory();
    return bytes;
  };
  const session = await openSession(built(), threads);
  await callsUnwound();
  releaseMemory();
  return session;
}

/** Once the work has paused. */
export function releaseMemorySoon(idleMs = 1_000): void {
  clearTimeout(timer);
  timer = setTimeout(releaseMemory, idleMs);
}
