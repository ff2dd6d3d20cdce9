/** One pass through HEARTBEAT.md. Code decides what it can, and words every warning that a trusted model does not. */
import { clip } from "../memory/words.js";
import { hasQuietToken } from "./guardrails.js";

export const verdicts = { quiet: "HEARTBEAT_OK", alarm: "NEEDS_ATTENTION" } as const;

export interface Checker {
  /** Undefined unless code can decide the item. */
  watch(item: string): Promise<{ devices: string[]; isAlarm: boolean } | undefined>;
  fitting(item: string): string[];
  read(devices: string[]): Promise<string>;
  /** What the model says of one item. An untrusted one is held to the two verdicts, where its provider can do that. */
  judge(item: string, readings: string): Promise<{ text: string; trusted: boolean }>;
  /** The model's words without the quiet token, fit to be shown. */
  screen(text: string): string;
  /** For an item that nothing bears on. */
  onUnfounded(item: string): void;
}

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
      const ruled = await checker.watch(item.replace(/[*_`]/g, ""));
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
