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
  "rises?|risen|rising|climbs?|climbed|climbing|increases?|jumps?|spikes?|soars?|warms?|heats?|fills?|filled|builds?";
const falling =
  "drops?|dropped|dropping|falls?|fallen|falling|dips?|dipped|sinks?|sunk|decreases?|cools?|cooled|drains?|dries|slips?";
const moving =
  "goes|go|gone|going|gets?|got|getting|becomes?|comes?|come|runs?|turns?|creeps?|drifts?|moves?|edges?|starts to";
const being =
  "is|are|'s|has|have|was|be|been|being|reads?|reading|shows?|showing|says?|reports?|stays?|stayed|remains?|left|does|do|should";
const padding = "ever|still|already|again|back|currently|now|just|even|anywhere|all the way|too";
const lead = new RegExp(`^(?:(?:${rising}|${falling}|${moving}|${being}|${padding}|not|no longer) )*`);

const comparators: [Threshold["operator"], RegExp, property?: string][] = [
  [">=", /^(?:at least|at or (?:above|over)|up to|as high as|> =) /],
  ["<=", /^(?:at most|at or (?:below|under)|down to|as low as|no more than|< =) /],
  [">", /^(?:up )?(?:to )?(?:warmer|hotter) than /, "temperature"],
  ["<", /^(?:down )?(?:to )?(?:colder|cooler) than /, "temperature"],
  ["<", /^(?:drier|dryer) than /, "moisture"],
  [">", /^wetter than /, "moisture"],
  [
    ">",
    /^(?:up )?(?:to )?(?:above|over|exceeds?|tops|north of|>|(?:more|higher|greater|bigger|fuller|stronger) than) /,
  ],
  ["<", /^(?:down )?(?:to )?(?:below|under|beneath|south of|<|(?:less|lower|smaller|fewer) than) /],
  ["reaches", /^(?:reach|reaches|reached|hits?|touches|passes|passed|crosses|past|beyond|to|at|equals?|=) /],
];

const states: [string, string, property?: string][] = [
  [
    "off",
    "(?:turns?|turned|switch|switches|switched|shuts?|cuts?|powers?|powered) (?:off|out|down)|off|out|stops?(?: running)?|stopped|finishes|finished|done|idle|fails|failed|lost|disconnects|disconnected|unplugged",
  ],
  [
    "on",
    "(?:turns?|turned|switch|switches|switched|kicks?|powers?|powered|fires) (?:on|in|up)|on|starts?(?: up| running)?|started|running|runs|active|activates|activated|in use|returns|restored|connects|connected|plugged in",
  ],
  ["open", "opens?|opened|ajar"],
  ["closed", "closes?|closed|shuts?"],
  ["unlocked", "unlocks?|unlocked"],
  ["locked", "locks?|locked"],
  [
    "detected",
    "trips?|tripped|triggers?|triggered|fires|alarms|sounds|rings|leaks|leaking|floods|flooded|wet|occupied|pressed|detected|sensed|(?:detects?|senses?|sees?|picks up|finds?|spots?|notices)(?: (?:a|an|any|some))?(?: [a-z]+)?",
  ],
  ["clear", "clears?|cleared|dry|dries|dries out|vacant|unoccupied|resets"],
  ["full", "full|fills(?: up)?|filled"],
  ["empty", "empty|empties"],
  ["low", "low"],
  ["high", "high"],
];
const statePatterns = states.map(([state, source]) => [state, new RegExp(`^(?:${source}) $`)] as const);

const number = String.raw`((?:minus |negative )?-?[\d.]+(?: and a half)?|freezing|half(?: full| way|way)?|a quarter)`;
const unit = String.raw`((?:(?!or |and )[^\d\s#]\S* ){0,3})`;
const bound = new RegExp(
  `^(?:about |around )?${number} ${unit}(?:(?:or|and) (more|above|over|higher|up|less|below|under|lower) )?$`,
);
const range = new RegExp(`^between ${number} ${unit}and ${number} ${unit}$`);

function numberOf(said = ""): number {
  if (said === "freezing") return 0;
  if (said.startsWith("half")) return 50;
  if (said === "a quarter") return 25;
  const size = Number.parseFloat(said.replace(/^[a-z ]+/, "")) + (said.endsWith("half") ? 0.5 : 0);
  return /^[mn]/.test(said) ? -size : size;
}

function unitOf(said: string | undefined, saidUnit = ""): string {
  if (said === "freezing") return "celsius";
  return /^(half|a quarter)/.test(said ?? "") ? "%" : saidUnit.replace(/\b(?:full|again|mark) /g, "").trim();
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
  const rest = line.slice(verbs.length);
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
    return { ...base, thresholds, unit: unitOf(high, rangeUnit) };
  }
  const [said, pattern, property] = comparators.find(([, each]) => each.test(rest)) ?? [];
  const [, value, valueUnit, orSo] =
    bound.exec(pattern ? rest.replace(pattern, "").replace(/^the /, "") : rest) ?? [];
  // "Drops 5 degrees" is a change, and no threshold.
  if (!value || (!said && !has(being))) return undefined;
  let operator = said ?? "reaches";
  if (orSo) operator = /less|below|under|lower/.test(orSo) ? "<=" : ">=";
  else if (operator === "reaches" && (has(rising) || has(falling))) {
    const isPast = /^(?:past|beyond) /.test(rest);
    operator = has(rising) ? (isPast ? ">" : ">=") : isPast ? "<" : "<=";
  }
  const implied = has("warms?|heats?|cools?|cooled") ? "temperature" : property;
  return {
    ...base,
    thresholds: [{ operator, number: numberOf(value) }],
    unit: unitOf(value, valueUnit),
    property: implied,
  };
}
