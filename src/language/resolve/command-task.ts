/** From a command clause to its devices, conditions and lengths. */
import { secondMs } from "../../core/duration.js";
import { isActive } from "../../devices/kinds.js";
import { mentions, phraseAt } from "../lexicon.js";
import { type Clause, has, spansIn, timeRoles, without } from "../request.js";
import { type Command, resolveCommand } from "./commands.js";
import { conditionsOf } from "./conditions.js";
import { askFor, attempt, decline, type SentenceContext } from "./context.js";
import type { Entry } from "./entry.js";
import { formatLength, lengthOf } from "./lengths.js";
import { asSequel, awaitsEarlier } from "./sequels.js";
import { isStaged, opposites, starts, type Task } from "./steps.js";

export function commandTask(
  clause: Clause,
  earlier: Task[],
  unitMs: number | undefined,
  context: SentenceContext,
): Task {
  const { say, index, catalogue, automations } = context;
  // A pronoun in the condition means what was just read, the last condition's subject, a device just
  // commanded, or else the clause's own.
  const moved = attempt(() => resolveCommand(clause, context));
  const watched = earlier
    .at(-1)
    ?.conditions.at(-1)
    ?.entries.map(({ device }) => device.id);
  const isAboutRead = context.index > earlier.length;
  const isFigure = has(clause, "above", "below", "equal", "high", "low");
  const recent = isAboutRead
    ? context.recent
    : isFigure && watched
      ? watched
      : (moved?.map(({ device }) => device) ?? context.recent);
  const conditions =
    (awaitsEarlier(clause, moved ?? [], context) && attempt(() => conditionsOf(clause, context))) ||
    conditionsOf(clause, { ...context, recent });
  const commands =
    conditions.length === 0 && moved ? moved : resolveCommand(clause, context, conditions[0]?.entries);
  // A clause that gives only another start time takes the length of the clause before.
  const before = earlier.at(-1)?.clause;
  const isRepeat =
    before?.kind === clause.kind && has(clause, "at") && !has(clause, "target", "for", "until", "value");
  // A length that opens the sentence also covers the starts that follow it.
  const opening =
    before?.spans[0]?.role === "for" && phraseAt(catalogue.wordsOf(before.spans[0].text), 0, "for");
  const sharesOpening =
    opening &&
    !clause.link &&
    !has(clause, ...timeRoles) &&
    commands.every((command) => starts(command, context));
  const [length, second] = spansIn(before && (isRepeat || sharesOpening) ? before : clause, "for");
  const lengths = [length, second].flatMap((span) => (span ? lengthOf(span, context, unitMs) : []));
  if (lengths.length > 1 && lengths.length !== commands.length) decline(say("oneLength"));
  const isExtra = length && mentions(catalogue.wordsOf(length.text), "extra");
  const isUnbounded = ({ device }: Entry) =>
    isActive(device, catalogue.site.state(device.id)) && !automations.parts.safety.timerOf(device.id)?.isRun;
  // What is running with no end needs only one.
  if (
    isExtra &&
    clause.kind === "on" &&
    lengths[0] &&
    conditions.length === 0 &&
    !has(clause, "at", "value") &&
    catalogue.entriesOf(commands.map(({ device }) => device)).every(isUnbounded)
  )
    return {
      clause: without(clause, "for"),
      index,
      commands: opposites(commands, context),
      conditions,
      keys: { after: formatLength(lengths[0]) },
    };
  const timed = commands.map((command, at): Command => {
    const { leftMs = 0, isRun = false } = automations.parts.safety.timerOf(command.device) ?? {};
    // Extra time for a run that is under way is added to the time that it has left.
    const forMs = lengths[at] ?? lengths[0];
    return forMs
      ? { ...command, forMs: forMs + (isExtra && isRun ? Math.round(leftMs / secondMs) * secondMs : 0) }
      : command;
  });
  const task = { clause, index, commands: timed, conditions };
  const isOpenEnded = timed.some(({ forMs }) => !forMs) && !has(clause, "until", "till", "value");
  const isWater = () =>
    clause.topic === "water" || timed.some(({ device }) => automations.watering().devices.includes(device));
  if (clause.manner === "bit" && clause.kind === "on" && isOpenEnded && isWater())
    askFor("for", say("howLong"), context);
  if (clause.manner === "slowly" && !isStaged(task)) askFor("over", say("overHowLong"), context);
  const isAlreadySo =
    clause.manner === "hint" &&
    timed.every((command) => {
      const device = catalogue.site.device(command.device);
      return (
        device &&
        Object.keys(command.set).length === 1 &&
        starts(command, context) === isActive(device, catalogue.site.state(device.id))
      );
    });
  if (isAlreadySo) decline(say("nothingMore"));
  return asSequel(task, earlier.at(-1), context);
}
