/** Which automations some words mean: "the morning watering", "the rule for the fan". */

import type { Automation } from "../../automation/automation.js";
import { type Definition, devicesOf, isOneOff, subjectsOf } from "../../automation/definition.js";
import { hourMs } from "../../core/duration.js";
import { phraseAt, spansOf } from "../lexicon.js";
import { type Clause, said, type Topic } from "../request.js";
import { toWords, type Word } from "../words.js";
import type { SentenceContext } from "./context.js";
import { type Entry, fitOf, topicHandle } from "./entry.js";
import { parseTarget } from "./target.js";
import { isContent, rootOf, type Term, toTerms } from "./terms.js";

const isRule = ({ when, while: level, changes, keep }: Definition) =>
  Boolean(when ?? level ?? changes ?? keep);
/** People mix these words up, so they choose among matches and rule none out. */
const sortTests: Record<string, (definition: Definition) => boolean> = {
  rule: isRule,
  schedule: (definition) =>
    !isRule(definition) && !definition.phrase && (!isOneOff(definition) || definition.now === true),
  timer: isOneOff,
  any: () => true,
};
const partHours: Record<string, [number, number]> = {
  morning: [3, 12],
  afternoon: [12, 18],
  evening: [17, 24],
  night: [17, 29],
};

export interface FoundRules {
  rules: Automation[];
  /** Those of their devices that the words named, if that is not all of them. */
  devices?: string[];
  /** No word told one automation from another. */
  isUnnamed: boolean;
  /** A word such as "rule" or "schedule" was said. */
  namesSort: boolean;
  /** The words could as well be a command to a device. */
  namesOnlyDevice: boolean;
  /** The words name watering as a whole, and no one program. */
  namesOnlyWatering: boolean;
  wantsAll: boolean;
}

