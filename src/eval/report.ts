import type { CaseResult } from "./run-case.js";

/** A row for each suite, under a heading, and one for them all. */
export function summaryRows(bySuite: Map<string, CaseResult[]>): string[][] {
  const heading = [
    "SUITE",
    "CASES",
    "RIGHT",
    "WRONG ACTIONS",
    "ANSWERED",
    "SOLVED",
    "FALSE ANSWERS",
    "MATCHER",
    "MODEL",
    "P50 MS",
    "P95 MS",
  ];
  const groups = [...bySuite];
  if (groups.length > 1) groups.push(["all", groups.flatMap(([, results]) => results)]);
  return [heading, ...groups.map(([name, results]) => row(name, results))];
}

const stepsOf = (result: CaseResult) => [result, ...(result.then ?? [])];

/** Every step moved the right things and gave the expected answer. */
const isSolved = (result: CaseResult) =>
  stepsOf(result).every(({ pass, answered }) => pass !== false && answered !== false);

/** For tasks of several turns. */
export function taskRows(byGroup: Map<string, CaseResult[]>): string[][] {
  const rows = [...byGroup].map(([name, results]) => {
    const solved = results.filter(isSolved);
    const mean = (of: (result: CaseResult) => number) =>
      (results.reduce((sum, result) => sum + of(result), 0) / results.length).toFixed(1);
    const wrong = results.filter((result) => result.wrong);
    return [
      name,
      ...[results, solved, wrong].map(({ length }) => String(length)),
      mean(({ calls }) => calls),
      mean(({ totalMs }) => totalMs),
    ];
  });
  return [["SUITE", "CASES", "SOLVED", "WRONG ACTIONS", "MEAN CALLS", "MEAN MS"], ...rows];
}

function row(name: string, results: CaseResult[]): string[] {
  const times = results.map(({ ms }) => ms).sort((a, b) => a - b);
  const percentile = (share: number) => (times[Math.ceil(times.length * share) - 1] ?? 0).toFixed(1);
  const share = (test: (result: CaseResult) => boolean | undefined) => {
    const judged = results.map(test).filter((truth) => truth !== undefined);
    return judged.length === 0
      ? "-"
      : `${((100 * judged.filter(Boolean).length) / judged.length).toFixed(1)}%`;
  };
  return [
    name,
    String(results.length),
    share(({ pass }) => pass),
    share(({ wrong }) => wrong),
    share(({ answered }) => answered),
    share((result) => (result.pass === undefined ? undefined : isSolved(result))),
    String(results.filter((result) => stepsOf(result).some(({ falseAnswer }) => falseAnswer)).length),
    share(({ route }) => route === "matcher"),
    share(({ route }) => route === "model"),
    percentile(0.5),
    percentile(0.95),
  ];
}
