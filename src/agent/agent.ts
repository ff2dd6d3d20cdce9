/** The talking model's part in a turn. */
import { LRUCache } from "lru-cache";
import type { Caller } from "../core/caller.js";
import { elapsedMs, isoTime } from "../core/clock.js";
import { BridleError } from "../core/errors.js";
import { suggest } from "../core/problems.js";
import { yesOrNo } from "../language/phrases.js";
import { clip, plain } from "../memory/words.js";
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
import { type AgentParts, agentName, gatherFacts, modelSkills, type Occasion } from "./briefing.js";
import { isRead, skipToTalk } from "./calls.js";
import type { Profile } from "./config.js";
import { type Exchange, splitHistory, turnsRead } from "./conversation.js";
import { screenReply, screenResult } from "./guardrails.js";
import { heartbeatCaller } from "./heartbeat.js";
import { isUnanswered } from "./memory-layers.js";
import { TalkingModels } from "./models.js";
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
}

export class Agent {
  /** Called when anyone but the heartbeat is heard. */
  onPerson: (() => void) | undefined;
  /** How many turns are with the model now. */
  busy = 0;
  readonly models: TalkingModels;
  private readonly templates: Templates;
  private readonly chosen = new LRUCache<string, string>({ max: 1_000 });

  constructor(private readonly parts: AgentParts) {
    const { config, resolvePath } = parts;
    this.models = new TalkingModels(config, resolvePath);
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
    if (turn.caller.channel === heartbeatCaller.channel) {
      skipToTalk(context);
      return;
    }
    this.onPerson?.();
    if (
      this.isShared(turn) &&
      !turn.text.startsWith("/") &&
      !(turn.question && yesOrNo(turn.text) !== undefined)
    ) {
      const name = plain(agentName(this.parts)).replaceAll(" ", "\\W*");
      const called = new RegExp(
        `^\\s*(?:(?:hey|hi|ok),? )?@?${name}(?![a-z0-9'’])[,:，]?|@${name}(?![a-z0-9])|, ${name}(?=\\W*$)`,
        "iu",
      );
      if (!called.test(turn.text.slice(0, 2_000))) {
        turn.delivery = { silent: true };
        context.flow.end("");
        return;
      }
      turn.text = turn.text.replace(called, "").trim();
    }
    const command = /^\/model(?:\s+(\S{1,128}))?\s*$/.exec(turn.text);
    if (command) this.switchModel(command[1], turn, context);
  }

  /** The `talk` layer. */
  async talk(turn: Turn, context: LayerContext): Promise<void> {
    if (!isUnanswered(turn)) return;
    const { config, sessions, memory, workspace } = this.parts;
    const isBeat = turn.caller.channel === heartbeatCaller.channel;
    const shared = this.isShared(turn);
    const { history, earlier } = splitHistory(isBeat ? [] : sessions.transcript(turn.session, turnsRead));
    const notes = shared ? [] : await memory.recall(turn.caller, turn.text);
    const ownersWords = (text = "") => cutToTokens(text, Math.floor(config.context / 6));
    const { skill } = turn.data;
    Object.assign(turn, { route: "model", reply: undefined, stopReason: undefined });
    this.busy++;
    const ending = await this.work(turn, context, {
      by: "coordinator",
      mode: "full",
      abilities: this.abilities(turn.caller),
      question:
        typeof skill === "string" ? `${turn.text}\nFollow this skill:\n${ownersWords(skill)}` : turn.text,
      history,
      facts: {
        earlier,
        notes: notes.map(({ text }) => `- ${screenResult(clip(text, 200))}`).join("\n"),
        heartbeat: isBeat && ownersWords(workspace?.checklist()),
      },
      stepsMax: config.steps,
      // An automation's question may choose a branch, and must never leave anything behind.
      mayAct: !isBeat && turn.caller.channel !== "automation",
      temperature: config.temperature[isBeat ? "heartbeat" : "chat"],
    }).finally(() => this.busy--);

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
      });
      const mustAnswer = delivery.silent && !shared && !isBeat;
      if (!acted && !mustAnswer && Object.keys(delivery).length > 0) turn.delivery = delivery;
      context.flow.end(mustAnswer ? "I have nothing to add." : reply);
      if (!isBeat && turn.outcomes.length > 1) this.recordTask(turn, context);
    }
  }

  /** Only what the tools reported is kept, never the model's prose. */
  private recordTask({ caller, text, outcomes, tongue }: Turn, { language, clock, log }: LayerContext): void {
    const { memory, redact } = this.parts;
    const fresh = outcomes.filter(({ call }) => call.tool !== "recall");
    if (fresh.length === 0) return;
    try {
      memory.recordTask(
        caller,
        redact(
          `On ${isoTime(clock.wallMs()).slice(0, 10)}, for "${clip(text, 100)}": ${language.reply(fresh, tongue)}`,
        ),
      );
    } catch (error) {
      log("warn", "fault", { message: `The task was not recorded: ${error}` });
    }
  }

  private work(turn: Turn, context: LayerContext, assignment: Assignment): Promise<Ending> {
    const { config, redact } = this.parts;
    const { log, clock } = context;
    const { by, mode, abilities, history, temperature } = assignment;
    const alias = this.aliasIn(turn.session);
    const occasion = { caller: turn.caller, mode, abilities, alias, shared: this.isShared(turn) };
    const prompt = buildPrompt(
      { ...gatherFacts(occasion, this.parts), ...assignment.facts },
      mode,
      this.templates,
    );
    return runLoop({
      ...assignment,
      conversation: {
        system: prompt.stable,
        history,
        question: `${prompt.volatile}\n\n${assignment.question}`.trim(),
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
        return answer;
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
        const ending = await this.work(turn, context, {
          ...{ by: name, mode: "minimal", history: [], facts: { job }, stepsMax: steps },
          abilities: callers.filter((ability) => tools.includes(ability.name)),
          question: clip(typeof input === "string" ? input : JSON.stringify(input ?? ""), 1_000),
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
    return this.parts.config.shared_sessions.some((name) => sessionId(caller, name) === session);
  }
}
