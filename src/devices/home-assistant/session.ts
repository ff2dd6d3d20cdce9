import { once } from "node:events";
import type { Connection } from "home-assistant-js-websocket";
import { type Clock, sleep, within } from "../../core/clock.js";
import { secondMs } from "../../core/duration.js";
import type { HomeAssistantOptions } from "./config.js";
import { asError, describeProblem, Socket } from "./socket.js";

/** Short, because an output that is due to go off waits for the connection. */
const retryMs = secondMs;
const answerWithinMs = 15 * secondMs;
const pingEveryMs = 10 * secondMs;

interface SessionParts {
  clock: Clock;
  /** A rejection ends the connection. `fail` ends it later. */
  onConnect(connection: Connection, fail: (why: unknown) => void): Promise<void>;
  onDisconnect(problem: string): void;
}

/** Connects again and again, until it is stopped. */
export class Session {
  private readonly stopping = new AbortController();
  private socket: Socket | undefined;

  constructor(
    private readonly options: HomeAssistantOptions,
    private readonly parts: SessionParts,
  ) {}

  async run(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) {
      const why = await this.connectOnce().catch((error) => this.socket?.failure ?? error);
      this.socket?.terminate();
      this.socket = undefined;
      if (signal.aborted) return;
      this.parts.onDisconnect(describeProblem(this.options, why));
      // Only another token helps, and Home Assistant may ban an address for good after a few wrong ones.
      if (["forbidden", "unauthorized"].includes(String(asError(why).code))) return;
      await sleep(this.parts.clock, retryMs, signal);
    }
  }

  stop(): void {
    this.stopping.abort();
    this.socket?.terminate();
  }

  /** Gives or throws the reason why the connection ended. */
  private async connectOnce(): Promise<unknown> {
    const { clock, onConnect } = this.parts;
    const socket = new Socket(this.options);
    this.socket = socket;
    const ended = new AbortController();
    const end = () => ended.abort();
    once(socket, "close").then(end, end);
    const promptly = async <T>(work: Promise<T>) => {
      const answer = await within(clock, answerWithinMs, Promise.all([work]));
      if (!answer) throw new Error("it does not answer. Check the address and the network");
      return answer[0];
    };
    const connection = await promptly(socket.signIn(this.options.token));
    const fail = (why: unknown) => socket.fail(why);
    onConnect(connection, fail).catch(fail);
    for (;;) {
      await sleep(clock, pingEveryMs, ended.signal);
      if (ended.signal.aborted) return socket.failure;
      await promptly(connection.ping());
    }
  }
}
