/** No phrase of time or condition may be dropped or cut short, since the command would then act at once. */
import type { Action } from "../action.js";
import { phraseAt, skip } from "../lexicon/lexicon.js";
import type { Hearing } from "../resolver/hearing.js";
import { durationAt, timeEndsAt } from "../timing.js";
import { conditionEndsIn } from "../when/when.js";
import { keyOf, textOf, toWords } from "../words.js";
import {
  holds,
  marked,
  orders,
  overlaps,
  positionsOf,
  type Range,
  rangeOf,
  segmentAt,
  setPhrases,
} from "./reading.js";

/** Such phrases give a reason to act now, and no time. */
const reason =
  /^(?:while|whilst) (?:i|we|you|he|she|they)\b|^before (?!\d|noon|midnight|sun|dawn|dusk|bed|breakfast|lunch|dinner|supper|work|school|opening|closing|the (?:service|shift|class|meeting|show|match)$)|^(?:so|because|since|as) (?!soon|long)/;
const remarkedTime =
  /^(?:today|tonight|all day|all night|overnight|this (?:morning|afternoon|evening|week|weekend))$/;

/** A length of time that gives no figure must not become a run with no end. */
const vagueLength = /^(?:briefly|momentarily|for (?:\S+ ){1,3}?(?:time|duration|length|period))\b(?! being)/;

function timesSaid(hearing: Hearing, used: ReadonlySet<number>): Range[] {
  const { words } = hearing;
  const fixed = setPhrases(hearing);
  const ranges: Range[] = [];
  for (let start = 0; start < words.length; start++) {
    const isParticle = words[start]?.key === "on" && !phraseAt(words, start + 1, "time");
    const [vague] = vagueLength.exec(keyOf(words.slice(start, start + 6))) ?? [];
    const isVague = vague !== undefined && !/first|last|second|next/.test(vague);
    const end = Math.max(
      isVague ? start + vague.split(" ").length : 0,
      durationAt(words, start)?.end ?? 0,
      isParticle ? 0 : (timeEndsAt(words, start)[0] ?? 0),
    );
    const range = { start, end };
    if (end === 0 || fixed.some((phrase) => holds(phrase, end - 1))) continue;
    const isValue =
      used.has(end - 1) && (end - start === 1 || (end - start === 2 && words[end - 1]?.number !== undefined));
    if (!isValue && !isRemark(range, hearing)) ranges.push(range);
    start = end - 1;
  }
  return ranges;
}

