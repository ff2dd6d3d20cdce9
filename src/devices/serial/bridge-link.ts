/** The link to a board that runs the firmware-bridge library. */
import { every } from "../../core/clock.js";
import { formatDuration, minuteMs, secondMs } from "../../core/duration.js";
import { kindTraits } from "../kinds.js";
import type { Delivery, Link, LinkHost, Permit, WiredDevice } from "../link.js";
import { type BoardDevice, BoardDevices } from "./board-devices.js";
import type { SerialOptions, SerialWiring } from "./config.js";
import { Connection } from "./connection.js";
import { levelOf, stateOf } from "./description.js";
import { Exchange } from "./exchange.js";
import { parseWireNumber, wireNumberMax } from "./frames.js";
import { protocolVersion, Session, type Welcome } from "./session.js";
import { explainSilence, overheardBytesMax } from "./silence.js";
import type { Wire } from "./wire.js";

const greetingPatienceMs = 5 * secondMs;
/** A sketch may push a sensor so seldom that its reading would go stale in between. */
const askAgainMs = 10 * minuteMs;
/** Far more commands than can be retrying at once. */
const commandsRemembered = 1_024;

export class BridgeLink implements Link {
  private readonly connection: Connection;
  private readonly devices: BoardDevices;
  /** Set once the board has described itself. */
  private session: Session | undefined;
  private readonly written = new Map<string, { nonce: string; seq: number }>();
  private refreshDue = false;

  constructor(
    private readonly options: SerialOptions,
    wired: WiredDevice<SerialWiring>[],
    private readonly host: LinkHost,
  ) {
    this.devices = new BoardDevices(host, wired, options.prefix);
    this.connection = new Connection({
      host,
      path: options.path,
      line: options,
      triesEach: options.board !== undefined,
      use: (wire) => this.converse(wire),
    });
  }

  start(): void {
    this.connection.start();
  }

  stop(): Promise<void> {
    return this.connection.stop();
  }

  holdsTime(deviceId: string): boolean {
    const device = this.devices.get(deviceId);
    return device !== undefined && kindTraits[device.kind].power !== undefined;
  }

  /** One request brings every level, so those of one moment are sent as one. */
  refresh(): void {
    if (this.refreshDue) return;
    this.refreshDue = true;
    queueMicrotask(() => {
      this.refreshDue = false;
      this.session?.requestLevels();
    });
  }

  async send(permit: Permit, signal: AbortSignal): Promise<Delivery> {
    const { session } = this;
    const earlier = this.written.get(permit.commandId);
    const live = session && !session.ending;
    if (earlier && !permit.protective && (!live || earlier.nonce !== session.nonce)) {
      return {
        kind: "unknown",
        reason: "The board restarted or was lost before it answered.",
        repeatable: false,
      };
    }
    if (!live) return { kind: "failed", reason: "The board is not connected." };
    const device = this.devices.get(permit.device.id);
    const level = device && levelOf(device.described, device.kind, permit.set, device.lastRunning);
    if (!device || level === undefined) return { kind: "failed", reason: "The board has no such setting." };
    if (Math.abs(level) * 10 ** device.described.decimals > wireNumberMax) {
      return { kind: "failed", reason: explainRefusal(device, "range") };
    }
    const forMs = level !== 0 && this.holdsTime(device.id) ? permit.forMs : undefined;
    if (forMs !== undefined && forMs > wireNumberMax) {
      return { kind: "failed", reason: "The board cannot time a run of more than 11 days." };
    }

    const { clock } = this.host;
    const calledMs = clock.monotonicMs();
    const seq = earlier?.nonce === session.nonce ? earlier.seq : session.nextSeq();
    const levelWord = level.toFixed(device.described.decimals);
    const order = () => {
      this.remember(permit.commandId, session.nonce, seq);
      // On the wire 0 means untimed, so a run that is all but over still gets a millisecond.
      const leftMs =
        forMs === undefined ? 0 : Math.max(Math.ceil(forMs - (clock.monotonicMs() - calledMs)), 1);
      return `${device.described.id} ${levelWord} ${leftMs}`;
    };
    device.commandsOut++;
    const answer = await session.set(seq, order, signal);
    device.commandsOut--;

    if (answer === "unsent" && !earlier)
      return { kind: "failed", reason: "The command never left for the board." };
    if (typeof answer === "string") {
      const repeatable = !session.ending;
      return {
        kind: "unknown",
        reason: `The board ${repeatable ? "did not answer" : "was lost"}.`,
        repeatable,
      };
    }
    // An answered protective move is sent afresh next time: the stored answer would not drive the output.
    if (permit.protective) this.written.delete(permit.commandId);
    return this.interpret(device, permit, Number(levelWord), answer);
  }

