/** The talking model's part in a turn. */

import { LRUCache } from "lru-cache";
import { truthOf } from "../automation/truth.js";
import type { Caller } from "../core/caller.js";
import { elapsedMs } from "../core/clock.js";
import { BridleError } from "../core/errors.js";
import { suggest } from "../core/problems.js";
import { asksForWords, deskWork } from "../language/en/forms.js";
import { yesOrNo } from "../language/index.js";
import { clip } from "../memory/words.js";
import type { LayerContext } from "../pipeline/layer.js";
import type { PromptFacts, PromptMode } from "../pipeline/prompt/modules.js";
import {
  buildPrompt,
  builtInTemplates,
  type Prompt,
  readTemplates,
  type Templates,
} from "../pipeline/prompt/prompt.js";
import { cutToTokens } from "../pipeline/prompt/tokens.js";
import type { Turn } from "../pipeline/turn.js";
import { sessionId } from "../sessions/sessions.js";
import { type AbilityPlan, abilitiesFor } from "./abilities.js";
import { addressedTo } from "./addressing.js";
import {
  type AgentParts,
  agentName,
  gatherFacts,
  modelSkills,
  type Occasion,
  speaksOfTime,
} from "./briefing.js";
import { isRead, skipToTalk } from "./calls.js";
import { Checklist, verdicts } from "./checklist.js";
import type { Profile } from "./config.js";
import { type Exchange, splitHistory, turnsRead } from "./conversation.js";
import { evidenceFor, fittingDevices, readingsOf } from "./evidence.js";
import { screenReply, screenResult } from "./guardrails.js";
import { isUnanswered } from "./memory-layers.js";
import { TalkingModels } from "./models.js";
import { recordTask } from "./task-record.js";
import { type Ending, runLoop } from "./tool-loop.js";

const outputTokensMax = 300;

interface Assignment extends Pick<Occasion, "mode" | "abilities"> {
  /** Who works on it, for the log. */
  by: string;
  question: string;
  history: Exchange[];
  facts: PromptFacts;
  stepsMax: number;
  mayAct: boolean;
  temperature: number;
  answers?: string[];
}

export class Agent {
  /** Called when anyone but the heartbeat is heard. */
  onPerson: (() => void) | undefined;
  /** How many turns are with the model now. */
  busy = 0;
  readonly models: TalkingModels;
  private readonly templates: Templates;
  private readonly chosen = new LRUCache<string, string>({ max: 1_000 });
  /** By session, the run at which its whole turns begin. */
  private readonly historyFrom = new LRUCache<string, string>({ max: 1_000 });
  private readonly checklist: Checklist;

  constructor(private readonly parts: AgentParts) {
    const { config, resolvePath } = parts;
    this.models = new TalkingModels(config, resolvePath);
    parts.memory.isShared = (caller, session) =>
      config.shared_sessions.some((name) => sessionId(caller, name) === session);
    this.checklist = new Checklist((warning) => parts.alerts.notice("heartbeat", parts.redact(warning)));
    this.templates = config.prompt ? readTemplates(resolvePath(config.prompt)) : builtInTemplates;
  }

  /** As it stands before anything is said. */
  prompt(caller: Caller, mode: PromptMode): Prompt {
    const occasion = {
      caller,
      mode,
      abilities: this.abilities(caller),
      alias: this.aliasIn(""),
      shared: false,
    };
    return buildPrompt(gatherFacts(occasion, this.parts), mode, this.templates);
  }

  /** The `address` layer: whom the words are for. */
  address(turn: Turn, context: LayerContext): void {
    if (turn.caller.channel === "heartbeat") {
      skipToTalk(context);
      return;
    }
    this.onPerson?.();
    if (
      this.isShared(turn) &&
      !turn.text.startsWith("/") &&
      !(turn.question && yesOrNo(turn.text) !== undefined)
    ) {
      const words = addressedTo(agentName(this.parts), turn.text);
      if (words === undefined) {
        turn.delivery = { silent: true };
        context.flow.end("");
        return;
      }
      turn.text = words;
    }
    if (deskWork.test(turn.text)) skipToTalk(context);
    const command = /^\/model(?:\s+(\S{1,128}))?\s*$/.exec(turn.text);
    if (command) this.switchModel(command[1], turn, context);
  }

