/** Keeping a wire open, for the serial and Modbus links. */
import { sleep } from "../../core/clock.js";
import { messageOf } from "../../core/errors.js";
import type { LinkHost } from "../link.js";
import { explainOpenFailure, PortFinder } from "./ports.js";
import { isTcp, type LineSettings, openSerialWire, openTcpWire, type Wire } from "./wire.js";

const pauseMinMs = 50;
const pauseMaxMs = 1_000;

interface ConnectionParts {
  host: LinkHost;
  path: string;
  line: LineSettings;
  /** Whether every port that fits a pattern may be tried. */
  triesEach?: boolean;
  /** Talks over a wire, and returns once it is closed: true if the far end answered. */
  use(wire: Wire): Promise<boolean>;
}

export class Connection {
  private readonly stopped = new AbortController();
  private readonly finder: PortFinder | undefined;
  private wire: Wire | undefined;
  private running: Promise<void> | undefined;

  constructor(private readonly parts: ConnectionParts) {
    const { host, path, triesEach } = parts;
    this.finder = isTcp(path) ? undefined : new PortFinder(host.resolvePath(path), host.clock, triesEach);
  }

  start(): void {
    this.running ??= this.keepOpen();
  }

  async stop(): Promise<void> {
    this.stopped.abort();
    this.wire?.close("The link was stopped.");
    await this.running;
  }

  /** A new TCP connection costs the far end nothing, and is the only cure for a half-open one. */
  get canTryAnother(): boolean {
    return this.finder?.hasAlternatives ?? true;
  }

  /** Closes a wire that leads to the wrong thing. */
  giveUp(wire: Wire, cause: string): void {
    this.finder?.shun(wire.path, cause);
    wire.close(cause);
  }

  private async keepOpen(): Promise<void> {
    const { host, use } = this.parts;
    const { signal } = this.stopped;
    let pauseMs = pauseMinMs;
    while (!signal.aborted) {
      let problem: string;
      try {
        const wire = await this.open();
        this.wire = wire;
        try {
          if (!signal.aborted && (await use(wire))) pauseMs = pauseMinMs;
        } finally {
          wire.close("The link was stopped.");
          problem = await wire.closed;
        }
      } catch (error) {
        problem = messageOf(error);
      }
      if (!signal.aborted) host.setConnected(false, problem);
      await sleep(host.clock, pauseMs, signal);
      pauseMs = Math.min(pauseMs * 2, pauseMaxMs);
    }
  }

  private async open(): Promise<Wire> {
    if (!this.finder) return openTcpWire(this.parts.path, this.stopped.signal);
    const path = this.finder.next();
    const wire = await openSerialWire(path, this.parts.line).catch((error) => {
      throw new Error(explainOpenFailure(path, error));
    });
    this.finder.opened(path);
    return wire;
  }
}
