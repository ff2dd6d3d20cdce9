/** One labelled utterance, and the marks that write it: see labelling.md. */
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Locale } from "../../src/language/packs.js";
import {
  type Choices,
  choiceOf,
  isOneOf,
  type Kind,
  kinds,
  type Request,
  type Role,
  roles,
} from "../../src/language/request.js";

/** A stretch of speech, with its own spaces and punctuation. */
export interface Part {
  text: string;
  role?: Role;
}

export interface MarkedClause extends Choices {
  kind: Kind;
  parts: Part[];
}

export interface Example {
  locale: Locale;
  clauses: MarkedClause[];
}

const heldAsideShare = 0.04;

/** Throws what is wrong with the marks. In the grammar, what stands between two `^` is spoken but not labelled. */
export function readMarkup(markup: string, locale: Locale = "en"): Example {
  const unmark = (text: string) => text.replace(/[#~][a-z]+|\[(?:=|[a-z]+:)?|[\];]/g, "");
  const clauses = markup
    .replace(/\^([^^]*)\^/g, (_, inner) => unmark(inner))
    .split(";")
    .map((text) => readClause(text, locale));
  return { locale, clauses };
}

function readClause(markup: string, locale: Locale): MarkedClause {
  const [kind = "none", second] = [...markup.matchAll(/#([a-z]+)/g)].map(([, name]) => name);
  if (!isOneOf(kinds, kind) || (second && second !== kind))
    throw new Error(`"#${second ?? kind}" is not its one kind`);
  const chosen = [...markup.matchAll(/~([a-z]+)/g)].map(([, name = ""]) => {
    const choice = choiceOf(name);
    if (!choice) throw new Error(`"~${name}" is no choice`);
    return choice;
  });
  const speech = markup.replace(/[#~][a-z]+/g, "").trim();
  const parts = `${speech}${locale === "zh" ? "" : " "}`.split(/(\[[^[\]]*\])/).map((text): Part => {
    const [, label = "target:", words] = /^\[(=|[a-z]+:(?!\d))?(.*)\]$/.exec(text) ?? [];
    if (words === undefined && /[[\]]/.test(text)) throw new Error("a bracket is nested or left open");
    if (words === undefined) return { text };
    const role = label === "=" ? "value" : label.slice(0, -1);
    if (!isOneOf(roles, role)) throw new Error(`"${role}" is no role`);
    return { role, text: words.trim() };
  });
  return Object.assign({ kind, parts: parts.filter(({ text }) => text) }, ...chosen);
}

export function speechOf({ clauses }: Example): string {
  return clauses.flatMap(({ parts }) => parts.map(({ text }) => text)).join("");
}

export function requestOf({ clauses }: Example): Request {
  return clauses.map(({ parts, ...clause }) => ({
    ...clause,
    spans: parts.flatMap(({ role, text }) => (role ? { role, text } : [])),
  }));
}

export function mapParts(example: Example, change: (part: Part, clause: MarkedClause) => Part): Example {
  const clauses = example.clauses.map((clause) => ({
    ...clause,
    parts: clause.parts.map((part) => change(part, clause)),
  }));
  return { ...example, clauses };
}

/** Equal for utterances that differ only in case and punctuation. */
export function utteranceKey(utterance: string): string {
  return utterance.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "");
}

/** Depends on the utterance alone, so an example never changes sides as others are added. */
export function isHeldAside(example: Example): boolean {
  const hash = createHash("sha256")
    .update(utteranceKey(speechOf(example)))
    .digest();
  return hash.readUInt32BE() / 2 ** 32 < heldAsideShare;
}

/** Each line of a folder's files as `read` gives it. Throws with the place of a line that it refuses. */
export function readLines<T>(folder: string, read: (line: string) => T): T[] {
  return (existsSync(folder) ? readdirSync(folder) : []).sort().flatMap((file) =>
    readFileSync(join(folder, file), "utf8")
      .split(/\r?\n/)
      .flatMap((line, index) => {
        try {
          return line.trim() ? [read(line)] : [];
        } catch (error) {
          throw new Error(`${join(folder, file)}:${index + 1}: ${(error as Error).message}`);
        }
      }),
  );
}
