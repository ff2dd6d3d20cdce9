/** What each user has taught: their own words for a command or a device. */
import { z } from "zod";
import type { Caller } from "../core/caller.js";
import type { Site } from "../devices/device.js";
import { isBareStop, isEmergencyStop, yesOrNo } from "../language/phrases.js";
import type { Language } from "../language/understanding.js";
import type { Roles } from "../safety/roles.js";
import type { Store } from "../store/store.js";
import { defineTool, type ToolOutput } from "../tools/tool.js";
import { keywords, plain } from "./words.js";

const migrations = [
  "CREATE TABLE phrases (user TEXT NOT NULL, said TEXT NOT NULL, means TEXT NOT NULL, PRIMARY KEY (user, said)) WITHOUT ROWID",
];
const phrasesMax = 200;

export type Phrase = Record<"user" | "said" | "means", string>;

const teaching =
  /^(?:from now on,? )?(?:(?:when(?:ever)?|if) i say|by) (?<said>.+?),? (?:i mean|(?:it|that) means) (?<means>.+?)[.!]*$/i;
/** These count only if the meaning is a plain command or a device. Where the two parts meet is found by trying. */
const teachingLoosely: { form: RegExp; first: "said" | "means" }[] = [
  { form: /^(?:from now on,? )?(?:when(?:ever)?|if) i say (.+)$/i, first: "said" },
  {
    form: /^(?:(?:from now on|in future),? (?:i['’]ll |we['’]ll )?call|(?:let['’]?s|i|we) call|nickname) (.+)$/i,
    first: "means",
  },
  { form: /^call (.+?),? (?:from now on|in future)$/i, first: "means" },
];
const referring = /\brefer to (?<means>.+?) as (?<said>.+?)(?:,? from now on)?[.!]*$/i;
const defining =
  /^(?:(?:learn|remember) that |from now on,? )?(?<said>(?:\S+ ){0,5}\S+)(?<!\b(?:that|which|this|it|so|all|any|no)) (?:means|is (?:another|my|our) (?:name|word) for|is short for) (?<means>.+?)[.!]*$/i;
const listing =
  /^(?:what (?:phrases |words )?(?:have|did) (?:you learn(?:ed|t)?|i (?:taught|teach) you)|(?:list|show)(?: me)? (?:my |the |your )?(?:learn(?:ed|t) )?phrases)\W*$/i;
const unlearning = /^(?:unlearn(?: the phrase)?|(?:forget|delete|remove) the phrase) (?<said>.+)$/i;

const words = z.string().min(1).max(200);
const input = z.strictObject({
  op: z.enum(["teach", "list", "delete"]),
  said: words.optional(),
  means: words.optional(),
});

export class Phrases {
  private all: Phrase[] = [];

  constructor(private readonly parts: { store: Store; language: Language; roles: Roles; site: Site }) {
    parts.store.migrate("phrases", migrations);
    this.reload();
  }

  /** The utterance with the user's phrases spelt out, if only that makes it plain to the matcher. */
  rephrase({ id }: Caller, text: string, isPlain: (text: string) => boolean): string | undefined {
    const own = this.all.filter(({ user }) => user === id);
    if (own.length === 0) return undefined;
    const heard = plain(text.replace(/^please\b|\bplease\W*$/gi, ""));
    const whole = own.find(({ said }) => said === heard || said === plain(text));
    // "Bedtime?" asks about it.
    if (whole)
      return (text.endsWith("?") && !isAsking(whole.said)) || isPlain(text) ? undefined : whole.means;
    // Inside a sentence only names are replaced: "is it bedtime" must not become a command.
    let changed = text;
    for (const { said, means } of own.filter((each) => heard.includes(each.said) && !isPlain(each.means))) {
      const spelling = said.replaceAll(" ", "[^\\p{L}\\p{N}]*");
      changed = changed.replace(new RegExp(`(?<![a-z0-9])${spelling}(?![a-z0-9])`, "giu"), () => means);
    }
    return changed !== text && !isPlain(text) && isPlain(changed) ? changed : undefined;
  }

  /** Why this cannot be learned, if it cannot. */
  obstacle(said: string, means: string): string | undefined {
    if (
      isEmergencyStop(said) ||
      isBareStop(said) ||
      yesOrNo(said) !== undefined ||
      keywords(said).length === 0
    )
      return `"${said}" cannot be given a meaning.`;
    if (this.isPlain(said) || this.isPlain(`what is the ${said}`)) return `"${said}" already has a meaning.`;
    if (!this.isPlain(means) && !this.isName(means))
      return `"${means}" is not a plain command or a device that I know.`;
    return undefined;
  }

  tool() {
    return defineTool({
      name: "learn",
      description: {
        purpose: "Learns, lists or deletes a person's own phrases.",
        when: "The person says what they mean by some words.",
        whenNot: "On a model's own say.",
        example: { op: "teach", said: "bedtime", means: "turn off the lights" },
      },
      input,
      output: z.custom<ToolOutput & { phrases?: Phrase[] }>(),
      effect: "act",
      matchesFirst: true,
      match: (text) => {
        const [taught, dropped] = [
          teaching.exec(text)?.groups ?? this.lessonIn(text),
          unlearning.exec(text)?.groups,
        ];
        if (taught || dropped) return { op: taught ? "teach" : "delete", ...taught, ...dropped };
        return listing.test(text) ? { op: "list" } : undefined;
      },
      run: ({ op, said = "", means = "" }, { caller }) => {
        if (op === "list") return this.list(caller);
        return op === "teach"
          ? this.teach(caller, unquoted(said), unquoted(means))
          : this.delete(caller, unquoted(said));
      },
    });
  }

  private isPlain(text: string): boolean {
    return this.parts.language.match(text, {})?.kind === "calls";
  }

  private isName(text: string): boolean {
    return this.isPlain(`what is ${text}`) || this.isPlain(`what is the ${text}`);
  }

  private isNamePart(word: string): boolean {
    const names = this.parts.site.devices().flatMap(({ name, aliases, kind }) => [name, kind, ...aliases]);
    return plain(names.join(" ")).split(" ").includes(plain(word));
  }

  private lessonIn(text: string): { said: string; means: string } | undefined {
    const { said, means } = (referring.exec(text) ?? defining.exec(text))?.groups ?? {};
    if (said && means && (this.isPlain(means) || this.isName(means))) return { said, means };
    for (const { form, first } of teachingLoosely) {
      const words = form.exec(text.replace(/[.!]+$/, ""))?.[1]?.split(" ") ?? [];
      const mark = words.findIndex((word) => /[,"”]$/.test(word)) + 1;
      for (let at = 1; at < Math.min(words.length, 8); at++) {
        const [head, tail] = [words.slice(0, at).join(" "), words.slice(at).join(" ")];
        if (first === "said" && at >= mark && this.isPlain(tail)) return { said: head, means: tail };
        // The device's name takes each word that belongs to it.
        const isLonger = this.isNamePart(words[at] ?? "") && this.isName(`${head} ${words[at]}`);
        if (first === "means" && keywords(head).length > 0 && this.isName(head) && !isLonger)
          return { said: tail, means: head };
      }
    }
    return undefined;
  }

  private teach({ id }: Caller, said: string, means: string): ToolOutput {
    const isFull = this.all.filter(({ user }) => user === id).length >= phrasesMax;
    const obstacle = isFull
      ? `You have ${phrasesMax} phrases, which is the limit.`
      : this.obstacle(said, means);
    if (obstacle) return { status: "refused", summary: `${obstacle} Nothing was learned.` };
    this.change("INSERT OR REPLACE INTO phrases VALUES (?, ?, ?)", id, plain(said), means);
    return { summary: `From now on "${said}" means "${means}".` };
  }

  private list(caller: Caller) {
    const phrases = this.visibleTo(caller);
    const lines = phrases.map(
      ({ user, said, means }) => `"${said}" means "${means}"${user === caller.id ? "" : ` (${user})`}`,
    );
    return { summary: lines.length > 0 ? `${lines.join("; ")}.` : "I have learned no phrases.", phrases };
  }

  private delete(caller: Caller, said: string): ToolOutput {
    const found = this.visibleTo(caller).filter((phrase) => phrase.said === plain(said));
    const own = found.filter(({ user }) => user === caller.id);
    for (const phrase of own.length > 0 ? own : found)
      this.change("DELETE FROM phrases WHERE user = ? AND said = ?", phrase.user, phrase.said);
    return { summary: found.length > 0 ? `I have unlearned "${said}".` : `I have not learned "${said}".` };
  }

  private visibleTo(caller: Caller): Phrase[] {
    return this.all.filter(({ user }) => user === caller.id || this.parts.roles.can(caller, "admin"));
  }

  private change(sql: string, ...parameters: string[]): void {
    this.parts.store.transaction(() => this.parts.store.run(sql, ...parameters));
    this.reload();
  }

  private reload(): void {
    this.all = this.parts.store.all<Phrase>("SELECT * FROM phrases ORDER BY length(said) DESC");
  }
}

const unquoted = (text: string) => text.replace(/^[\s"'“‘]+|[\s"'”’,.]+$/g, "");
const isAsking = (said: string) => /^(?:what|where|when|how|is|are|any|can|could)\b/.test(said);
