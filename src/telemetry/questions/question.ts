/** Takes an English question about the past apart. Each word must be of the time, the statistic, the frame or one run that names the subject. */
import { nowIn, readPeriod } from "./period.js";
import { readStatistic } from "./statistic.js";

export interface Question {
  /** Ways to name the device, the likeliest first. */
  subjects: string[];
  statistic: string;
  period?: string;
}

const frame = new Set(
  `please hey ok so and can could you me us tell show give what what's whats when who how did has have had was were is are it's
  the a an any of for in on at to by its over up down there been be get got gets go gone went going come came kick kicked turn turned
  switch switched run ran running start started stop stopped off open opened close closed shut lock locked unlock unlocked used
  ever all long many much far often time times ago last recently most hours minutes total altogether runtime count number
  min minimum lowest low max maximum highest high peak peaked top bottom bottomed out average mean typical reading readings value
  where point stage extremes read steady stable earlier colder cooler hotter warmer higher lower cold coldest cool coolest chilly hot hottest warm warmest dry driest humid damp dampest wettest full fullest
  drop dropped dropping dip dipped dips fall fell fallen falling rise rose risen rising climb climbed climbing spike spiked spikes
  change changed changing vary varied trend trending history range doing like look looked summary summarise summarize reach reached`.split(
    /\s+/,
  ),
);
const limit =
  / (?:(?<up>above|over|(?<!(?:\d|half|quarter|minutes) )past|beyond|exceed(?:ed)?|(?:more|higher|warmer|hotter|greater) than)|below|under|beneath|(?:less|lower|colder|cooler) than) (?<value>-?\d+(?:\.\d+)?)(?: ?(?:°c?|degrees|%|percent))?(?= )(?! (?:sec|min|h(?:ou)?r|day|week|month|[ap]m))/;
const properties: [RegExp, string][] = [
  [/\b(?:cold|cool|chilly|hot|warm)(?:t?est|t?er)?\b|degrees|°/, "temperature"],
  [/\b(?:humid|damp|dampest)\b/, "humidity"],
  [/\bfull(?:est)?\b/, "level"],
];
/** Where the words alone would mislead `readStatistic`. */
const statistics: [RegExp, string][] = [
  [/^who\b.*\b(?:turned|switched|started|stopped|opened|closed|shut|(?:un)?locked)\b/, "who"],
  [/\bhow long ago\b/, "last"],
  [/\bhow far\b.*\b(?:drop|fall|dip)|\bdip|\bbottom/, "lowest"],
  [/\bhow far\b.*\b(?:rise|climb)|\bspike/, "highest"],
  [/\b(?:range|extremes|steady|stable|var(?:y|ied)|history|summar|doing|like)/, "overview"],
  [/\b(?:chang|trend|drop|f[ae]ll|r[io]s[ei]|climb)|\b(?:go|going|gone|went) (?:up|down)\b/, "trend"],
  [/\bwhat time\b(?!.*(?:est|peak|max|min))/, "last"],
];
/** These make it a question about the past even with no time given. */
const needsNoPeriod =
  /\b(?:when|what time|how (?:long|many|often|far|high|low)|ever|history|trend\w*|doing|\w{3,}est|peak\w*|max\w*|min\w*|average|get)\b/;
const pastTense = /\b(?:was|were|did|has|have|had|been|history|trend\w*)\b/;
const underWay = /^(?:is|are)\b.*\b(?:going (?:up|down)|rising|falling|dropping|climbing)\b/;

/** `said` has its numbers in digits. No word inside one of `names` is taken for anything else. */
export function readQuestion(said: string, names: string[], wallMs: number): Question | undefined {
  let text = ` ${said
    .toLowerCase()
    .replaceAll("’", "'")
    .replace(/[,?!]|\.(?!\d)/g, "")
    .replace(/\s+/g, " ")
    .trim()} `;
  // "Is it warmer than it was an hour ago?" asks for the trend since then.
  const comparing =
    /^ is (?:it |the )?(.*?) ?(\w+er) (?:in )?(.*?) ?(?:now )?than (?:it was )?(?:an? )?(.+) ago $/.exec(
      text,
    );
  if (comparing)
    text = ` how ${comparing[2]} has ${comparing[1]}${comparing[3]} changed in the past ${comparing[4]} `;
  const named = names.map((name) => name.toLowerCase()).filter((name) => text.includes(` ${name} `));
  for (const name of named.sort((a, b) => b.length - a.length))
    text = text.replace(` ${name} `, () => ` ${name.replaceAll(" ", "_")}_ `);
  const bound = limit.exec(text);
  const all = text.replace(limit, "").trim().split(" ");
  if (all.length > 24) return undefined;
  const { period, rest } = takePeriod(all, wallMs);
  const [from, to] = [
    rest.findIndex((word) => !frame.has(word)),
    rest.findLastIndex((word) => !frame.has(word)),
  ];
  if (from < 0) return undefined;
  const subject = rest
    .slice(from, to + 1)
    .join(" ")
    .replaceAll("_", " ")
    .replace(/\s+/g, " ")
    .trim();
  const framing = [...rest.slice(0, from), ...rest.slice(to + 1)].join(" ");

  const plain = statistics.find(([pattern]) => pattern.test(framing))?.[1] ?? framing;
  const kind = readStatistic(plain);
  // How long or how often a limit was passed is not kept.
  if (bound && (kind === "duration" || kind === "count")) return undefined;
  const isPast = pastTense.test(framing);
  const isFigure = kind !== "overview" && kind !== "last" && !/^(?:how|is|are)\b/.test(framing);
  const isHistory = period
    ? isPast || isFigure || plain === "overview"
    : (isPast && (needsNoPeriod.test(framing) || (bound !== null && /\b(?:did|been)\b/.test(framing)))) ||
      underWay.test(framing);
  if (framing.startsWith("who") ? plain !== "who" : !isHistory) return undefined;

  const property = properties.find(([pattern]) => pattern.test(`${framing}${bound?.[0] ?? ""}`))?.[1];
  const usual = /\bever\b/.test(framing) ? "ever" : underWay.test(framing) ? "in the past hour" : undefined;
  return {
    subjects: [...(property ? [`the ${subject} ${property}`] : []), `the ${subject}`, subject],
    statistic: bound ? `${bound.groups?.up ? "above" : "below"} ${bound.groups?.value}` : plain,
    ...((period ?? usual) && { period: period ?? usual }),
  };
}

/** The longest run of words that is a time: at either end, or one such as "yesterday's" anywhere. */
function takePeriod(words: string[], wallMs: number): { period?: string; rest: string[] } {
  const now = nowIn(wallMs, "UTC");
  for (let length = Math.min(words.length - 1, 10); length > 0; length--) {
    const starts = length <= 2 ? [...words.keys()].reverse() : [words.length - length, 0];
    for (const start of starts.filter((each) => each + length <= words.length)) {
      const period = words.slice(start, start + length).join(" ");
      // Alone, these are more often other words than times.
      if (
        /^(?:the |on |of |at )?(?:ever|day|record|night|[a-z]{3})(?: the)?$|^the |^on (?:today|yesterday|this|last|over|all|in|at|for|since)|_| the$/.test(
          period.replace(/^the (?=last|past)/, ""),
        )
      )
        continue;
      if (readPeriod(period, now) ?? (/^(?:at|since) .*\d$/.test(period) && readPeriod(`${period} am`, now)))
        return { period: period.replace(/'s$/, ""), rest: words.toSpliced(start, length) };
    }
  }
  return { rest: words };
}
