/** The child's side of `Child`: answers the parent's calls, one at a time, and dies with it. */
import { type ErrorCode, toBridleError } from "../core/errors.js";

export type ParentMessage = { type: "call"; id: number; request: unknown } | { type: "abort"; id: number };

export type ChildMessage =
  | { type: "progress"; id: number; progress: unknown }
  | { type: "result"; id: number; result: unknown }
  | { type: "error"; id: number; code: ErrorCode; message: string };

/** Long work must `report` now and then, or the parent takes it to be hung. */
export function serve<Request>(
  handle: (request: Request, signal: AbortSignal, report: (progress?: unknown) => void) => Promise<unknown>,
): void {
  // An orderly exit would wait for native threads, which may be the very thing that is stuck.
  const die = () => process.kill(process.pid, "SIGKILL");
  if (!process.connected) die();
  process.on("disconnect", die);
  // Ctrl-C reaches the whole process group, and the parent decides what it means.
  process.on("SIGINT", () => {});

  const send = (message: ChildMessage) => void process.send?.(message);
  const aborters = new Map<number, AbortController>();
  let queue = Promise.resolve();
  process.on("message", (message: ParentMessage) => {
    const { id } = message;
    if (message.type === "abort") return aborters.get(id)?.abort();
    const aborter = new AbortController();
    aborters.set(id, aborter);
    queue = queue.then(async () => {
      try {
        aborter.signal.throwIfAborted();
        const report = (progress?: unknown) => send({ type: "progress", id, progress });
        send({
          type: "result",
          id,
          result: await handle(message.request as Request, aborter.signal, report),
        });
      } catch (error) {
        const { code, message } = toBridleError(error);
        send({ type: "error", id, code, message });
      }
      aborters.delete(id);
    });
  });
}
