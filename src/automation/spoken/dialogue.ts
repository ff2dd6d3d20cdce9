import { newId } from "../../core/ids.js";
import { tongueOf } from "../../language/replies/wording.js";
import { readTimes, readWhen } from "../../language/when/when.js";
import { textOf, toWords, type Word } from "../../language/words.js";
import type { ToolStatus } from "../../tools/calls.js";
import type { CallContext } from "../../tools/tool.js";
import type { Automations } from "../automations.js";
import { saying } from "../describe-chinese.js";
import { amend } from "./amend.js";
import type { Command } from "./draft.js";
import { Finder, isThat } from "./finder.js";
import { planRules, type Rule } from "./plan.js";
import { ruleOf } from "./recall.js";
import { plainly } from "./requests.js";
import { type Thread, Threads } from "./threads.js";
import { retimedRun, send } from "./timed-runs.js";
import { Unclear } from "./unclear.js";

const corrects =
  /\b(?:instead|actually|rather|i meant?|make (?:that|it)|change (?:that|it)|second thoughts?)\b|^\W*(?:no|sorry|oops|wait,|hang on,)|改/i;
const nowAndLater =
  /\bnow,? and (?:then )?(?:again |once more )?(?:every|each|in|at)\b|\bstarting (?:right )?now\b/i;
const redirects = /\b(?:instead|i meant?|wrong one|not that one)\b|^\W*(?:no|sorry|oops)\b/i;

export interface Answer {
  status: ToolStatus;
  summary: string;
}

interface Revision {
  rules: Rule[];
  replaces?: string | string[];
}

/** In "start it below 40 and stop it at 90", 90 is a reading. A small number with no unit may be an hour. */
function asFarSide(phrase: string, threshold: string): string {
  const [, operator, earlier] = /^\S+ ([<>])=? (-?[\d.]+)$/.exec(threshold) ?? [];
  const [lead, count, ...unit] = toWords(phrase);
  const number = lead?.key === "at" ? count?.number : undefined;
  const isHour = unit.length > 0 ? readTimes(phrase) : number && number <= 12 && Number(earlier) > 2 * number;
  if (!operator || number === undefined || isHour) return phrase;
  return `when it ${operator === "<" ? "rises" : "drops"} to ${textOf([count as Word, ...unit])}`;
}

/** Setting automations up in conversation: read-backs and corrections. */
export class Dialogue {
  readonly threads: Threads;
  readonly finder: Finder;

  constructor(readonly automations: Automations) {
    this.threads = new Threads(automations);
    this.finder = new Finder(automations);
  }

  create(
    said: string,
    spoken: { when: string[]; commands: Command[] }[],
    context: CallContext,
  ): Promise<Answer> {
    const { registry } = this.automations.parts;
    let watched: string[] | undefined;
    let threshold = "";
    const rules = spoken.map(({ when: given, commands }): Rule => {
      const phrases = given.map((phrase) => asFarSide(phrase, threshold));
      const moved = commands.flatMap(({ device }) => registry.device(device) ?? []);
      const when = readWhen(phrases, {
        catalogue: this.finder.catalogue,
        area: context.area,
        moved,
        watched,
      });
      if ("problem" in when) throw new Unclear(when.problem, when.chinese);
      const last = when.conditions.at(-1);
      watched = last?.devices ?? watched;
      threshold = last?.source ?? "";
      if (spoken.length === 1 && nowAndLater.test(said)) when.startsNow = true;
      // In "open it when the soil drops below 30 for five minutes", the minutes are the run's.
      const endsUtterance = plainly(said).endsWith(plainly(phrases.at(-1) ?? ""));
      const isEnd = commands.every(({ set }) => set.on === false || set.position === 0);
      if (last?.mayTimeRun && endsUtterance && !isEnd && !commands.some((command) => command.for)) {
        when.durationMs = last.heldMs;
        last.heldMs = undefined;
      }
      return { when, commands };
    });
    const revision = this.corrected(
      rules,
      spoken[0]?.when.join(" ") ?? "",
      said,
      this.threads.get(context.session),
    );
    return this.propose(JSON.stringify(spoken), () => revision, said, context);
  }

  async change(about: string, when: string, said: string, context: CallContext): Promise<Answer> {
    const thread = this.threads.get(context.session);
    const retimed = thread?.timed && isThat(about) && retimedRun(thread, when, this.automations);
    if (!retimed)
      return this.propose(`${about} ${when}`, () => this.amended(about, when, thread), said, context);
    if (retimed.some(({ isDoubtful }) => isDoubtful))
      throw new Unclear("Say it again with seconds, minutes or hours.", "请说明是秒、分钟还是小时。");
    const commands = retimed.map(({ device, set, leftMs }) => ({ device, set, for: leftMs }));
    const answer = await send(commands, context, tongueOf(said), this.automations.parts);
    // A further change counts from the same start.
    const isSent = answer.status === "confirmed" || answer.status === "sent";
    this.threads.set(context.session, { timed: isSent ? { commands: retimed } : thread.timed });
    return answer;
  }

