/** Where notes and learned phrases enter a turn. */
import { minuteMs } from "../core/duration.js";
import { isCommandVerb, parseActions } from "../language/action.js";
import type { PlannedCall } from "../language/understanding.js";
import { type Memory, scores } from "../memory/memory.js";
import type { Phrases } from "../memory/phrases.js";
import { isQuestion, mayBeForgetting, memoryOpOf, subjectOf } from "../memory/requests.js";
import { clip, keywords, plain } from "../memory/words.js";
import type { EngineParts } from "../pipeline/engine.js";
import type { Layer, LayerContext } from "../pipeline/layer.js";
import type { Turn } from "../pipeline/turn.js";
import { adopt } from "../pipeline/understood.js";
import type { Decide } from "./conditions.js";
import { pastQuestion } from "./past-questions.js";
import { checkFirst, plainSteps } from "./plain-steps.js";

const correction =
  /^(?:(?:no|nope|sorry|oh)[,.!]? )*(?:what )?i meant?(?: was| is| to say)?[,:]? (.+?)[.!]*$/i;
const takingBack =
  /^(?:(?:no|oh|actually|sorry|never ?mind),? )*(?:forget|scratch|delete|scrap) (?:that|it)\W*$/i;
const andNote =
  /^(.+?)(?:,? and(?: then| also)?|,? then|[.;]) ((?:remember|note|make a note|write down|jot down)\b.+)$/i;
const ofState =
  /^(?:now|today|yesterday|last|night|high|low|hot|cold|warm|open|closed|off|running|level|temperature|set|reading)$/;
const correctionWithinMs = 2 * minuteMs;

export function plan(turn: Turn, ...calls: PlannedCall[]): void {
  adopt(turn, { kind: "calls", calls, actions: [], devices: [] }, "matcher");
}

/** Nothing so far has found a use for the words. A command that was turned down is not open to a second opinion. */
export function isUnanswered({ understanding, outcomes, proposals, route }: Turn): boolean {
  if (outcomes.length > 0) return false;
  if (!understanding) return true;
  // With no proposal, either the matcher has settled it or the cache has stood in for the model.
  if (proposals.length === 0) return route === "none";
  const parsed = parseActions(proposals.at(-1) ?? "");
  const asksOnly = parsed.ok && !parsed.actions.some(({ verb }) => isCommandVerb(verb));
  return asksOnly && (understanding.kind === "nothing" || understanding.kind === "declined");
}

interface PhrasesParts {
  phrases: Phrases;
  memory: Memory;
  sessions: EngineParts["sessions"];
  decide: Decide;
}

