/** Which automations some words mean: "the morning watering", "the rule for the fan". */
import { hourMs } from "../../core/duration.js";
import type { Topic } from "../../language/action.js";
import { phraseAt } from "../../language/lexicon/lexicon.js";
import type { Catalogue } from "../../language/resolver/catalogue.js";
import { fitOf, topicHandle } from "../../language/resolver/entry.js";
import { impliedTerm } from "../../language/resolver/find.js";
import { isContent, type Term } from "../../language/resolver/terms.js";
import { toWords } from "../../language/words.js";
import { type Definition, devicesOf, isOneOff, subjectsOf } from "../definition.js";
import { timeInWords } from "../describe.js";
import type { AutomationParts } from "../parts.js";
import type { Automation } from "../shelf.js";
import { dayNames } from "../time-of-day.js";

const isRule = ({ when, while: level, changes }: Definition) => Boolean(when ?? level ?? changes);
const isSchedule = (definition: Definition) =>
  !isRule(definition) && !isOneOff(definition) && !definition.phrase;
const runsBetween = (fromHour: number, toHour: number) => (definition: Definition) =>
  definition.at?.some(({ from, offsetMs }) => {
    const hour = from === "midnight" ? offsetMs / hourMs : from === "sunrise" || from === "dawn" ? 6 : 19;
    return (hour - fromHour + 24) % 24 < toHour - fromHour;
  }) ?? false;

/** Words for a sort of automation. People mix them up, so they choose among matches and rule none out. */
const sorts: [RegExp, (definition: Definition) => boolean][] = [
  [/^(rule|trigger|规则)$/, isRule],
  [
    /^(schedule|timetable|program|programme|hourly|daily|nightly|weekly|recurring|repeating|regular)$/,
    isSchedule,
  ],
  [/^(timer|delay|delayed|countdown|pending)$/, isOneOff],
  [
    /^(automation|routine|scheduled|planned|plan|automatic|auto|automatically|job|task|event|thing|run|cycle|threshold|time|command|request|action|timed|whole)$/,
    () => true,
  ],
];
const partsOfDay: Record<string, (definition: Definition) => boolean> = {
  morning: runsBetween(3, 12),
  afternoon: runsBetween(12, 18),
  evening: runsBetween(17, 24),
  night: runsBetween(19, 29),
  tonight: runsBetween(17, 29),
};
const padding =
  /^(i|we|you|me|just|set|up|made|make|said|asked|ask|told|to|have|had|got|do|doing|is|are|about|earlier|before|last|latest|previous|recent|please|now|then|after|turn|turning|switch|switching|coming|going|running|opening|closing|starting|comes|off|on|come|when|if|which|'s|more|longer|anymore|[定时任务的计划自动化规则])$/;

const stem = (key: string) => key.replace(/(?<=...)(ing|ed|er|e)$/, "").replace(/(.)\1$/, "$1");

export function namesSortIn(about: string): boolean {
  return (
    /定时|规则|自动化/.test(about) ||
    toWords(about).some(({ key }) => sorts.some(([pattern]) => pattern.test(key)))
  );
}

export interface Finding {
  automations: Automation[];
  /** No word told one automation from another. */
  isUnnamed: boolean;
  /** A word such as "rule" or "schedule" was said. */
  namesSort: boolean;
  wantsAll: boolean;
  /** The only one of the sort that was named, when the other words fit nothing at all. */
  guess?: Automation;
}

export function findAutomations(
  about: string,
  among: Automation[],
  catalogue: Catalogue,
  { registry }: AutomationParts,
): Finding {
  const place = /^(?:the )?(?:(first)|second) (?:one|timer|rule|schedule)$/.exec(about);
  const batches = [...new Set(among.flatMap(({ batch }) => batch ?? []))];
  if (place && batches.length === 2 && among.every(({ batch }) => batch)) {
    const automations = among.filter(({ batch }) => batch === batches[place[1] ? 0 : 1]);
    return { automations, isUnnamed: false, namesSort: true, wantsAll: false };
  }
  const words = catalogue.speller.respell(toWords(about));
  const sortOf = (key: string) => sorts.find(([pattern]) => pattern.test(key))?.[1];
  const saidSorts = words.flatMap(({ key }) => sortOf(key) ?? []);
  const isTelling = (term: Term) =>
    term.words.some(
      ({ key, text }) => !sortOf(key) && !padding.test(key) && (text !== "one" || term.role !== "weak"),
    );
  const allTerms = catalogue.termsOf(words);
  const terms = allTerms.filter((term) => isContent(term) && isTelling(term));

  const fits = (automation: Automation, withSaid: boolean) => {
    if (terms.length === 0) return true;
    const { id, definition, said = "", isConfigured } = automation;
    const watched = subjectsOf(definition.when, definition.while, definition.if).flatMap(
      (subject) => registry.locate(subject)?.device.id ?? [],
    );
    const moved = devicesOf(definition);
    const entries = [...moved, ...watched].flatMap((device) => catalogue.entries.get(device) ?? []);
    const own = [
      ...[definition.name, isConfigured && id, withSaid && said, ...(definition.phrase ?? [])],
      ...(definition.at ?? []).map(
        (time) => `${timeInWords(time).replace(":00", "")} ${timeInWords(time)} oclock`,
      ),
      ...(definition.days ?? []).map((day) => dayNames[day]),
    ];
    const stems = new Set(toWords(own.filter(Boolean).join(" ")).map(({ key }) => stem(key)));
    return terms.every((term) => {
      const topic = phraseAt(term.words, 0, "serves");
      const isActivity =
        topic &&
        /^(water|watering|irrigation|heating|cooling|lighting|ventilation)$/.test(term.words[0]?.key ?? "");
      const serves = isActivity && impliedTerm("property", topicHandle(topic.meaning as Topic));
      return (
        entries.some(
          (entry) =>
            fitOf(entry, term) > 0 || (serves && moved.includes(entry.device.id) && fitOf(entry, serves) > 0),
        ) ||
        term.words.every(
          ({ key }) =>
            stems.has(stem(key)) || (Object.hasOwn(partsOfDay, key) && partsOfDay[key]?.(definition)),
        )
      );
    });
  };
  // One sentence may have made several, and its words belong to them all.
  const byOwnWords = among.filter((automation) => fits(automation, false));
  let automations = byOwnWords.length > 0 ? byOwnWords : among.filter((automation) => fits(automation, true));
  for (const isOfSort of saidSorts) {
    if (automations.some(({ definition }) => isOfSort(definition)))
      automations = automations.filter(({ definition }) => isOfSort(definition));
  }
  const [only, other] = among.filter(({ definition }) => saidSorts.every((isOfSort) => isOfSort(definition)));
  const namesDevice = catalogue.lookUp(terms).length > 0;
  return {
    automations,
    guess: automations.length === 0 && saidSorts.length > 0 && !other && !namesDevice ? only : undefined,
    isUnnamed: terms.length === 0,
    namesSort: saidSorts.length > 0 || namesSortIn(about),
    wantsAll:
      allTerms.some(({ role }) => role === "all" || role === "everything") ||
      words.some(({ key, plural }) => plural && sortOf(key)),
  };
}
