import { isoTime } from "../core/clock.js";
import { BridleError } from "../core/errors.js";
import type { State } from "../devices/device.js";
import type { CallOutcome, PlannedCall } from "../language/index.js";
import type { Approvals } from "../safety/approvals.js";
import type { Task } from "../sessions/sessions.js";
import { summarise } from "../tools/device-tools.js";
import type { Executor } from "../tools/executor.js";
import type { CallContext } from "../tools/tool.js";
import type { Services } from "./layer.js";

interface CallsParts extends Pick<Services, "clock" | "site"> {
  executor: Executor;
  approvals: Approvals;
}

/** Makes one turn's tool calls and keeps their outcomes, out of the reach of layers. */
export class TurnCalls {
  readonly outcomes: CallOutcome[] = [];
  /** The state of each device before this turn first set it. */
  readonly before = new Map<string, State>();
  /** Calls that were never made, because the turn was cut short. */
  dropped = 0;
  private count = 0;
  private closed = false;
  private underWay: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly parts: CallsParts,
    private readonly terms: CallContext,
    private readonly onProgress: (task: Omit<Task, "step">) => void,
  ) {}

  /** Neighbouring reads go side by side. Anything else goes alone, in the order given. */
  call(calls: PlannedCall[], terms: Pick<CallContext, "confirmed" | "scope">): Promise<void> {
    return this.inTurn(async () => {
      const waiting = [...calls];
      while (waiting.length > 0 && !this.terms.signal.aborted) {
        // Storing the whole task at each of hundreds of calls would cost more than the calls.
        if (waiting.length === calls.length || calls.length <= 16) this.report(waiting);
        const firstAct = waiting.findIndex((call) => !this.isRead(call));
        const batch = waiting.splice(0, firstAct < 0 ? waiting.length : Math.max(firstAct, 1));
        this.outcomes.push(...(await Promise.all(batch.map((call) => this.run(call, terms)))));
      }
      this.dropped += waiting.length;
      this.report(waiting);
    });
  }

  decide(ids: string[], approve: boolean, pin: string | undefined): Promise<void> {
    const { approvals, site, clock } = this.parts;
    return this.inTurn(async () => {
      for (const id of ids) {
        if (this.terms.signal.aborted) throw new BridleError("cancelled", "Cancelled.");
        const decision = await approvals.decide(id, this.terms.caller, approve, pin, this.terms.run);
        const at = isoTime(clock.wallMs());
        if ("device" in decision) {
          const call = { tool: "set", input: { device: decision.device, set: decision.set } };
          this.outcomes.push({ call, result: { ...summarise(site, decision), at } });
        } else if (this.outcomes.at(-1)?.result.summary !== decision.reason) {
          const result = { status: decision.status, summary: decision.reason, at };
          this.outcomes.push({ call: { tool: "approval", input: { id } }, result });
        }
      }
    });
  }

  /** A turn that is cut short still waits for the command in flight, so that its reply can report it. Later calls are dropped. */
  async close(): Promise<void> {
    this.closed = true;
    await this.underWay;
  }

  triedAnAction(): boolean {
    return this.outcomes.some(({ call }) => !this.isRead(call));
  }

  isRead({ tool }: PlannedCall): boolean {
    return this.parts.executor.get(tool)?.effect === "read";
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    if (this.closed) return Promise.resolve();
    const done = this.underWay.then(work);
    this.underWay = done.catch(() => {});
    return done;
  }

  private async run(
    call: PlannedCall,
    terms: Pick<CallContext, "confirmed" | "scope">,
  ): Promise<CallOutcome> {
    const key = `${this.terms.key ?? this.terms.run}#${this.count++}`;
    const input = call.input as { device?: string; set?: object };
    const id = String(input.device);
    if (call.tool === "set" && !this.before.has(id)) this.before.set(id, this.parts.site.state(id));
    const result = await this.parts.executor.run(call, { ...this.terms, ...terms, key });
    // A `set` that a hook or a malformed argument kept from the gate is a refusal like any other.
    if (call.tool === "set" && result.device === undefined) {
      const status = result.status === "unknown" ? "unknown" : "refused";
      return {
        call,
        result: { ...result, status, device: String(input.device), set: {}, reason: result.summary },
      };
    }
    return { call, result };
  }

  private report(pending: PlannedCall[]): void {
    const results = this.outcomes.map(({ call, result }) => ({
      tool: call.tool,
      status: result.status,
      summary: result.summary,
    }));
    this.onProgress({ results, pending });
  }
}