  /** What the words make of the rules under discussion, or of the automations that `about` names. */
  amended(about: string, when: string, thread: Thread | undefined): Revision | undefined {
    const { automations } = this;
    if (isThat(about) && thread?.rules) {
      const rules = amend(thread.rules, when);
      return rules && { rules, replaces: thread.batch };
    }
    const meant = isThat(about)
      ? automations.inBatch(thread?.batch)
      : this.finder.find("change", about).automations;
    const before = meant.flatMap((automation) => ruleOf(automation, automations) ?? []);
    const after = before.length === meant.length ? amend(before, when) : undefined;
    const isChanged = (_: unknown, index: number) => after?.[index] !== before[index];
    return after && { rules: after.filter(isChanged), replaces: meant.filter(isChanged).map(({ id }) => id) };
  }

  /** "Actually, turn it on at nine" keeps the days of what it corrects, and "no, the other one" its time. */
  private corrected(rules: Rule[], phrase: string, said: string, thread: Thread | undefined): Revision {
    const [rule, second] = rules;
    if (!rule || !corrects.test(said)) return { rules };
    const aim = ({ commands }: Rule) => JSON.stringify(commands.map(({ device, set }) => [device, set]));
    if (thread?.rules) {
      const isSame = thread.rules.map(aim).join() === rules.map(aim).join();
      return { rules, replaces: isSame ? thread.batch : undefined };
    }
    const that = this.automations.inBatch(thread?.batch);
    const same = (
      /\binstead\b/i.test(said) && that.length === 0 ? this.automations.engine.shelf.all() : that
    ).flatMap((automation) => {
      const earlier = ruleOf(automation, this.automations);
      return earlier && rules.some((each) => aim(each) === aim(earlier))
        ? [{ id: automation.id, earlier }]
        : [];
    });
    const [only, other] = same;
    if (only && !other && !second && rule.when.conditions.length === 0) {
      const commands = rule.commands.map((command, index) => ({
        ...command,
        for: command.for ?? only.earlier.commands[index]?.for,
      }));
      return { rules: amend([{ ...only.earlier, commands }], phrase) ?? rules, replaces: only.id };
    }
    if (same.length > 0)
      return { rules, replaces: same.length <= rules.length ? same.map(({ id }) => id) : undefined };
    return {
      rules,
      replaces: redirects.test(said) && thread && this.threads.isOpen(thread) ? thread.batch : undefined,
    };
  }

  /** Stores only what was read back: a yes takes up the proposal as it was, however the clock has moved since. */
  private async propose(
    call: string,
    revise: () => Revision | undefined,
    said: string,
    context: CallContext,
  ): Promise<Answer> {
    const { automations, threads } = this;
    const { session, caller, confirmed } = context;
    const thread = threads.get(session);
    if (confirmed && thread?.readBack?.call === call) {
      const { proposal } = thread.readBack;
      // The half of a pair that stays as it was is still a part of "that".
      const changed = automations.inBatch(proposal.replaces).flatMap(({ batch }) => batch ?? []);
      threads.set(session, { batch: [proposal.batch, ...changed], isNew: changed.length === 0 });
      return automations.create(proposal, context);
    }
    const { rules, replaces } = revise() ?? {};
    if (!rules)
      throw new Unclear(
        "I am not sure what to change. Say the whole of it again.",
        "不清楚要改哪一项，请把整句再说一遍。",
      );
    const replaced = automations.inBatch(replaces);
    for (const { id } of replaced) automations.removable(id, caller);
    // Its first words are what it is later found by.
    const allSaid =
      [replaced[0]?.said ?? (thread?.rules && !call.startsWith("[") && thread.said), said].find(Boolean) ||
      said;
    threads.set(session, { rules, said: allSaid, batch: replaces });
    const { sources, now, notes } = planRules(rules, automations.parts);
    const tongue = tongueOf(said);
    const say = saying(tongue);
    const proposal = { batch: newId("batch"), sources, now, said: allSaid, replaces, tongue };
    const { summary } = automations.proposals.vet(proposal, caller);
    threads.set(session, { rules, said: allSaid, batch: replaces, readBack: { call, proposal } });
    const instead = replaced.map(
      ({ definition }) => say("That replaces: ", "它将替换：") + automations.describe(definition, tongue),
    );
    const question = say("Shall I? Say yes or no.", "要设置吗？请说“是”或“不”。");
    return {
      status: "needs_input",
      summary: [summary, ...notes.map((note) => say(...note)), ...instead, question].join(" "),
    };
  }
}
