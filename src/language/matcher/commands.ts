/** Parses commands by trying each word's readings in turn, going back when a clause cannot go on. */
import type { Action } from "../action.js";
import { phraseAt } from "../lexicon/lexicon.js";
import type { Hearing } from "../resolver/hearing.js";
import { isChinese, toWords } from "../words.js";
import { type Clause, emptyClause, extend } from "./clause.js";
import { finish } from "./finish.js";
import { type Reading, readingsAt } from "./readings.js";

/** Bounds the work on any sentence. A plain command takes a few dozen. */
const stepsMax = 3_000;
const comma = toWords("and");

/** Offers each whole parse, likeliest first, until `accept` returns true. */
export function parseCommands(
  { words, catalogue, scene }: Hearing,
  accept: (actions: Action[]) => boolean,
): void {
  const lattice = words.map((_, at) => readingsAt(words, at, catalogue));
  if (!isCovered(lattice)) return;
  const lastAndAt = lattice.findLastIndex((readings) => readings.some(({ role }) => role === "and"));
  const lastTurn = scene.focus?.actions.at(-1);
  let stepsLeft = stepsMax;

  const close = (clause: Clause, done: Action[]): Action[] | undefined => {
    const action = finish(clause, done.at(-1) ?? lastTurn, done.length === 0);
    return action && [...done, action];
  };
  /** After a whole command, "speed up", "switch on" and "lock the" start the next one, though each could be a noun. */
  const startsOrder = (at: number): boolean => {
    const readings = lattice[at] ?? [];
    const startsObject = (from: number) =>
      (catalogue.labels.at(words, from)[0]?.end ?? 0) > from + 1 ||
      phraseAt(words, from, "determiner", "all") !== undefined;
    return (
      !isChinese(words[at]?.text ?? "") &&
      readings.some(({ role, end }) => {
        if (end < (readings[0]?.end ?? 0)) return false;
        if (role === "verb") return end < words.length && (end > at + 1 || startsObject(end));
        const particle = role === "turn" ? phraseAt(words, end, "particle") : undefined;
        return (
          particle !== undefined &&
          (startsObject(particle.end) || (words[at - 1]?.key === "and" && particle.end < words.length))
        );
      })
    );
  };
  const following = (clause: Clause): Clause => ({ ...emptyClause, opened: clause.opened });

  /** `abuts`: nothing parted this clause from the one before, so it must name its own target. */
  const walk = (at: number, clause: Clause, done: Action[], abuts: boolean): boolean => {
    if (stepsLeft-- <= 0) return false;
    const closed = () => (abuts && !clause.hasNoun ? undefined : close(clause, done));
    if (at === words.length) {
      const actions = closed();
      return actions !== undefined && accept(actions);
    }
    const isParted = words[at]?.pause === true;
    const readings = lattice[at] ?? [];
    const isListed = isParted && clause.last === "noun" && at < lastAndAt;
    for (const reading of clause.verb && clause.hasNoun && startsOrder(at) ? [] : readings) {
      const { role, end } = reading;

      if (abuts && clause.last === undefined && role !== "verb" && role !== "turn") continue;
      // "Open the main water valve" does not water a valve.
      const isNounToo =
        role === "verb" && phraseAt(words, at, "cue") && !phraseAt(words, end, "determiner", "all");
      if (
        abuts &&
        clause.last === undefined &&
        end === at + 1 &&
        isNounToo &&
        !isChinese(words[at]?.text ?? "")
      )
        continue;
      const isItem = isListed && (role === "noun" || role === "determiner");
      const from = isItem
        ? { ...clause, target: [...clause.target, ...comma], last: "and" as const }
        : clause;
      const next = extend(from, reading, words, at, catalogue);
      if (next && walk(end, next, done, abuts)) return true;
      if (role !== "and" && role !== "sequel") continue;
      if (!clause.verb && !clause.value && !clause.hasNoun && !clause.turn) {
        if (walk(end, { ...clause, likewise: true }, done, abuts)) return true;
        continue;
      }
      const actions = closed();
      if (actions && walk(end, following(clause), actions, false)) return true;
    }
    const startsClause = isParted || readings.some(({ role }) => role === "verb" || role === "turn");
    const actions = startsClause && clause.hasNoun ? closed() : undefined;
    return actions !== undefined && walk(at, following(clause), actions, !isParted);
  };
  walk(0, emptyClause, [], false);
}

/** Most talk fails here, at its first unknown word. */
function isCovered(lattice: Reading[][]): boolean {
  let reach = 0;
  for (const [at, readings] of lattice.entries()) {
    if (at > reach) return false;
    reach = Math.max(reach, readings[0]?.end ?? 0);
  }
  return reach === lattice.length;
}