export function phrasesLayer({ phrases, memory, sessions, decide }: PhrasesParts): Layer["run"] {
  return async (turn, context) => {
    if (turn.understanding) return;
    const { language, clock, log, flow } = context;
    const { caller, scene, text } = turn;
    const isPlain = (words: string) => language.match(words, scene)?.kind === "calls";
    const meaning = phrases.rephrase(caller, text, isPlain);
    if (meaning) {
      log("info", "rephrased", { text: meaning });
      turn.text = meaning;
      return;
    }
    const past = await pastQuestion(text, scene, context);
    if (past) return adopt(turn, past, "matcher");
    if (followSteps(turn, context, decide)) return;
    flow.before("model", () => answerFromNote(turn, context, memory));

    const lastTurn = () => sessions.transcript(turn.session, 2).findLast(({ run }) => run !== turn.runId);
    const noted = takingBack.test(text) && /^Noted: (".*")\.$/.exec(lastTurn()?.result?.reply ?? "")?.[1];
    if (noted)
      return plan(turn, { tool: "remember", input: { op: "forget", said: `forget the note ${noted}` } });
    // A bare "forget the fence" is about a note only if there is one. Otherwise it may be about an automation.
    if (
      mayBeForgetting(text) &&
      (await memory.candidates(memory.userOf(turn), subjectOf("forget", text))).exact
    ) {
      if (!/\b(schedul|timer|automation|rule|phrase)/i.test(text))
        return plan(turn, { tool: "remember", input: { op: "forget", said: text } });
    }

    const means = correction.exec(text)?.[1];
    const meant = means === undefined ? undefined : language.match(means, {});
    if (!means || meant?.kind !== "calls") return;
    const last = lastTurn();
    const isFresh = last && clock.wallMs() - Date.parse(last.at) <= correctionWithinMs;
    // What the matcher understood was a slip of the tongue, not a phrase.
    const wasMissed = last?.result?.route !== "matcher" || last.result.stopReason === "refused";
    if (!isFresh || !wasMissed || last.said.length > 80 || correction.test(last.said)) return;
    if (/\b(not|never|no)\b|n['’]t\b/i.test(last.said) || phrases.obstacle(last.said, means)) return;
    // A question must never come to move something, and a PIN is stored only as a mark.
    if (isQuestion(last.said) || last.said.includes("[")) return;
    const lesson = { tool: "learn", input: { op: "teach", said: last.said, means } };
    adopt(turn, { ...meant, calls: [...meant.calls, lesson] }, "matcher");
  };
}

/** A check with a command that rests on it, or a command with a note. False if the words are neither. */
function followSteps(turn: Turn, { language, flow }: LayerContext, decide: Decide): boolean {
  const [, command, note = ""] = andNote.exec(turn.text) ?? [];
  const ordered =
    command && memoryOpOf(note) === "remember" && !memoryOpOf(command) && language.match(command, turn.scene);
  if (ordered && ordered.kind === "calls") {
    const calls = [...ordered.calls, { tool: "remember", input: { op: "remember", said: note } }];
    adopt(turn, { ...ordered, calls }, "matcher");
    return true;
  }
  const sentences = checkFirst(turn.text);
  const calls =
    sentences && plainSteps(sentences, { language, decide, area: turn.scene.area, isNowOnly: true });
  if (!calls) return false;
  plan(turn, ...calls);
  if (calls.every(({ tool }) => tool === "read"))
    flow.after("execute", ({ outcomes, tongue }) =>
      flow.end(`${language.reply([...outcomes], tongue)} So nothing was changed.`),
    );
  return true;
}

/** "When was the boiler serviced?" names a device, but a note that holds all of its words knows better than the device. */
async function answerFromNote(turn: Turn, { site, supplied }: LayerContext, memory: Memory): Promise<void> {
  if (
    turn.understanding ||
    turn.step > 1 ||
    !/^(?:wh(?:at|en|ere|o|ich)|how|is (?:there )?any)/i.test(turn.text)
  )
    return;
  const about = turn.text.replace(
    /\blast (?=\w+ed\b)|(?<=^wh(?:at|ich) )(?:make|brand|model|kind|sort|type|size)\b|\b(?:wrong|the matter|up)(?= with)/i,
    "",
  );
  // A file of notes that cannot be read must not keep a question from the devices.
  const [best] = await memory.holding(memory.userOf(turn), about).catch(() => []);
  if (!best) return;
  const names = ` ${plain(
    site
      .devices()
      .flatMap(({ name, aliases }) => [name, ...aliases])
      .join(" "),
  )} `;
  const isMore = keywords(turn.text).some((word) => !names.includes(` ${word} `) && !ofState.test(word));
  if (isMore && !(supplied.talk && /^how\b/i.test(turn.text)))
    plan(turn, { tool: "recall", input: { about } });
}

/** Answers a question that no device could, if a note does. With no talking model to ask, the nearest note is better than nothing. */
export function recallLayer(memory: Memory): Layer["run"] {
  return async (turn, { call, supplied, flow }) => {
    if (!isUnanswered(turn) || !isQuestion(turn.text)) return;
    const hits = await memory.recall(
      memory.userOf(turn),
      turn.text,
      supplied.talk ? scores.whole : scores.faint,
    );
    // What an old task found is no answer to the same question today.
    const best = hits.find(({ source }) => !source.startsWith("tasks/"));
    if (!best) return;
    if (best.score < scores.sure) {
      // A skill may still fit better.
      const offer = () => {
        if (isUnanswered(turn)) flow.end(`I am not sure. My nearest note says: "${clip(best.text, 500)}".`);
      };
      return flow.before("talk", offer);
    }
    Object.assign(turn, { reply: undefined, stopReason: undefined });
    await call([{ tool: "recall", input: { about: turn.text } }]);
  };
}
