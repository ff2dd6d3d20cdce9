/** A process that mostly waits would keep its peak for good: nothing makes V8 collect, and glibc holds on to freed pages. */
import koffi from "koffi";

const idleMs = 1_000;
const trim =
  process.platform === "linux" ? koffi.load("libc.so.6").func("int malloc_trim(size_t)") : undefined;
let timer: NodeJS.Timeout | undefined;

export function releaseMemory(): void {
  // Buffers are freed in the background, which the second collection waits for.
  globalThis.gc?.();
  globalThis.gc?.();
  trim?.(0);
}

/** Once the work has paused. */
export function releaseMemorySoon(): void {
  clearTimeout(timer);
  timer = setTimeout(releaseMemory, idleMs);
}
