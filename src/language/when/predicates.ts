/** What a condition says of its subject: "drops below 30", "has been open for five minutes". */
import type { Operator } from "../../devices/condition.js";

export interface Threshold {
  /** `reaches` is from whichever side the reading is on now. */
  operator: Operator | "reaches";
  number: number;
}

export interface Predicate {
  thresholds: Threshold[];
  /** As said, or empty. */
  unit: string;
  /** In place of thresholds. A meaning of the lexicon's `state`, or a word such as `full`. */
  state?: string;
  /** A property that the words imply, as "warmer than" does. */
  property?: string;
  isNegated: boolean;
  /** It says how things are, and not that they change: "is above", against "goes above". */
  isStative: boolean;
  heldMs?: number;
  /** Nothing but its place says that `heldMs` is a wait, and not how long to run. */
  mayTimeRun?: boolean;
}

const rising =
  "rises?|risen|rising|climbs?|climbed|climbing|increases?|jumps?|spikes?|soars?|warms?|heats?|fills?|filled|builds?|picks? up(?= (?:past|above|over|to|beyond) )|shoots?|surges?|gusts?|swells?|ramps?|recovers?|charges?|charged|heated|warmed";
const falling =
  "drops?|dropped|dropping|falls?|fallen|falling|dips?|dipped|sinks?|sunk|decreases?|cools?|cooled|drains?|dries|dried|slips?|sags?|plunges?|plummets?|crashes|slides?|empties|dies|eases|drained|chills?";
const moving =
  "goes|go|gone|going|gets?|got|getting|becomes?|comes?|come|runs?|turns?|creeps?|drifts?|moves?|edges?|starts to|starts|pushes|strays?|wanders?|ends up|makes it|happens? to|were to|returns?(?= to )|swings?|heads?";
const being =
  "is|are|'s|has|have|was|be|been|being|reads?|reading|shows?|showing|says?|reports?|stays?|stayed|remains?|left|does|do|should|sits?|sitting|holds?|measures?|indicates?|registers?";
const padding =
  "ever|still|already|again|back|currently|now|just|even|anywhere|all the way|too|any|much|really|actually|suddenly|finally|right|(?:up|down|out|off)(?= (?:past|beyond|above|over|below|under) )|(?:out|off)(?= to )";
const lead = new RegExp(`^(?:(?:${rising}|${falling}|${moving}|${being}|${padding}|not|no longer) )*`);

const comparators: [Threshold["operator"], RegExp, property?: string][] = [
  [">=", /^(?:at least|at or (?:above|over)|up to|as high as|> =) /],
  ["<=", /^(?:at most|at or (?:below|under)|down to|as low as|no more than|< =) /],
  [">", /^(?:up )?(?:to )?(?:warmer|hotter) than /, "temperature"],
  ["<", /^(?:down )?(?:to )?(?:colder|cooler) than /, "temperature"],
  ["<", /^(?:drier|dryer) than /, "moisture"],
  [">", /^(?:wetter|damper) than /, "moisture"],
  [">", /^(?:more humid|muggier) than /, "humidity"],
  [">=", /^as (?:hot|warm) as /, "temperature"],
  ["<=", /^as (?:cold|cool) as /, "temperature"],
  [
    ">",
    /^(?:up )?(?:to )?(?:above|over|exceeds?|exceeded|tops|breaks|north of|in excess of|upwards of|>|(?:more|higher|greater|bigger|fuller|stronger|faster|windier|brighter|louder|deeper|heavier) than) /,
  ],
  [
    "<",
    /^(?:down )?(?:to )?(?:below|under|beneath|south of|<|(?:less|lower|smaller|fewer|emptier|slower|darker|dimmer|shallower|lighter) than) /,
  ],
  ["reaches", /^(?:reach|reaches|reached|hits?|touches|passes|passed|crosses|past|beyond|to|at|equals?|=) /],
];

const states: [string, string, property?: string][] = [
  [
    "off",
    "(?:turns?|turned|switch|switches|switched|shuts?|cuts?|powers?|powered) (?:off|out|down)|off|out|stops?(?: running)?|stopped|dies|quits|ends|finishes|finished|done|idle|fails|failed|lost|disconnects|disconnected|unplugged",
  ],
  [
    "on",
    "(?:turns?|turned|switch|switches|switched|kicks?|powers?|powered|fires) (?:on|in|up)|on|starts?(?: up| running)?|started|running|runs|active|activates|activated|in use|returns|restored|connects|connected|plugged in",
  ],
  ["open", "opens?(?: up)?|opened|ajar|swings open"],
  ["closed", "closes?|closed|shuts?"],
  ["unlocked", "unlocks?|unlocked"],
  ["locked", "locks?|locked"],
  [
    "detected",
    "trips?|tripped|triggers?|triggered|fires|alarms|sounds|rings|leaks|leaking|floods|flooded|wet|occupied|pressed|pushed|detected|sensed|(?:detects?|senses?|sees?|picks up|finds?|spots?|notices)(?: (?:a|an|any|some))?(?: [a-z]+)?(?: moving)?",
  ],
  ["clear", "clears?|cleared|dry|dries|dries out|vacant|unoccupied|resets"],
  ["full", "full|fills(?: up)?|filled"],
  ["empty", "empty|empties"],
  ["low", "low"],
  ["high", "high"],
];
const statePatterns = states.map(([state, source]) => [state, new RegExp(`^(?:${source}) $`)] as const);

