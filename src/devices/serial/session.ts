/** One stretch of trust between the host and a board: from a hello until a reset, a silence or an unplug. */
import { randomInt } from "node:crypto";
import { type Clock, sleep } from "../../core/clock.js";
import { secondMs } from "../../core/duration.js";
import type { Answer, Exchange } from "./exchange.js";

export const protocolVersion = "1";
const devicesMax = 64;
/** With a nonce and a seq of eight digits, the longest command still fits a frame. */
const counterMax = 99_999_999;
const factsMax = 64;
const describeTriesMax = 50;
const pingsPerSilence = 5;
/** A Mega's bootloader waits for as long as bytes keep coming, so a silent board is greeted this slowly. */
const bootQuietMs = 2.5 * secondMs;
/** Time on the wire for one device's description, in bits. */
const descriptionBitsMax = 5_000;

export interface Welcome {
  version: string;
  count: number;
  name: string;
}

export type Facts = Record<string, string>;

export interface SessionSettings {
  baud: number;
  timeout: number;
  safe_after: number;
}

/** `lost`: the board says that it has no such session. `silent`: it says nothing. */
export type Ending = "lost" | "silent" | "closed";

export class Session {
  readonly nonce = String(randomInt(1, counterMax));
  ending: Ending | undefined;
  private welcomed = false;
  private seq = 0;
  private heardAny = false;
  private answeredMs = 0;
  /** One for each request that is out or waiting, so that the end of the session ends them all. */
  private readonly pending = new Set<AbortController>();

  constructor(
    private readonly exchange: Exchange,
    private readonly clock: Clock,
    private readonly settings: SessionSettings,
  ) {}

  /** Call it with every frame, answer or not: it notices a restart, and when the board last answered. */
  observe([verb, nonce]: string[]): void {
    this.heardAny = true;
    if (verb === "welcome" && nonce === this.nonce) this.welcomed = true;
    else if (verb === "idle" && this.welcomed) this.end("lost");
    if (nonce === this.nonce) this.answeredMs = this.clock.monotonicMs();
  }

  end(ending: Ending): void {
    this.ending ??= ending;
    for (const request of [...this.pending].reverse()) request.abort();
  }

  /** Says hello until the board answers. Undefined if it has not after `patienceMs`. */
  async greet(patienceMs: number): Promise<Welcome | undefined> {
    const untilMs = this.clock.monotonicMs() + patienceMs;
    while (!this.ending && this.clock.monotonicMs() < untilMs) {
      const waitMs = this.heardAny ? this.settings.timeout : bootQuietMs;
      const answer = await this.ask(
        () => `hello ${this.nonce} ${this.settings.safe_after}`,
        // An idle board has just booted and missed the hello: there is no point in waiting longer.
        ([verb, nonce]) => verb === "idle" || (verb === "welcome" && nonce === this.nonce),
        waitMs,
      );
      if (answer === "unsent") await this.pause(waitMs);
      if (typeof answer === "string" || answer[0] !== "welcome") continue;
      const [, , version = "", count = "", name = ""] = answer;
      return { version, count: Math.min(Number.parseInt(count, 10) || 0, devicesMax), name };
    }
    return undefined;
  }

  /** Asks again until every fact has come through. Undefined if the session ends first. */
  async describe(index: number): Promise<Facts | undefined> {
    const facts = new Map<string, string>();
    let expected: number | undefined;
    const collect = ([verb, subject, key = "", ...value]: string[]) => {
      if (verb !== "about" || subject !== String(index)) return false;
      if (key === "end") expected = Number(value[0]);
      else if (facts.size < factsMax) facts.set(key, value.join(" "));
      return key === "end";
    };
    const waitMs = this.settings.timeout + (descriptionBitsMax / this.settings.baud) * secondMs;
    for (let tries = 0; !this.ending && facts.size !== expected; tries++) {
      // The missing fact may be a limit, so a device that never adds up is given with no kind, and is not used.
      if (tries === describeTriesMax) return { id: facts.get("id") ?? "" };
      const answer = await this.ask(() => `list ${index}`, collect, waitMs);
      if (answer === "unsent") await this.pause(waitMs);
    }
    return this.ending ? undefined : Object.fromEntries(facts);
  }

  /** Pings until the session ends. It runs on the main loop, so a hung runtime lets the board go safe. */
  async keepAlive(): Promise<void> {
    const periodMs = this.settings.safe_after / pingsPerSilence;
    while (!this.ending) {
      const answer = await this.ask(
        () => `ping ${this.nonce}`,
        ([verb, nonce]) => verb === "pong" && nonce === this.nonce,
        Math.min(this.settings.timeout, periodMs),
      );
      if (this.clock.monotonicMs() - this.answeredMs >= this.settings.safe_after) this.end("silent");
      else if (answer !== "unanswered") await this.pause(periodMs);
    }
  }

  nextSeq(): number {
    if (this.seq === counterMax) this.end("lost");
    return ++this.seq;
  }

  /** `order` gives the device, the level and the time. */
  set(seq: number, order: () => string, signal: AbortSignal): Promise<Answer> {
    return this.ask(
      () => `set ${this.nonce} ${seq} ${order()}`,
      ([verb, nonce, answered]) =>
        (verb === "ok" || verb === "no") && nonce === this.nonce && answered === String(seq),
      this.settings.timeout,
      signal,
    );
  }

  requestLevels(): void {
    this.exchange.tell("get");
  }

  private ask(
    body: () => string,
    isAnswer: (words: string[]) => boolean,
    timeoutMs: number,
    given?: AbortSignal,
  ) {
    return this.untilEnd((signal) => this.exchange.ask({ body, isAnswer, timeoutMs, signal }), given);
  }

  private pause(delayMs: number): Promise<void> {
    return this.untilEnd((signal) => sleep(this.clock, delayMs, signal));
  }

  private async untilEnd<T>(work: (signal: AbortSignal) => Promise<T>, given?: AbortSignal): Promise<T> {
    const request = new AbortController();
    const abort = () => request.abort();
    if (this.ending || given?.aborted) abort();
    given?.addEventListener("abort", abort);
    this.pending.add(request);
    try {
      return await work(request.signal);
    } finally {
      this.pending.delete(request);
      given?.removeEventListener("abort", abort);
    }
  }
}
