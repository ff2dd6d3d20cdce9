/** Requests and answers over a wire. One request is out at a time, because a small board buffers only one. */
import type { Clock } from "../../core/clock.js";
import { encodeFrame, FrameReader } from "./frames.js";
import type { Wire } from "./wire.js";

/** `unsent` is proof that the board never saw the request. */
export type Answer = string[] | "unsent" | "unanswered";

export interface Request {
  /** Called when its turn comes, so that a time in it is fresh. */
  body(): string;
  isAnswer(words: string[]): boolean;
  timeoutMs: number;
  signal: AbortSignal;
}

interface Waiting extends Request {
  finish(answer: Answer): void;
}

export class Exchange {
  /** Every sound frame, in order, before it is tried as an answer. */
  onFrame: (words: string[]) => void = () => {};
  private readonly reader = new FrameReader();
  private readonly queue: Waiting[] = [];
  private current: Waiting | undefined;
  private cancelTimeout = () => {};

  constructor(
    private readonly wire: Wire,
    private readonly clock: Clock,
  ) {}

  receive(bytes: Uint8Array): void {
    for (const body of this.reader.push(bytes)) {
      const words = body.split(" ");
      this.onFrame(words);
      if (this.current?.isAnswer(words)) this.current.finish(words);
    }
  }

  /** For a frame that is short and needs no answer. */
  tell(body: string): void {
    this.wire.write(encodeFrame(body));
  }

  /** Never rejects. */
  ask(request: Request): Promise<Answer> {
    const { signal } = request;
    if (signal.aborted) return Promise.resolve("unsent");
    return new Promise((resolve) => {
      const abandon = () => waiting.finish(this.current === waiting ? "unanswered" : "unsent");
      const waiting: Waiting = {
        ...request,
        finish: (answer) => {
          signal.removeEventListener("abort", abandon);
          resolve(answer);
          if (this.current === waiting) {
            this.cancelTimeout();
            this.current = undefined;
            this.sendNext();
          } else if (this.queue.includes(waiting)) {
            this.queue.splice(this.queue.indexOf(waiting), 1);
          }
        },
      };
      signal.addEventListener("abort", abandon);
      this.queue.push(waiting);
      this.sendNext();
    });
  }

  private sendNext(): void {
    const next = this.current ? undefined : this.queue.shift();
    if (!next) return;
    this.current = next;
    if (next.signal.aborted || !this.wire.write(encodeFrame(next.body()))) next.finish("unsent");
    else this.cancelTimeout = this.clock.after(next.timeoutMs, () => next.finish("unanswered"));
  }
}
