/** What the rest of Bridle asks of this folder. */

import type { Automations } from "../automation/automations.js";
import { messageOf } from "../core/errors.js";
import type { Site } from "../devices/device.js";
import type { Log } from "../observability/event-log.js";
import { consult, type Propose, type Verdict, weighReadings } from "./arbiter.js";
import { questionForm } from "./en/forms.js";
import { phrasesAt, skip, spansOf } from "./lexicon.js";
import type { Locale } from "./packs.js";
import { readExact } from "./read/exact.js";
import { formatRequest } from "./read/line.js";
import { read, readerProcess } from "./read/reader.js";
import { askedToTell, asWarning } from "./read/warnings.js";
import { buildReply } from "./replies/reply.js";
import { type Say, sayIn } from "./replies/say.js";
import type { Reading, Request } from "./request.js";
import { answerQuestion } from "./resolve/answer.js";
import { catalogueOf } from "./resolve/catalogue.js";
import type { SentenceContext } from "./resolve/context.js";
import { resolve } from "./resolve/resolve.js";
import { parseTarget } from "./resolve/target.js";
import type { Term } from "./resolve/terms.js";
import { type Watch, watchOf } from "./resolve/watches.js";
import type { CallOutcome, Clarification, PlannedCall, Scene, Understanding } from "./understanding.js";
import { isChinese, textOf, toWords } from "./words.js";

export { effectOf, type Propose, type Verdict } from "./arbiter.js";
export { type Locale, locales } from "./packs.js";
export { isBareStop, isEmergencyStop, yesOrNo } from "./read/phrases.js";
export { type Say, sayIn } from "./replies/say.js";
export type * from "./understanding.js";

export class Language {
  /** What is set up, and the calendar. The harness hands them in once they exist. */
  automations!: Automations;

  /** `locale` is that of whatever is written in Latin letters. */
  constructor(
    private readonly site: Site,
    private readonly locale: Locale,
    private readonly log: Log,
  ) {}

  localeOf(utterance: string): Locale {
    if (isChinese(utterance)) return "zh";
    return this.locale === "zh" && /\p{L}/u.test(utterance) ? "en" : this.locale;
  }

  /** Starts the reader, so that the first turn need not wait for it. */
  async prepare(): Promise<void> {
    await readerProcess.load().catch((error) => this.log("warn", "reader", { message: messageOf(error) }));
  }

  /** The exact forms, and then the reader. Undefined if neither can read the words. */
  async read(utterance: string, scene: Scene): Promise<Verdict | undefined> {
    const context = this.contextOf(utterance, scene);
    const { catalogue } = context;
    const exact = readExact(toWords(utterance, catalogue.locale), utterance, catalogue);
    const understanding = exact && resolve([exact], context);
    const plain = exact &&
      understanding && { understanding, isSure: true, line: formatRequest([exact]), readings: [] };
    if (plain?.understanding.kind === "calls") return plain;
    const readings = await this.readings(utterance);
    return weighReadings(readings, context) ?? plain;
  }

  /** What the words come to without the llama.cpp model. Undefined if that leaves doubt, or they ask for nothing. */
  async match(utterance: string, scene: Scene): Promise<Understanding | undefined> {
    const verdict = await this.read(utterance, scene);
    const { understanding } = verdict ?? {};
    return verdict?.isSure && !(understanding?.kind === "nothing" && understanding.isOpen)
      ? understanding
      : undefined;
  }

  /** Settles what `read` was not sure of, or was not asked. */
  async consult(
    utterance: string,
    scene: Scene,
    verdict: Verdict | undefined,
    propose: Propose,
  ): Promise<Understanding> {
    const draft = verdict?.line ?? (await this.likeliestLine(utterance));
    const drafted: Propose = (terms) => propose(terms.shortlist || terms.rejected ? terms : { draft });
    return consult(verdict, drafted, this.contextOf(utterance, scene));
  }

  /** The reader's own first choice, before any check. */
  async likeliestLine(utterance: string): Promise<string> {
    return formatRequest((await this.readings(utterance))[0]?.request ?? []);
  }

  resolve(request: Request, utterance: string, scene: Scene): Understanding {
    return resolve(request, this.contextOf(utterance, scene));
  }