/** "Too hot, say 30" and "nearly empty, under 10": the number decides, and the word says from which side. */
const vagueWords: [Operator, string, property?: string][] = [
  [">", "hot|warm|toasty|boiling", "temperature"],
  ["<", "cold|chilly|cool|frosty|nippy", "temperature"],
  [">", "humid|muggy|steamy|damp", "humidity"],
  ["<", "dry|dries out|out"],
  ["<", "low|empty|flat|dark|weak|short"],
  [">", "high|full|wet|windy|gusty|strong|stuffy|dusty|smoky|bright|loud|fast"],
];
const vague = new RegExp(
  `^(?:(?:nearly|almost|very|pretty|quite|a bit|properly|close to|near|about) )*(?<word>${vagueWords.map(([, words]) => words).join("|")}) ` +
    "(?:(?:let 's say|say|like|meaning|that is|i mean|i e|ie|as in|so|anything|by which i mean|call it) )*(?=.*\\d)",
);

const number = String.raw`(3 quarters|(?:minus |negative )?-?[\d.]+(?: and a half)?|freezing|half(?: full| way|way| empty)?|a quarter|a third)`;
const unit = String.raw`((?:(?!or |and )[^\d\s#]\S* ){0,3})`;
const bound = new RegExp(
  `^(?:about |around |roughly |say |like |just |only )?${number} ${unit}(?:(?:or|and) (more|above|over|higher|up|less|below|under|lower|hotter|warmer|colder|so) )?$`,
);
const range = new RegExp(`^(?:between|outside(?: of)?) ${number} ${unit}(?:and|to) ${number} ${unit}$`);

const fractions: Record<string, number> = { "a quarter": 25, "a third": 33, "3 quarters": 75 };

function numberOf(said = ""): number {
  if (said === "freezing") return 0;
  if (said.startsWith("half")) return 50;
  if (Object.hasOwn(fractions, said)) return fractions[said] as number;
  const size = Number.parseFloat(said.replace(/^[a-z ]+/, "")) + (said.endsWith("half") ? 0.5 : 0);
  return /^[mn]/.test(said) ? -size : size;
}

function unitOf(said: string | undefined, saidUnit = ""): string {
  if (said === "freezing") return "celsius";
  return /^(half|a quarter|a third|3 quarters)/.test(said ?? "")
    ? "%"
    : saidUnit.replace(/\b(?:full|deep|high|again|mark|left|remaining|charge|humidity|say|ish) /g, "").trim();
}

/** Undefined unless the whole of the plain line is a predicate. */
export function readPredicate(whole: string): Predicate | undefined {
  const held =
    / (?:for )?(?:(?:more|longer) than |over |at least )?#(\d+) (?:or (?:more|longer) |straight |in a row |running )?$/.exec(
      ` ${whole}`,
    );
  const line = (held ? whole.slice(0, held.index) : whole).replace(/ again $/, " ");
  const verbs = lead.exec(line)?.[0] ?? "";
  const has = (words: string) => new RegExp(`\\b(?:${words}) `).test(verbs);
  const hint = vague.exec(line.slice(verbs.length));
  const [side, , hinted] =
    vagueWords.find(([, words]) => words.split("|").includes(hint?.groups?.word ?? "")) ?? [];
  const rest = line.slice(verbs.length + (hint?.[0].length ?? 0));
  const base: Predicate = {
    thresholds: [],
    unit: "",
    isNegated: has("not|no longer"),
    isStative: /^(?:is|are|'s|reads?|shows?|says?) /.test(verbs) && !has("ever|again|back") && !held,
    heldMs: held ? Number(held[1]) : undefined,
    mayTimeRun: /^ for #\d+ $/.test(held?.[0] ?? "") && !has(`${being}|not`),
  };
  // Of an alarm, "goes off" means the opposite of what it does of a lamp.
  if (rest === "off " && has("goes|go|gone")) return { ...base, state: "goes off" };
  const lastVerb = /\S+ $/.exec(verbs)?.[0] ?? "";
  const state = statePatterns.find(([, pattern]) => pattern.test(rest || lastVerb))?.[0];
  if (state) return { ...base, state };

  const [, low, , high, rangeUnit] = range.exec(rest) ?? [];
  if (low) {
    const thresholds: Threshold[] = [
      { operator: ">=", number: numberOf(low) },
      { operator: "<=", number: numberOf(high) },
    ];
    const isNegated = base.isNegated !== rest.startsWith("outside");
    return { ...base, isNegated, thresholds, unit: unitOf(high, rangeUnit) };
  }
  const [said, pattern, property] = comparators.find(([, each]) => each.test(rest)) ?? [];
  const [, value, valueUnit, orSo] =
    bound.exec(pattern ? rest.replace(pattern, "").replace(/^the /, "") : rest) ?? [];
  // "Drops 5 degrees" is a change, and no threshold.
  if (!value || (!said && !side && !has(being))) return undefined;
  let operator = said ?? "reaches";
  if (orSo && orSo !== "so") operator = /less|below|under|lower|colder/.test(orSo) ? "<=" : ">=";
  else if (operator === "reaches" && side) operator = side === ">" ? ">=" : "<=";
  else if (operator === "reaches" && (has(rising) || has(falling))) {
    const isPast = /^(?:past|beyond) /.test(rest);
    operator = has(rising) ? (isPast ? ">" : ">=") : isPast ? "<" : "<=";
  }
  const implied = has("warms?|heats?|cools?|cooled") ? "temperature" : (property ?? hinted);
  return {
    ...base,
    thresholds: [{ operator, number: numberOf(value) }],
    unit: unitOf(value, valueUnit),
    property: implied,
  };
}
