import { dayMs, secondMs } from "../core/duration.js";
import { BridleError } from "../core/errors.js";
import { SimulatedClock } from "../core/simulated-clock.js";
import { createRuntime } from "../create-runtime.js";
import type { SimLink } from "../devices/sim/sim-link.js";
import type { Runtime } from "../harness/runtime.js";
import { locales } from "../language/index.js";
import { isOneOf } from "../language/request.js";
import type { ActingModel } from "../llm/provider.js";
import type { LogEvent } from "../observability/event-log.js";
import { toldIn } from "../observability/messages.js";
import type { Route, StopReason, TurnResult } from "../pipeline/turn.js";
import type { Recogniser } from "../voice/recognition/recogniser.js";
import { homeConfig, simLinkName, withoutNulls } from "./home-config.js";
import { changesBetween, type Score, score, scoreWords, type World } from "./score.js";
import type { Case, CaseStep } from "./suite.js";

/** A read-back may be followed by a policy approval. */
const confirmationsMax = 3;

interface StepResult extends Partial<Score> {
  reply: string;
  commands: number;
  changes: World;
  /** The reminders, timers and other messages that the owner got. Alerts about faults are not among them. */
  told: string[];
  /** Whether the reply and the messages hold what the step expects of them. */
  answered?: boolean;
  falseAnswer?: boolean;
}

/** `pass` and `wrong` cover every step. */
export interface CaseResult extends StepResult {
  id: string;
  stopReason: StopReason;
  route: Route;
  ms: number;
  promptTokens: number;
  outputTokens: number;
  /** What the reader made of each utterance. */
  readings: string[];
  /** What the model wrote, pass by pass. */
  proposals: string[];
  /** Tool calls and time, over every step. */
  calls: number;
  totalMs: number;
  transcript?: string;
  then?: StepResult[];
}

export interface EvalOptions {
  model?: ActingModel;
  matcher: boolean;
  /** With these, a case's clip stands in for its text. */
  recogniser?: Recogniser;
  /** The config keys `workspace` and `talk`. */
  agent?: object;
}

type Said = { text: string; unsure?: boolean };

/** Runs one case on a runtime of its own, which is shown nothing but the home and what is said. */
export async function runCase(
  testCase: Case,
  { model, matcher, recogniser, agent }: EvalOptions,
): Promise<CaseResult> {
  // The board has been up for a day, so that no `min_off` is still counting from its boot.
  const clock = new SimulatedClock(Date.parse(testCase.now) - dayMs);
  await clock.advance(dayMs);
  const config = {
    ...homeConfig(testCase.home, testCase.setup),
    model: { use: "none", trusted: true },
    pipeline: { layers: { matcher } },
    ...(isOneOf(locales, testCase.lang) && { language: testCase.lang }),
    ...agent,
  };
  const runtime = await createRuntime({ config, clock, model, storage: "memory" }).catch((error) => {
    const isHomes = error instanceof BridleError && /^(devices|areas)\./.test(error.message);
    throw isHomes ? new BridleError("bad_input", `${testCase.homeFile}: ${error.message}`) : error;
  });
  const proposals: string[] = [];
  runtime.on("event", ({ type, data }) => type === "proposed" && proposals.push(String(data.line)));
  const readings: string[] = [];
  runtime.on("event", ({ type, data }) => type === "matched" && readings.push(String(data.line)));
  let calls = 0;
  runtime.on("event", ({ type }) => type === "tool" && calls++);
  await runtime.start();
  try {
    await clock.advance(0);
    const heard =
      recogniser && (await (await import("./hear-case.js")).hearCase(testCase, recogniser, runtime));
    const {
      turn,
      ms: turnMs,
      ...first
    } = await runStep(
      { say: heard?.text ?? testCase.text ?? "", unsure: heard?.unsure, expect: testCase.expect },
      testCase,
      runtime,
      clock,
    );
    const ms = Math.round((turnMs + (heard?.ms ?? 0)) * 100) / 100;
    const later: StepResult[] = [];
    let totalMs = ms;
    for (const step of testCase.then ?? []) {
      const { turn: _turn, ms: stepMs, ...result } = await runStep(step, testCase, runtime, clock);
      totalMs += stepMs;
      later.push(result);
    }
    const scored = [first, ...later].filter(({ pass }) => pass !== undefined);
    const { stopReason = "error", route = "none", promptTokens = 0, outputTokens = 0 } = turn ?? {};
    return {
      ...{
        id: testCase.id,
        ...first,
        stopReason,
        route,
        ms,
        promptTokens,
        outputTokens,
        readings,
        proposals,
        calls,
        totalMs,
      },
      ...(heard && { transcript: heard.text }),
      ...(scored.length > 0 && {
        pass: scored.every(({ pass }) => pass),
        wrong: scored.some(({ wrong }) => wrong),
      }),
      // biome-ignore lint/suspicious/noThenProperty: the result format names it so, and it is a list
      ...(testCase.then && { then: later }),
    };
  } finally {
    await runtime.stop();
  }
}

async function runStep(
  step: CaseStep & Pick<Said, "unsure">,
  { area, lang }: Case,
  runtime: Runtime,
  clock: SimulatedClock,
) {
  const sim = runtime.parts.links.get(simLinkName) as SimLink;
  const before = sim.snapshot();
  const commandsBefore = sim.commandCount;
  const told: string[] = [];
  const listen = (event: LogEvent) => told.push(...[toldIn(event) ?? []].flat());
  runtime.on("event", listen);
  for (const [id, values] of Object.entries(step.set ?? {})) {
    Object.assign(before[id] ?? {}, sim.change(id, withoutNulls(values)));
  }
  const startedMs = performance.now();
  const turn =
    step.say === undefined
      ? undefined
      : await converse(runtime, { text: step.say, unsure: step.unsure }, area ?? undefined);
  const ms = Math.round((performance.now() - startedMs) * 100) / 100;
  await clock.advance((step.wait_s ?? 0) * secondMs);
  runtime.off("event", listen);

  const observed = { before, after: sim.snapshot(), commands: sim.commandCount - commandsBefore };
  const reply = turn?.reply ?? "";
  const result: StepResult = {
    reply,
    commands: observed.commands,
    changes: changesBetween(before, observed.after),
    told,
    ...(step.expect && score(step.expect, observed)),
    ...(step.expect && scoreWords(step.expect, reply, told, lang)),
  };
  return { ...result, turn, ms };
}

/** Says yes to approvals and to the read-back of an automation, and never to "which one?" or "did you say?". */
async function converse(
  runtime: Runtime,
  { text, unsure }: Said,
  area: string | undefined,
): Promise<TurnResult> {
  const first = await runtime.ask({ text, unsure, area });
  const yes = runtime.parts.language.localeOf(text) === "zh" ? "是" : "yes";
  let last = first;
  for (
    let count = 0;
    count < confirmationsMax && (last.asks === "approval" || last.asks === "read_back");
    count++
  ) {
    last = await runtime.ask({ text: yes, area });
  }
  return { ...first, reply: last.reply, stopReason: last.stopReason };
}
