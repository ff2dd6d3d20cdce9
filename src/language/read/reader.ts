/** The learned reader, as the rest of Bridle sees it. Its network runs in one child process, which every runtime shares. */
import { LRUCache } from "lru-cache";
import { packagePath } from "../../inference/package-root.js";
import { Supervisor } from "../../inference/supervisor.js";
import type { Reading } from "../request.js";
import type { Catalogue } from "../resolve/catalogue.js";
import { isContent } from "../resolve/terms.js";
import { isChinese, toWords, type Word } from "../words.js";
import { namesIn } from "./exact.js";
import type { Shown } from "./reader-child.js";
import { readingsOf, shownWords } from "./tags.js";

export const readerPath = packagePath("models/reader.bin");
const wordsMax = 120;

export const readerProcess = new Supervisor({
  scriptPath: packagePath("dist/language/read/reader-child.js"),
  label: "The reader's process",
  loadRequest: { path: readerPath },
  silenceMaxMs: 20_000,
  isBackground: true,
  isLean: true,
});

/** A turn may ask about the same words several times, and speech has many guesses that differ only in spelling. */
export const scored = new LRUCache<string, Float32Array[]>({ max: 64 });

/** Likeliest first. None if the utterance is too long. Rejects if the reader cannot run. */
export async function read(utterance: string, catalogue: Catalogue): Promise<Reading[]> {
  const words = toWords(utterance, catalogue.locale);
  if (words.length === 0 || words.length > wordsMax) return [];
  const respelt = catalogue.speller.respell(words);
  const rangeOf = (first?: Word, last?: Word) => ({
    start: words.findIndex((word) => word.end > (first?.start ?? 0)),
    end: words.findLastIndex((word) => word.start < (last?.end ?? 0)) + 1,
  });
  const names = namesIn(respelt, catalogue).map(({ start, end }) =>
    rangeOf(respelt[start], respelt[end - 1]),
  );
  const request: Shown = {
    shown: shownWords(words, utterance),
    named: words.map((_, at) => names.some(({ start, end }) => at >= start && at < end)),
  };
  const key = JSON.stringify(request);
  const rows = scored.get(key) ?? (await readerProcess.call<Float32Array[]>(request));
  scored.set(key, rows);
  // A room's name is kept whole too, and so is a Chinese noun, since there each character is a word.
  const keepsNouns = isChinese(utterance);
  const nouns = catalogue
    .termsOf(respelt)
    .filter((term) => (keepsNouns ? isContent(term) && term.role !== "word" : term.role === "place"));
  const whole = [...nouns.map((term) => rangeOf(term.words[0], term.words.at(-1))), ...names].filter(
    ({ start, end }) => end > start + 1,
  );
  return rows.length > 0
    ? readingsOf(
        rows.map((row) => [...row]),
        words,
        utterance,
        whole,
      )
    : [];
}
