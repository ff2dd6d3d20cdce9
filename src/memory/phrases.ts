/** What each user has taught: their own words for a command or a device. */

import { z } from "zod";
import type { Caller } from "../core/caller.js";
import { questionForm } from "../language/en/forms.js";
import {
  isBareStop,
  isEmergencyStop,
  type Language,
  locales,
  type Say,
  type Scene,
  sayIn,
  yesOrNo,
} from "../language/index.js";
import { skip } from "../language/lexicon.js";
import { has } from "../language/request.js";
import { keywords, plain } from "../language/search-words.js";
import { toWords } from "../language/words.js";
import type { Roles } from "../safety/roles.js";
import type { Store } from "../store/store.js";
import { defineTool, type ToolOutput } from "../tools/tool.js";

const migrations = [
  "CREATE TABLE phrases (user TEXT NOT NULL, said TEXT NOT NULL, means TEXT NOT NULL, PRIMARY KEY (user, said)) WITHOUT ROWID",
];
const phrasesMax = 200;

export type Phrase = Record<"user" | "said" | "means", string>;

const words = z.string().min(1).max(200);
const input = z.strictObject({
  op: z.enum(["teach", "list", "delete"]),
  said: words.optional(),
  means: words.optional(),
  locale: z.enum(locales).default("en"),
});

export class Phrases {
  private all: Phrase[] = [];

  constructor(private readonly parts: { store: Store; language: Language; roles: Roles }) {
    parts.store.migrate("phrases", migrations);
    this.reload();
  }

  /** The utterance with the user's phrases spelt out. A phrase was checked to have no meaning of its own when it was learned. */
  async rephrase({ id }: Caller, text: string, scene: Scene): Promise<string | undefined> {
    const own = this.all.filter(({ user }) => user === id);
    if (own.length === 0) return undefined;
    const heard = plain(text);
    const whole = own.find(
      ({ said }) => said === heard || (heard.includes(said) && this.isPolite(heard, said)),
    );
    // A phrase said as a question is not expanded into its command.
    if (whole) return text.endsWith("?") && !questionForm.test(whole.said) ? undefined : whole.means;
    // Inside a sentence only names are replaced, so that a question never becomes a command.
    let changed = text;
    for (const { said, means } of own.filter(
      (each) => heard.includes(each.said) && this.isName(each.means),
    )) {
      const spelling = said.replaceAll(" ", "[^\\p{L}\\p{N}]*");
      changed = changed.replace(new RegExp(`(?<![a-z0-9])${spelling}(?![a-z0-9])`, "giu"), () => means);
    }
    const isBetter =
      changed !== text && (await this.isPlain(changed, scene)) && !(await this.isPlain(text, scene));
    return isBetter ? changed : undefined;
  }

  /** Why this cannot be learned, if it cannot. */
  async obstacle(said: string, means: string, say: Say): Promise<string | undefined> {
    if (
      isEmergencyStop(said) ||
      isBareStop(said) ||
      yesOrNo(said) !== undefined ||
      keywords(said).length === 0
    )
      return say("cannotMean", said);
    if (this.isName(said) || (await this.isPlain(said))) return say("hasMeaning", said);
    return this.isName(means) || (await this.isPlain(means)) ? undefined : say("meansNothing", means);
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
      run: ({ op, said = "", means = "", locale }, { caller }) => {
        const say = sayIn(locale);
        if (op === "list") return this.list(caller, say);
        return op === "teach"
          ? this.teach(caller, unquoted(said), unquoted(means), say)
          : this.delete(caller, unquoted(said), say);
      },
    });
  }

  /** Whether the words by themselves do something with a device that they name. */
  private async isPlain(text: string, scene: Scene = {}): Promise<boolean> {
    const understood = await this.parts.language.match(text, scene);
    return (
      understood?.kind === "calls" &&
      understood.devices.length > 0 &&
      understood.request.every((clause) => has(clause, "target"))
    );
  }

  private isName(text: string): boolean {
    return this.parts.language.named(text).length > 0;
  }

  private isPolite(heard: string, said: string): boolean {
    const rest = toWords(heard.replace(said, " "));
    return skip(rest, 0, "filler") === rest.length;
  }

  private async teach({ id }: Caller, said: string, means: string, say: Say): Promise<ToolOutput> {
    const isFull = this.all.filter(({ user }) => user === id).length >= phrasesMax;
    const obstacle = isFull ? say("phrasesFull", phrasesMax) : await this.obstacle(said, means, say);
    if (obstacle) return { status: "refused", summary: say("notLearned", obstacle) };
    this.change("INSERT OR REPLACE INTO phrases VALUES (?, ?, ?)", id, plain(said), means);
    return { summary: say("learned", say("means", said, means)) };
  }

  private list(caller: Caller, say: Say) {
    const phrases = this.visibleTo(caller);
    const lines = phrases.map(
      ({ user, said, means }) => `${say("means", said, means)}${user === caller.id ? "" : ` (${user})`}`,
    );
    return { summary: lines.length > 0 ? say("sentence", lines.join("; ")) : say("noPhrases"), phrases };
  }

  private delete(caller: Caller, said: string, say: Say): ToolOutput {
    const found = this.visibleTo(caller).filter((phrase) => phrase.said === plain(said));
    const own = found.filter(({ user }) => user === caller.id);
    for (const phrase of own.length > 0 ? own : found)
      this.change("DELETE FROM phrases WHERE user = ? AND said = ?", phrase.user, phrase.said);
    return { summary: say(found.length > 0 ? "unlearned" : "neverLearned", said) };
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