  private interpret(
    device: BoardDevice,
    permit: Permit,
    level: number,
    [verb, , , detail]: string[],
  ): Delivery {
    const { described, kind } = device;
    if (verb === "no") {
      if (detail !== "stale") return { kind: "failed", reason: explainRefusal(device, detail) };
      return { kind: "unknown", reason: "A later command has overtaken it.", repeatable: permit.protective };
    }
    const levelNow = parseWireNumber(detail);
    this.devices.report(device, levelNow);
    if (levelNow === level) return { kind: "acknowledged" };
    if (described.feedback) return { kind: "sent", expect: stateOf(described, kind, level), moving: true };
    // The level has moved on since: a short dose is over before its lost answer is repeated.
    if (!permit.protective) return { kind: "acknowledged" };
    return { kind: "unknown", reason: "The board has moved it again.", repeatable: true };
  }

  private remember(commandId: string, nonce: string, seq: number): void {
    this.written.set(commandId, { nonce, seq });
    const [oldest] = this.written.keys();
    if (oldest !== undefined && this.written.size > commandsRemembered) this.written.delete(oldest);
  }

  /** Runs one session after another, for as long as the wire lasts. */
  private async converse(wire: Wire): Promise<boolean> {
    const { host, options } = this;
    const exchange = new Exchange(wire, host.clock);
    let overheard = Buffer.alloc(0);
    let answered = false;
    let session = new Session(exchange, host.clock, options);
    let closed = false;
    void wire.closed.then(() => {
      closed = true;
      session.end("closed");
    });
    wire.onData = (bytes) => {
      if (!this.session) overheard = Buffer.concat([overheard, bytes]).subarray(-overheardBytesMax);
      exchange.receive(bytes);
    };
    exchange.onFrame = (words) => {
      session.observe(words);
      if (words[0] === "is" && this.session && !session.ending) {
        this.devices.pushed(words[1] ?? "", parseWireNumber(words[2]));
      }
    };

    for (; !closed; session = new Session(exchange, host.clock, options)) {
      const welcome = await session.greet(greetingPatienceMs);
      if (closed) break;
      const problem = welcome
        ? this.objectionTo(welcome, wire)
        : explainSilence(wire.path, options.baud, overheard);
      if (welcome && !problem) {
        answered = true;
        await this.serve(session, welcome);
        if (session.ending === "lost")
          host.setConnected(false, "The board restarted, or lost touch and went safe.");
        // Opening the port again resets most boards, which is the cure for a hung sketch.
        if (session.ending === "silent") wire.close(`The board on ${wire.path} has stopped answering.`);
      } else if (welcome || this.connection.canTryAnother) {
        this.connection.giveUp(wire, problem ?? "");
      } else {
        // The port stays open: a sketch with a long setup() would be reset for ever.
        host.setConnected(false, problem);
      }
    }
    return answered;
  }

  private objectionTo({ version, name }: Welcome, { path }: Wire): string | undefined {
    if (version !== protocolVersion) {
      return `The board on ${path} speaks protocol ${version}. Upload its sketch with this Bridle's library.`;
    }
    const wanted = this.options.board ?? name;
    return name === wanted ? undefined : `The board on ${path} is called ${name}, not ${wanted}.`;
  }

  private async serve(session: Session, { count }: Welcome): Promise<void> {
    const alive = session.keepAlive();
    const stopAsking = every(this.host.clock, askAgainMs, () => this.refresh());
    try {
      const descriptions = [];
      for (let index = 0; index < count; index++) {
        const facts = await session.describe(index);
        if (!facts) return;
        descriptions.push(facts);
      }
      this.session = session;
      this.devices.adopt(descriptions);
      this.host.setConnected(true);
      this.refresh();
      await alive;
    } finally {
      stopAsking();
      this.session = undefined;
      session.end("closed");
    }
  }
}

function explainRefusal({ described }: BoardDevice, code: string | undefined): string {
  const { kind, min, max, max_on, min_off } = described;
  if (code === "max_on") return `The board lets it run for at most ${formatDuration(max_on)}.`;
  if (code === "min_off" && kind === "button") return "The board is not ready for another press yet.";
  if (code === "min_off")
    return `The board rests it for ${formatDuration(min_off)} after a run or a restart.`;
  if (code === "range") return `The board accepts only ${min} to ${max}.`;
  return `The board refused it (${code}).`;
}