  /** The calls that several sentences come to now, as in a skill. Undefined unless the reader is sure of every one. */
  async follow(sentences: string[], scene: Scene): Promise<PlannedCall[] | undefined> {
    const request: Request = [];
    for (const sentence of sentences) {
      const [likeliest, rival] = await this.readings(sentence);
      const [first, ...rest] = likeliest?.request ?? [];
      if (!first || first.kind === "none" || (rival && rival.odds > 0.5)) return undefined;
      request.push({ ...first, link: first.link === "else" ? "else" : "apart" }, ...rest);
    }
    const understanding = resolve(request, {
      ...this.contextOf(sentences.join(" "), scene),
      isNowOnly: true,
    });
    return understanding.kind === "calls" ? understanding.calls : undefined;
  }

  /** The test that a line of a checklist warns on, if code can decide it. */
  async watch(line: string): Promise<Watch | undefined> {
    const context = this.contextOf(line, {});
    const request = (await this.readings(line))[0]?.request ?? [];
    const isTold = askedToTell(context.catalogue.wordsOf(line)) !== undefined;
    const [clause, second] = isTold ? asWarning(request) : request;
    // A question does not say which answer is the bad one.
    const isUnsure = clause?.kind === "check" && (isTold || questionForm.test(line));
    return clause && !second && !isUnsure ? watchOf(clause, context) : undefined;
  }

  /** What follows "no, I meant". */
  correctionIn(utterance: string): string | undefined {
    const words = toWords(utterance, this.contextOf(utterance, {}).catalogue.locale);
    const [meant] = spansOf(words, "meant");
    const isOpening =
      meant && skip(words, 0, "answerLead", "filler") >= meant.start && meant.end < words.length;
    return isOpening ? textOf(words.slice(meant.end)) : undefined;
  }

  /** Whether every word is in the pack or in a name. The reader makes something of other words too, misheard or not. */
  knowsEveryWord(text: string): boolean {
    const { catalogue } = this.contextOf(text, {});
    const isKnown = (term: Term) =>
      term.role !== "word" ||
      term.words[0]?.number !== undefined ||
      phrasesAt(term.words, 0).length > 0 ||
      catalogue.lookUp([term]).length > 0;
    return catalogue.termsOf(catalogue.wordsOf(text)).every(isKnown);
  }

  /** The devices that some words name. */
  named(text: string, scene: Scene = {}): string[] {
    const understanding = this.resolve([{ kind: "read", spans: [{ role: "target", text }] }], text, scene);
    const isName = parseTarget(text, this.contextOf(text, scene).catalogue).mentions.every(
      ({ terms }) => terms.length > 0,
    );
    return isName && understanding.kind === "calls" ? understanding.devices : [];
  }

  /** Undefined if the utterance is no answer to the question. */
  answer(question: Clarification, utterance: string, scene: Scene): Understanding | undefined {
    return answerQuestion(question, {
      ...this.contextOf(utterance, scene),
      say: this.sayTo(question.utterance),
    });
  }

  /** Built from outcomes alone. A tool other than `set` and `read` speaks through its summary. */
  reply(outcomes: readonly CallOutcome[], locale: Locale): string {
    return buildReply(outcomes, this.site, sayIn(locale));
  }

  sayTo(utterance: string): Say {
    return sayIn(this.localeOf(utterance));
  }

  private async readings(utterance: string): Promise<Reading[]> {
    const { catalogue } = this.contextOf(utterance, {});
    const readings = await read(utterance, catalogue).catch((error) => {
      this.log("warn", "reader", { message: messageOf(error) });
      return [];
    });
    if (askedToTell(toWords(utterance, catalogue.locale)) !== "warn") return readings;
    return readings.map((reading) => ({ ...reading, request: asWarning(reading.request) }));
  }

  private contextOf(utterance: string, scene: Scene): SentenceContext {
    const catalogue = catalogueOf(this.site, this.locale === "zh" ? "en" : this.locale);
    const { automations } = this;
    return {
      utterance,
      scene,
      catalogue,
      automations,
      say: this.sayTo(utterance),
      recent: scene.focus?.devices ?? [],
      index: 0,
    };
  }
}