export function findRules(
  clause: Clause,
  context: SentenceContext,
  among = context.automations.engine.table.all().filter(({ dial }) => !dial),
): FoundRules {
  const { catalogue, automations } = context;
  const text = said(clause, "target");
  const words = catalogue.wordsOf(text);
  const sorts = spansOf(words, "ruleSort");
  const isIdle = (term: Term) =>
    term.words.every((_, at) => phraseAt(term.words, at, "ruleSort", "padding")) ||
    phraseAt(term.words, 0, "ruleSort", "padding")?.end === term.words.length;
  const { mentions } = parseTarget(text, catalogue);
  const lists = mentions.map(({ terms }) =>
    terms.filter(
      (term) =>
        term.role !== "weak" &&
        !isIdle(term) &&
        !sorts.some(({ start, end }) =>
          words.slice(start, end).some((word) => word.start === term.words[0]?.start),
        ),
    ),
  );
  const activity = clause.topic && lists.flat().length === 0 ? clause.topic : undefined;
  const watering = automations.watering().ids;
  const serves = (automation: Automation, topic: string) =>
    topic === "water"
      ? watering.includes(automation.id)
      : catalogue
          .entriesOf(devicesOf(automation.definition))
          .some(({ is }) => is.has(topicHandle(topic as Topic)));

  const fits = (automation: Automation, terms: Term[], withSaid: boolean) => {
    const { id, definition, isConfigured, source } = automation;
    const watched = [
      ...subjectsOf(definition.when, definition.while, definition.if),
      definition.keep?.sensor ?? "",
    ];
    const ids = watched.flatMap((subject) => automations.parts.registry.locate(subject)?.device.id ?? []);
    const entries = catalogue.entriesOf([...devicesOf(definition), ...ids]);
    const told = definition.do.flatMap((step) => (step.kind === "notify" ? step.notify : []));
    const own = [
      definition.name,
      isConfigured && id,
      withSaid && automation.said,
      ...told,
      ...(definition.phrase ?? []),
      withSaid && JSON.stringify([source.keep, source.when]),
    ];
    const handles = new Set(
      toTerms(toWords(own.filter(Boolean).join(" "), catalogue.locale)).flatMap((term) => [
        ...term.handles,
        rootOf(term),
        ...term.words.map(({ key }) => key),
      ]),
    );
    return terms.every((term, at) => {
      const topic = phraseAt(term.words, 0, "activity")?.meaning;
      // A number that is part of a device's name is not taken for an hour.
      const isInName =
        catalogue.numbered.has(terms[at - 1]?.words.at(-1)?.key ?? "") && term.words[0]?.number !== undefined;
      if (isInName)
        return entries.some((entry) => fitOf(entry, term) > 0 && fitOf(entry, terms[at - 1] as Term) > 0);
      return (
        entries.some((entry) => fitOf(entry, term) > 0) ||
        (topic !== undefined && serves(automation, topic)) ||
        term.handles.some((handle) => handles.has(handle)) ||
        (rootOf(term) !== undefined && handles.has(rootOf(term))) ||
        isItsTime(term.words, definition)
      );
    });
  };
  // One sentence may have made several, and its words belong to them all.
  const matching = (withSaid: boolean) =>
    among.filter((each) =>
      activity ? serves(each, activity) : lists.some((terms) => fits(each, terms, withSaid)),
    );
  let rules = matching(false).length > 0 ? matching(false) : matching(true);
  for (const { meaning } of sorts) {
    const ofSort = rules.filter(({ definition }) => sortTests[meaning]?.(definition));
    if (ofSort.length > 0) rules = ofSort;
  }
  const deviceTerms = lists.map((terms) =>
    terms.filter(
      (term) =>
        catalogue.lookUp([term]).length > 0 &&
        (terms.length > 1 || !phraseAt(term.words, 0, "activity")) &&
        !/^watering|irrigation$/.test(term.meaning),
    ),
  );
  const named = deviceTerms
    .flatMap((terms) => (terms.length > 0 ? catalogue.lookUp(terms) : []))
    .map(({ device }: Entry) => device.id);
  const moved = [...new Set(rules.flatMap(({ definition }) => devicesOf(definition)))];
  const devices = moved.filter((id) => named.includes(id));
  return {
    rules,
    devices: devices.length > 0 && devices.length < moved.length ? devices : undefined,
    isUnnamed: lists.flat().length === 0 && !activity,
    namesSort: sorts.length > 0,
    namesOnlyDevice:
      sorts.length === 0 &&
      named.length > 0 &&
      deviceTerms.flat().length === lists.flat().filter(isContent).length,
    namesOnlyWatering: activity
      ? activity === "water"
      : lists.flat().length > 0 &&
        lists.flat().every((term) => phraseAt(term.words, 0, "activity")?.meaning === "water"),
    wantsAll: mentions.some(({ all }) => all) || sorts.some(({ end }) => words[end - 1]?.plural),
  };
}

/** Whether the words give an hour, a weekday or a part of the day at which the automation runs. */
export function isItsTime(
  words: Word[],
  { at = [], between, days }: Pick<Definition, "at" | "between" | "days">,
): boolean {
  const hours = [...at, ...(between ?? [])].map(({ from, offsetMs }) =>
    from === "midnight" ? offsetMs / hourMs : from === "sunrise" || from === "dawn" ? 6 : 19,
  );
  const [hour, minutes = 0] = (words[0]?.key ?? "").split(":").map(Number);
  if (!Number.isNaN(hour))
    return hours.some(
      (each) => Math.abs((each % 12) - (Number(hour) % 12) - minutes / 60) < (minutes ? 0.01 : 1),
    );
  const symbol = phraseAt(words, 0, "time")?.meaning.split(" ").at(-1);
  const [from, to] = partHours[symbol ?? ""] ?? { am: [0, 12], pm: [12, 24] }[symbol ?? ""] ?? [];
  if (from !== undefined && to !== undefined)
    return hours.some((each) => (each - from + 24) % 24 < to - from);
  if (symbol?.startsWith("w")) return days?.some((day) => symbol.includes(String(day))) ?? hours.length > 0;
  return (
    symbol !== undefined && (!/^(?:sun|dawn|dusk)/.test(symbol) || at.some((time) => time.from === symbol))
  );
}
