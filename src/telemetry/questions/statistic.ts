export type Statistic =
  "min" | "max" | "mean" | "total" | "duration" | "count" | "last" | "trend" | "overview";

const wordsFor: [Statistic, RegExp][] = [
  ["duration", /\b(?:how long|duration|run ?time|how much time|(?:how many|total) (?:hours|minutes|time))\b/],
  ["count", /\b(?:how many|how often|count|number of|times|cycles|starts)\b/],
  [
    "min",
    /\b(?:min|minimum|least|lows?|lowest|cold(?:est)?|cool(?:est)?|chill(?:y|iest)|dry|driest|dark(?:est)?|dimmest|weakest|slowest|quietest|smallest|emptiest|bottom|dip|drop|trough)\b/,
  ],
  [
    "max",
    /\b(?:max|maximum|most|highs?|highest|peak(?:ed)?|top|hot(?:test)?|warm(?:est)?|wet(?:test)?|humid|damp(?:est)?|bright(?:est)?|strong(?:est)?|wind(?:y|iest)|fast(?:est)?|loud(?:est)?|biggest|largest|greatest|full(?:est)?)\b/,
  ],
  ["mean", /\b(?:average|avg|mean|typical|usual)\b/],
  ["total", /\b(?:total|sum|how much|altogether|usage|consumption)\b/],
  ["last", /\b(?:last|latest|when|most recent(?:ly)?)\b/],
  ["trend", /\b(?:trend(?:ing)?|chang(?:e|ed|es|ing)|ris(?:e|en|ing)|fall(?:en|ing)?|climbing|dropping)\b/],
];

/** Words that are not known, or that ask for two things, get the overview, which labels each of its figures. */
export function readStatistic(text: string): Statistic {
  const said = text.toLowerCase().replace("most recent", "latest");
  const found = wordsFor.filter(([, pattern]) => pattern.test(said)).map(([statistic]) => statistic);
  const figures = found.filter((one) => one === "min" || one === "max" || one === "mean");
  return figures.length > 1 ? "overview" : (found[0] ?? "overview");
}