/** "It is hot today, open the vent", "it has been running for an hour, stop it". */
function isRemark(range: Range, hearing: Hearing): boolean {
  const { words } = hearing;
  const segment = segmentAt(words, range.start);
  const before = words.slice(segment.start, range.start).map(({ key }) => key);
  if (orders(hearing).some(({ start }) => holds(segment, start) && start < range.start)) return false;
  if (before.some((key) => /^(want|need|should|like|be)$/.test(key))) return false;
  if (words[segment.end]?.key === "so" && range.start > segment.start) return true;
  const isToday = remarkedTime.test(keyOf(words.slice(range.start, range.end)));
  return (
    before.includes("been") ||
    (isToday && segment.end < words.length && before.some((key) => /^(is|are|am|was|'s)$/.test(key)))
  );
}

/**
 * The actions with each `when` as it was said in full, and the positions of those words; or what was left out.
 * `used` holds the positions of the actions' values.
 */
export function checkTimes(
  actions: Action[],
  hearing: Hearing,
  used: ReadonlySet<number>,
): { actions: Action[]; taken: Range[] } | { unused: string } {
  const { words, catalogue } = hearing;
  const said = timesSaid(hearing, used);
  const taken: Range[] = [];
  const textAt = ({ start, end }: Range) => textOf(words.slice(start, end));
  const complete = (phrase: string): string[] => {
    const wanted = catalogue.speller.respell(toWords(phrase));
    const positions = positionsOf(wanted, words);
    if (!positions) return [phrase];
    const range = rangeOf(positions);
    const parts = said.filter((time) => overlaps(time, range));
    const isCondition = phraseAt(wanted, 0, "condition") !== undefined;
    // From "on when it falls to 20, off at 90", the model may piece together "when it falls to 90".
    const isPieced =
      isCondition &&
      words.some(({ number }, at) => number !== undefined && holds(range, at) && !positions.includes(at));
    const atStart = positions.findLast(
      (at) => words[at]?.number !== undefined && words[at - 1]?.key === "at",
    );
    if (isPieced && atStart) {
      taken.push({ start: atStart - 1, end: range.end });
      return [textAt({ start: atStart - 1, end: range.end })];
    }
    const isEmpty =
      skip(wanted, 0, "filler") === wanted.length ||
      (phraseAt(words, range.start, "idiom") && words[range.start]?.key !== "if") ||
      /^if you\b/.test(phrase);
    const whole = {
      start: Math.min(range.start, parts[0]?.start ?? range.start),
      end: Math.max(range.end, parts.at(-1)?.end ?? 0),
    };
    // "When it is over 30" may have lost its "outside".
    const [fullEnd = 0] = isCondition ? conditionEndsIn(words, whole.start, catalogue) : [];
    const isCut =
      fullEnd > whole.end &&
      fullEnd === segmentAt(words, whole.end - 1).end &&
      !said.some(({ end }) => end === fullEnd);
    if (isCut) whole.end = fullEnd;
    taken.push(whole);
    if (isCut || isPieced) return [textAt(whole)];
    if (parts.length === 0) return isEmpty || reason.test(phrase) ? [] : [phrase];
    if (isCondition) return [textAt(whole)];
    const rest = textAt({ start: parts.at(-1)?.end ?? 0, end: whole.end });
    const isAllTime =
      whole.start === parts[0]?.start && (rest === "" || reason.test(rest) || /^of\b/.test(rest));
    // A word between two times, such as "except", says how they go together.
    const isJoined = parts
      .slice(1)
      .some(({ start }) => positions.includes(start - 1) && !parts.some(({ end }) => end === start));
    return isAllTime && !isJoined ? parts.map(textAt) : [textAt(whole)];
  };
  const completed = actions.map((action) => ({
    ...action,
    when: [...new Set(action.when.flatMap(complete))],
  }));
  const isLeft = (range: Range) => !taken.some((phrase) => overlaps(phrase, range));
  const condition = marked(hearing, "condition").find(
    (span) =>
      isLeft(span) &&
      !said.some((time) => overlaps(time, span)) &&
      span.end < words.length &&
      !reason.test(textAt({ start: span.start, end: words.length })),
  );
  if (condition)
    return { unused: textAt({ start: condition.start, end: segmentAt(words, condition.start).end }) };
  const left = said.filter(isLeft);
  const [only, second] = completed;
  if (left.length === 0) return { actions: completed, taken };
  const isCorrected = marked(hearing, "correction").some(
    ({ start }) => start >= (left.at(-1)?.end ?? 0) && taken.some((range) => range.start > start),
  );
  // Of "for an hour, well, for two", the later stands.
  const isRestated = (range: Range) =>
    taken.some(
      ({ start }) =>
        start >= range.end &&
        words[range.end]?.pause &&
        words[start]?.key === words[range.start]?.key &&
        !orders(hearing).some((order) => order.start >= range.end && order.start < start),
    );
  if (isCorrected || left.every(isRestated)) return { actions: completed, taken: [...taken, ...left] };
  const isBeside = left.every(({ start }) =>
    orders(hearing).some((order) => holds(segmentAt(words, start), order.start)),
  );
  if (!only || second || !isBeside || only.when.length > 0) return { unused: textAt(left[0] as Range) };
  return { actions: [{ ...only, when: left.map(textAt) }], taken: [...taken, ...left] };
}
