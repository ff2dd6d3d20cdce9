/** Which automations a request to list, cancel or override is about. Doubt becomes a question. */
import { formatDuration } from "../../core/duration.js";
import type { Tongue } from "../../language/understanding.js";
import type { CallContext } from "../../tools/tool.js";
import type { Automations } from "../automations.js";
import { isOneOff } from "../definition.js";
import { listed } from "../describe.js";
import { lengthInChinese, saying } from "../describe-chinese.js";
import { onlyStops } from "../runs/commands.js";
import type { Automation } from "../shelf.js";
import { inWords } from "../views.js";
import type { Answer, Dialogue } from "./dialogue.js";
import type { Finding } from "./find.js";
import { byNextRun, daysIn, inBrief, type Managing, manage } from "./manage.js";
import type { Thread } from "./threads.js";
import { endingsFor, send } from "./timed-runs.js";

const isOneBatch = (some: Automation[]) => new Set(some.map(({ batch, id }) => batch ?? id)).size === 1;

/** If there is just one, it is then what "that" means in `session`. */
export function list(
  about: string,
  tongue: Tongue,
  { automations, finder, threads }: Dialogue,
  session?: string,
): string {
  const { safety, registry } = automations.parts;
  const say = saying(tongue);
  const found = finder.find("list", about);
  const inOrder = byNextRun(found.automations, automations).map(({ automation }) => automation);
  if (session !== undefined && isOneBatch(inOrder))
    threads.set(session, { batch: inOrder.map(({ id }) => id) });
  const timers = safety
    .timers()
    .slice(0, 5)
    .map(({ device, leftMs }) => {
      const name = registry.device(device)?.name ?? device;
      return say(`${name} has ${formatDuration(leftMs)} left`, `${name}还剩${lengthInChinese(leftMs)}`);
    });
  const told = [
    inBrief(inOrder, (each) => inWords(each, automations, tongue), tongue),
    timers.length > 0 && say(`${listed(timers)}.`, `${timers.join("，")}。`),
  ];
  return (
    told.filter(Boolean).join(" ") ||
    say(`Nothing is set up${found.isUnnamed ? "" : " for that"}.`, "没有这样的定时或规则。")
  );
}

/** "Pause watering" leaves a rule that only ever stops the water, and "skip tomorrow" what is due once, on another day. */
function isTouched(
  { definition }: Automation,
  { op, when }: Managing,
  found: Finding,
  automations: Automations,
): boolean {
  const isGuard = definition.when && onlyStops(definition.do, automations.parts);
  if (op === "pause") return !isGuard || found.namesSort;
  const { date, every } = definition;
  return (
    op !== "skip" ||
    !when ||
    date === undefined ||
    every !== undefined ||
    daysIn(when, automations).includes(date)
  );
}

/** After a listing or a skip, "never mind" is not about the schedule itself. "Keep it" may mean the opposite. */
function isLooseCancel(said: string, that: Automation[], thread: Thread | undefined): boolean {
  if (/\b(?:cancel|delete|remove|erase|scrap|get rid)\b|取消|删/i.test(said)) return false;
  const repeats = that.some(({ definition }) => !isOneOff(definition));
  return repeats && (!thread?.isNew || /\b(?:keep|leave)\b/i.test(said));
}

export async function choose(
  request: Managing & { said: string },
  context: CallContext,
  dialogue: Dialogue,
): Promise<Answer> {
  const { automations, threads, finder } = dialogue;
  const { op, about, tongue } = request;
  const say = saying(tongue);
  const thread = threads.get(context.session);
  const isAsked = op === "cancel" && thread?.among && threads.isOpen(thread);
  const chosen = isAsked ? finder.find(op, about, automations.inBatch(thread.among)) : undefined;
  const found = chosen?.automations.length ? chosen : finder.find(op, about);
  const isBare = found.isUnnamed && !found.wantsAll && !isAsked && op !== "next";
  const meansThat =
    isBare &&
    (/\b(that|this|it|last|them|those)\b|[这那它]/.test(about) || (op === "cancel" && !found.namesSort));
  const that = meansThat && !thread?.readBack ? automations.inBatch(thread?.batch) : [];
  if (op === "cancel" && meansThat && !found.namesSort && that.length === 0) {
    const endings = endingsFor(thread, context.session, automations.parts);
    if (endings.length > 0) return send(endings, context, tongue, automations.parts);
    return {
      status: "refused",
      summary: `${say("Say which one to cancel.", "请说明要取消哪一个。")} ${list("", tongue, dialogue)}`,
    };
  }
  const guessed = op === "cancel" && found.guess ? [found.guess] : [];
  const touched = found.automations.filter((automation) =>
    isTouched(automation, request, found, automations),
  );
  const meant = that.length > 0 ? that : [...touched, ...guessed];
  if (meant.length === 0) {
    if (op === "next") return { status: "ok", summary: say("Nothing is due.", "没有待执行的任务。") };
    const summary = say(
      `Nothing like that is ${op === "resume" ? "paused" : "set up"}.`,
      "没有这样的定时或规则。",
    );
    return { status: "refused", summary };
  }
  const told = () => inBrief(meant, ({ definition }) => automations.describe(definition, tongue), tongue);
  const isOne = meant === that || isOneBatch(meant);
  if (!isOne && op === "cancel" && !found.wantsAll) {
    threads.set(context.session, { among: meant.map(({ id }) => id) });
    return { status: "refused", summary: `${say("Which one?", "哪一个？")} ${told()}` };
  }
  const isSweeping = !isOne && (op === "cancel" || (found.isUnnamed && (op === "skip" || op === "pause")));
  const isLoose = op === "cancel" && isLooseCancel(request.said, that, thread);
  if ((isSweeping || isLoose || guessed.length > 0) && !context.confirmed) {
    const which = meant.length > 1 ? `all ${meant.length}` : "that one";
    const question = say(
      `Shall I ${op} ${which}? Say yes or no.`,
      `共${meant.length}项，确定吗？请说“是”或“不”。`,
    );
    return { status: "needs_input", summary: `${told()} ${question}` };
  }
  const summary = manage(request, meant, context.caller, automations);
  threads.set(context.session, { batch: isOne ? meant.map(({ id }) => id) : undefined });
  return { status: "ok", summary };
}