  /** The `talk` layer. */
  async talk(turn: Turn, context: LayerContext): Promise<void> {
    if (!turn.data.skill && !isUnanswered(turn)) return;
    Object.assign(turn, { route: "model", reply: undefined, stopReason: undefined });
    this.busy++;
    const isBeat = turn.caller.channel === "heartbeat";
    await (isBeat ? this.beat(turn, context) : this.answer(turn, context)).finally(() => this.busy--);
  }

  private async answer(turn: Turn, context: LayerContext): Promise<void> {
    const { config, sessions } = this.parts;
    const shared = this.isShared(turn);
    const stored = sessions.transcript(turn.session, turnsRead);
    const { history, earlier, from } = splitHistory(stored, this.historyFrom.get(turn.session));
    this.historyFrom.set(turn.session, from);
    const skill = typeof turn.data.skill === "string" && cutToTokens(turn.data.skill, config.context / 6);
    const question = skill ? `Follow this skill:\n${skill}\n\n${turn.text}` : turn.text;
    const { mayRecall, ...facts } = await evidenceFor(question, turn, "full", this.parts);
    const abilities = this.abilities(turn.caller).map((ability) => ({
      ...ability,
      isIdle: (ability.name === "earlier" && !earlier) || (ability.name === "recall" && !mayRecall),
    }));
    const ending = await this.work(turn, context, {
      ...{ by: "coordinator", mode: "full", abilities, question, history, facts: { ...facts, earlier } },
      stepsMax: config.steps,
      // An automation's question may choose a branch, and must never leave anything behind.
      mayAct: turn.caller.channel !== "automation",
      temperature: config.temperature.chat,
    });

    const acted = turn.outcomes.some(({ call }) => !isRead(call, context));
    if (ending.kind === "gave_up") {
      const failure = `I could not finish: ${ending.failure}`;
      // After an action the engine builds the reply, and adds only an error to it.
      if (acted) throw new BridleError("model_unavailable", failure);
      context.flow.end([failure, "Nothing was changed.", ...ending.found].join(" "), ending.stopReason);
    } else if (ending.kind === "said") {
      const { reply, delivery } = screenReply(ending.text, {
        site: context.site,
        blocked: config.blocked,
        runId: turn.runId,
        asked: turn.text,
      });
      const mustAnswer = delivery.silent && !shared;
      if (!acted && !mustAnswer && Object.keys(delivery).length > 0) turn.delivery = delivery;
      context.flow.end(mustAnswer ? "I have nothing to add." : reply);
      if (turn.outcomes.length > (facts.readings ? 0 : 1)) recordTask(turn, context, this.parts);
    }
  }

  private async beat(turn: Turn, context: LayerContext): Promise<void> {
    const { config, workspace, site } = this.parts;
    const ask = async (item: string, readings: string, isFree: boolean) => {
      const ending = await this.work(turn, context, {
        ...{ by: "heartbeat", mode: "full", history: [], mayAct: false },
        abilities: this.abilities(turn.caller),
        facts: { readings: screenResult(readings), heartbeat: item },
        question: isFree ? "If not, say what needs attention." : `If not, say ${verdicts.alarm}.`,
        ...(isFree ? { stepsMax: config.steps } : { stepsMax: 1, answers: Object.values(verdicts) }),
        temperature: config.temperature.heartbeat,
      });
      if (ending.kind === "said") return ending;
      throw new BridleError(
        "model_unavailable",
        ending.kind === "held" ? "It needs a person." : ending.failure,
      );
    };
    await this.checklist.goThrough(workspace?.checklist() ?? [], {
      watch: async (item) => {
        const { alarm, devices } = (await context.language.watch(item)) ?? {};
        // A test that cannot be told, as with a sensor gone quiet, is a warning too.
        return (
          alarm &&
          devices && {
            devices,
            isAlarm: truthOf({ source: item, expression: alarm }, this.parts.registry) !== false,
          }
        );
      },
      fitting: (item) => fittingDevices(item, site.devices()),
      read: (devices) => readingsOf(devices, turn, this.parts),
      judge: async (item, readings) => {
        const isTrusted = config.models[this.aliasIn(turn.session)]?.trusted;
        const free = isTrusted ? await ask(item, readings, true) : undefined;
        // An untrusted model may have stood in for it.
        return free?.trusted ? free : ask(item, readings, false);
      },
      screen: (text) =>
        screenReply(text, { site, blocked: config.blocked, runId: turn.runId, isWarning: true }).reply,
      onUnfounded: (item) => context.log("warn", "heartbeat", { message: `No reading bears on "${item}".` }),
    });
    turn.delivery = { silent: true };
    context.flow.end("");
  }

