import { z } from "zod";
import type { Caller } from "../core/caller.js";
import { BridleError } from "../core/errors.js";
import { newId } from "../core/ids.js";
import { check, describeProblems, suggest } from "../core/problems.js";
import type { Pipeline } from "../pipeline/config.js";
import { runTurn, type TurnRequest } from "../pipeline/engine.js";
import type { TurnResult } from "../pipeline/turn.js";
import { type StoredTurn, sessionId } from "../sessions/sessions.js";
import { describeCommand } from "../tools/device-tools.js";
import { Admission } from "./admission.js";
import type { Config } from "./config.js";
import type { Parts } from "./parts.js";
import { obeyStopWords } from "./stop-words.js";

export const askSchema = z.strictObject({
  text: z.string(),
  session: z.string().min(1).max(128).optional(),
  area: z.string().min(1).max(200).optional(),
});

export interface AskRequest extends z.output<typeof askSchema> {
  caller: Caller;
  /** A repeat with the same key returns the first result. */
  key?: string;
  /** Monotonic time after which it is void, if that is sooner than the turn's own time limit. */
  expiresMs?: number;
  /** The words may have been misheard, so anything that they would change is read back first. */
  unsure?: boolean;
}

export const defaultSession = "default";
const noUsage = { sources: [], promptTokens: 0, outputTokens: 0 };

/** What happens to an utterance before and after the pipeline: stop words, request keys, admission, hand-off. */
export class Turns {
  readonly admission: Admission;
  /** Why turns are being turned away, if they are. */
  closedBecause: string | undefined = "Bridle has not started yet.";
  private readonly byKey = new Map<string, Promise<TurnResult>>();

  constructor(
    private readonly parts: Parts,
    private readonly config: Config,
    private readonly pipeline: Pipeline,
  ) {
    this.admission = new Admission(config.admission, parts.clock);
    parts.safety.emergencyStop.on("pressed", () => this.admission.cancel("The emergency stop was pressed."));
  }

  /** Rejects with `busy` or `bad_input`. Anything else is a result. */
  async ask({ caller, key, expiresMs, unsure, ...given }: AskRequest): Promise<TurnResult> {
    const checked = check(askSchema, given);
    if (!checked.ok) throw new BridleError("bad_input", describeProblems(checked.problems));
    if (key === undefined) return this.hear({ ...checked.value, caller, unsure }, expiresMs);
    const scopedKey = JSON.stringify([caller.id, key]);
    const earlier = this.byKey.get(scopedKey) ?? this.parts.sessions.byKey(caller, key)?.result;
    if (earlier) return earlier;
    const result = this.hear({ ...checked.value, caller, key, unsure }, expiresMs).finally(() =>
      this.byKey.delete(scopedKey),
    );
    this.byKey.set(scopedKey, result);
    return result;
  }

  /** Marks the turns that the previous process left open, and tells their sessions. */
  reportInterrupted(): void {
    const { sessions, alerts } = this.parts;
    for (const turn of sessions.leftOpen()) {
      const result = this.interruptedResult(turn);
      const { question: _lapsed, ...state } = sessions.state(turn.session) ?? {};
      sessions.setState(turn.session, { ...state, news: result.reply });
      alerts.notice(
        `interrupted:${turn.run}`,
        `A restart cut short a request from ${turn.caller.id}. See: bridle trace ${turn.run}`,
      );
      sessions.close(turn.run, "interrupted", result);
    }
  }

  private async hear(
    { text, caller, key, area, unsure, session = defaultSession }: AskRequest,
    expiresMs = Infinity,
  ): Promise<TurnResult> {
    const { clock, safety } = this.parts;
    const request = {
      ...{ text, caller, key, unsure },
      runId: newId("run"),
      session: sessionId(caller, session),
      expiresMs: Math.min(clock.monotonicMs() + this.config.admission.turn_timeout, expiresMs),
      stopCount: safety.emergencyStop.state().count,
    };
    const stopping = obeyStopWords(request, this.parts, this.admission);
    if (stopping)
      return this.record(request, {
        ...(await stopping),
        ...noUsage,
        runId: request.runId,
        route: "matcher",
      });
    if (this.closedBecause) throw new BridleError("busy", this.closedBecause);

    const located = { ...request, area: this.areaId(area) };
    const result = await this.admission.admit(caller.id, request.session, request.runId, (signal) =>
      runTurn({ ...located, signal }, this.pipeline(caller.role), this.parts),
    );
    this.handOff(located, result);
    return result;
  }

  private areaId(area: string | undefined): string | undefined {
    if (area === undefined) return undefined;
    const { registry } = this.parts;
    const id = registry.findArea(area)?.id;
    if (id !== undefined) return id;
    throw new BridleError(
      "bad_input",
      `area: there is no area "${area}"; ${suggest(
        area,
        registry.areas().map((known) => known.id),
      )}`,
    );
  }

  private record(
    { runId, session, caller, text, key }: Omit<TurnRequest, "signal">,
    result: TurnResult,
  ): TurnResult {
    const { sessions, log } = this.parts;
    sessions.open(runId, session, caller, text, key);
    log(
      "info",
      "heard",
      { text, caller: caller.id, role: caller.role, channel: caller.channel },
      { run: runId, session },
    );
    log(
      "info",
      "turn",
      { reply: result.reply, stopReason: result.stopReason, route: result.route },
      { run: runId, session },
    );
    sessions.close(runId, "done", result);
    return result;
  }

  /** Tells a person who can act on it. The words that were said stay on the board, in the run's trace. */
  private handOff({ caller, runId }: Omit<TurnRequest, "signal">, { stopReason, actions }: TurnResult): void {
    const { safety, registry, alerts } = this.parts;
    const barred = actions.filter(({ device: id, status }) => {
      const device = registry.device(id);
      return status === "refused" && device && !safety.roles.mayMove(caller, device);
    });
    const couldNotFinish = stopReason === "timeout" || (stopReason === "error" && actions.length > 0);
    if (barred.length === 0 && !(couldNotFinish && caller.role !== "owner")) return;
    const attempts = actions
      .slice(0, 5)
      .map(
        ({ device, set, status, reason = "" }) =>
          `${describeCommand(registry, device, set)} (${status}). ${reason}`,
      );
    const text = [
      `${caller.id} asked for something that Bridle could not finish.`,
      ...attempts,
      `See: bridle trace ${runId}`,
    ];
    alerts.notice(`handoff:${runId}`, text.join(" "), { caller: caller.id, role: caller.role, stopReason });
  }

  private interruptedResult({ run, said, task }: StoredTurn<TurnResult>): TurnResult {
    const { safety, registry } = this.parts;
    const entries = safety.journal.byRun(run).filter(({ cause }) => cause === "request");
    const actions = entries.map(({ outcome: { device, set, status, reason } }) => ({
      device,
      set,
      status,
      reason,
    }));
    const told = actions.map(
      ({ device, set, status }) => `${describeCommand(registry, device, set)} (${status}).`,
    );
    const planned = (task?.results.length ?? 0) + (task?.pending.length ?? 0);
    const rest =
      actions.length === 0 ? "Nothing was sent." : planned > actions.length ? "The rest was not done." : "";
    const reply = [`A restart cut short "${said.slice(0, 80)}".`, ...told, rest].filter(Boolean).join(" ");
    return { ...noUsage, runId: run, reply, stopReason: "error", route: "none", actions };
  }
}
