/** Unless all is well, the text ends with the fix. */
export type Verdict = [level: "ok" | "warn" | "fail", text: string];

/** By name, in the order in which they run. One that throws has failed. */
export type Checks = Record<string, () => Verdict[] | Promise<Verdict[]>>;