  private work(turn: Turn, context: LayerContext, assignment: Assignment): Promise<Ending> {
    const { config, redact } = this.parts;
    const { log, clock } = context;
    const { by, mode, abilities, history, temperature } = assignment;
    const alias = this.aliasIn(turn.session);
    const occasion = { caller: turn.caller, mode, abilities, alias, shared: this.isShared(turn) };
    const prompt = buildPrompt(
      {
        ...gatherFacts(occasion, this.parts),
        ...(!speaksOfTime(`${assignment.question} ${assignment.facts.heartbeat}`) && { now: false }),
        ...assignment.facts,
      },
      mode,
      this.templates,
    );
    return runLoop({
      ...assignment,
      conversation: {
        system: prompt.stable,
        examples: prompt.examples,
        summary: prompt.summary,
        history,
        question: `${prompt.volatile}\n${assignment.question}`.trim(),
      },
      abilities: abilities.map((plan) => ({
        ...plan,
        run: (input, terms) => plan.run(input, terms, turn, context),
      })),
      reasons: config.reasoning,
      // A tenth is kept back, since tokens are only estimated.
      promptTokensMax: Math.floor(0.9 * config.context) - outputTokensMax,
      ask: async (shown, schema) => {
        turn.signal.throwIfAborted();
        const startedMs = clock.monotonicMs();
        const messages = shown.map(({ role, content }) => ({ role, content: redact(content) }));
        const answer = await this.models.chat(
          alias,
          { messages, schema, temperature, outputTokensMax },
          turn.signal,
          (model, reason) => log("warn", "fallback", { model, reason }),
        );
        turn.usage.promptTokens += answer.promptTokens;
        turn.usage.outputTokens += answer.outputTokens;
        log("info", "talked", { ...answer, by, prompt: prompt.version, ms: elapsedMs(clock, startedMs) });
        return { ...answer, trusted: answer.trusted && !asksForWords(turn.text) && !turn.data.skillIsGuess };
      },
    });
  }

  private abilities(caller: Caller): AbilityPlan[] {
    const own = abilitiesFor(caller, this.parts, modelSkills(this.parts));
    return [
      ...own,
      ...Object.entries(this.parts.config.subagents).map(([name, profile]) =>
        this.subAgent(name, profile, own),
      ),
    ];
  }

  /** It sees only its task, has some of its caller's tools, and cannot delegate. */
  private subAgent(name: string, { job, tools, steps, acts }: Profile, callers: AbilityPlan[]): AbilityPlan {
    return {
      name: `ask_${name}`,
      use: `hand a task to a helper whose job is: ${job} Input: the whole task.`,
      run: async (input, { mayAct }, turn, context) => {
        const question = clip(typeof input === "string" ? input : JSON.stringify(input ?? ""), 1_000);
        const { notes, readings, mayRecall } = await evidenceFor(question, turn, "minimal", this.parts);
        const facts = {
          job,
          notes: tools.includes("recall") && notes,
          readings: tools.includes("devices") && readings,
        };
        const ending = await this.work(turn, context, {
          ...{ by: name, mode: "minimal", history: [], facts, question, stepsMax: steps },
          abilities: callers
            .filter((ability) => tools.includes(ability.name))
            .map((ability) => ({ ...ability, isIdle: ability.name === "recall" && !mayRecall })),
          mayAct: mayAct && acts,
          temperature: this.parts.config.temperature.subagent,
        });
        if (ending.kind === "gave_up")
          return { kind: "failed", text: [ending.failure, ...ending.found].join(" ") };
        return ending.kind === "said" ? { kind: "ok", text: ending.text } : ending;
      },
    };
  }

  private switchModel(alias: string | undefined, { caller, session }: Turn, { flow }: LayerContext): void {
    const { aliases } = this.models;
    if (alias !== undefined) {
      if (!aliases.includes(alias))
        throw new BridleError("not_found", `There is no model "${alias}"; ${suggest(alias, aliases)}`);
      this.parts.roles.demand(caller, "admin");
      this.chosen.set(session, alias);
    }
    flow.end(`This session talks with ${this.aliasIn(session)}. The models are: ${aliases.join(", ")}.`);
  }

  private aliasIn(session: string): string {
    return this.chosen.get(session) ?? this.models.aliases[0] ?? "";
  }

  private isShared({ caller, session }: Turn): boolean {
    return this.parts.memory.isShared(caller, session);
  }
}
