/** One pass through HEARTBEAT.md. Code decides what it can, and words every warning that a trusted model does not. */
import { clip } from "../memory/words.js";
import type { Decide } from "./conditions.js";
import { hasQuietToken } from "./guardrails.js";

export const verdicts = { quiet: "HEARTBEAT_OK", alarm: "NEEDS_ATTENTION" } as const;

export interface Checker {
  decide: Decide;
  fitting(item: string): string[];
  read(devices: string[]): Promise<string>;
  /** What the model says of one item. An untrusted one is held to the two verdicts, where its provider can do that. */
  judge(item: string, readings: string): Promise<{ text: string; trusted: boolean }>;
  /** The model's words without the quiet token, fit to be shown. */
  screen(text: string): string;
  /** For an item that nothing bears on. */
  onUnfounded(item: string): void;
}

const warn = `(?:please )?(?:(?:tell|warn|alert|notify|message|ping) (?:me|us|the owner)|let (?:me|us) know|warn|alert|report|flag(?: it)?|say so|(?:raise|send) an alert)`;
/** Each form, with the truth of its condition that calls for a warning. */
const forms: [RegExp, boolean][] = [
  [new RegExp(`^${warn} (?:if|when|whenever) (.+)$`, "i"), true],
  [new RegExp(`^(?:if|when|whenever) (.+?),?(?: then)? ${warn}$`, "i"), true],
  [new RegExp(`^${warn} unless (.+)$`, "i"), false],
  [/^(?:check|make sure|ensure|verify|confirm)(?: that)? (?!if\b|whether\b)(.+)$/i, false],
  [/^(.+ (?:should|must)(?: not| never)? (?:be|stay|remain) .+)$/i, false],
];

/** Each warning goes out as soon as it is known, and once for as long as its cause stays the same. */
export class Checklist {
  private causes = new Map<string, string>();

  constructor(private readonly send: (warning: string) => void) {}

  /** What code can decide comes first, so that a model that is slow or away cannot hold it up. */
  async goThrough(items: string[], checker: Checker): Promise<void> {
    this.causes = new Map([...this.causes].filter(([item]) => items.includes(item)));
    const worded = (item: string, readings: string) => `Check "${clip(item, 200)}". ${readings}`.trim();
    const open: string[] = [];
    for (const item of items) {
      const ruled = ruling(item, checker.decide);
      if (!ruled) open.push(item);
      else this.settle(item, ruled.isAlarm ? worded(item, await checker.read(ruled.devices)) : "", item);
    }
    for (const item of open) {
      const readings = await checker.read(checker.fitting(item));
      const { text, trusted } = await checker.judge(item, readings);
      const own = text === verdicts.alarm ? "" : checker.screen(text);
      if (hasQuietToken(text) || (trusted && own)) this.settle(item, own, own);
      else if (readings || trusted) this.settle(item, `${worded(item, readings)} ${own}`.trim(), item);
      else checker.onUnfounded(item);
    }
  }

  private settle(item: string, warning: string, cause: string): void {
    if (warning && ![...this.causes.values()].includes(cause)) this.send(warning);
    if (warning) this.causes.set(item, cause);
    else this.causes.delete(item);
  }
}

/** A condition that cannot be told, as with a sensor gone quiet, is a warning too. */
function ruling(item: string, decide: Decide) {
  const sentence = item.replace(/[*_`]|[.!]+$/g, "");
  for (const [form, alarm] of forms) {
    const condition = form
      .exec(sentence)?.[1]
      ?.replace(/ (?:should|must)( not| never)? (?:be|stay|remain) /i, (_, not) =>
        not ? " is not " : " is ",
      );
    const decision = condition && decide(condition);
    if (decision) return { devices: decision.devices, isAlarm: decision.holds !== !alarm };
  }
  return undefined;
}
