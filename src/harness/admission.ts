import { LRUCache } from "lru-cache";
import type { Clock } from "../core/clock.js";
import { formatDuration } from "../core/duration.js";
import { BridleError } from "../core/errors.js";
import { TokenBucket } from "../core/token-bucket.js";
import type { Config } from "./config.js";

/** A direct command costs far less than a turn, and a program may set many devices at once. */
const commandsPerTurn = 20;

interface Admitted {
  run: string;
  session: string;
  controller: AbortController;
  done: Promise<unknown>;
}

/** Lets turns in: a token bucket for each caller, one bounded queue, and one turn at a time in a session. */
export class Admission {
  private readonly buckets = new LRUCache<string, TokenBucket>({ max: 10_000 });
  private readonly admitted = new Set<Admitted>();

  constructor(
    private readonly limits: Config["admission"],
    private readonly clock: Clock,
  ) {}

  /** Throws `busy`. The signal aborts when the turn is cancelled or has taken too long. */
  admit<T>(
    callerId: string,
    session: string,
    run: string,
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    if (this.admitted.size >= this.limits.queue) {
      throw new BridleError("busy", "I am busy: too many requests are waiting. Try again in a moment.");
    }
    this.takeToken(`turn ${callerId}`, 1);
    const controller = new AbortController();
    const limitMs = this.limits.turn_timeout;
    const cancelTimeout = this.clock.after(limitMs, () =>
      controller.abort(
        new BridleError("timeout", `That took more than ${formatDuration(limitMs)}, so I gave up.`),
      ),
    );
    const ahead = this.inSession(session).at(-1)?.done;
    const start = () => work(controller.signal);
    const done = (ahead ?? Promise.resolve()).then(start, start).finally(() => {
      cancelTimeout();
      this.admitted.delete(turn);
    });
    const turn = { run, session, controller, done };
    this.admitted.add(turn);
    return done;
  }

  /** For a command that needs no turn. Throws `busy`. */
  admitCommand(callerId: string): void {
    this.takeToken(`command ${callerId}`, commandsPerTurn);
  }

  /** Cancels the turns of one session, or all. Returns their run ids. */
  cancel(reason: string, session?: string): string[] {
    const turns = session === undefined ? [...this.admitted] : this.inSession(session);
    for (const { controller } of turns) controller.abort(new BridleError("cancelled", reason));
    return turns.map(({ run }) => run);
  }

  async idle(): Promise<void> {
    await Promise.allSettled(Array.from(this.admitted, ({ done }) => done));
  }

  private inSession(session: string): Admitted[] {
    return [...this.admitted].filter((turn) => turn.session === session);
  }

  private takeToken(key: string, times: number): void {
    const { burst, per_second } = this.limits;
    const bucket = this.buckets.get(key) ?? new TokenBucket(burst * times, per_second * times);
    this.buckets.set(key, bucket);
    if (bucket.take(this.clock.monotonicMs())) return;
    throw new BridleError(
      "busy",
      "I am busy: you are asking faster than I may answer. Try again in a moment.",
    );
  }
}
