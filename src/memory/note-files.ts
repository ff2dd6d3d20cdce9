/** Notes are lines of Markdown files, which the owner may edit. */
import { mkdirSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { writePrivateFile } from "../core/files.js";
import { readTextFile } from "../core/text-file.js";
import { tidy } from "./words.js";

const fileBytesMax = 16 * 2 ** 20;

export interface NoteFile {
  /** Its name in the index. */
  readonly source: string;
  /** Changes whenever the text does. Empty if there is no file. */
  stamp(): string;
  read(): string;
  write(text: string): void;
}

export function fileOnDisk(source: string, path: string): NoteFile {
  const stamp = () => {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : "";
  };
  return {
    source,
    stamp,
    read: () => (stamp() ? readTextFile(path, fileBytesMax) : ""),
    write(text) {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      writePrivateFile(path, text);
    },
  };
}

export function fileInMemory(source: string): NoteFile {
  let kept = "";
  let writes = 0;
  return {
    source,
    stamp: () => (writes > 0 ? String(writes) : ""),
    read: () => kept,
    write(text) {
      kept = text;
      writes++;
    },
  };
}

export const linesOf = (text: string) => text.split(/\r\n?|\n/);

export interface Entry {
  /** Empty for headings, rules, fences, comments and blank lines. */
  note: string;
  isListed: boolean;
  /** The heading that it stands under, if that is not the file's title. */
  section: string;
  lines: string[];
}

const bullet = /^\s*(?:[-*+•–]|\d+[.)])(?:\s+|$)(?:\[[ xX]?\](?:\s+|$))?/;
const entryLengthMax = 2_000;
/** A line as long as this, that stops in mid-sentence, was wrapped by an editor. */
const wrappedLengthMin = 60;

/** Every line belongs to one entry, in order. A note that was wrapped over several lines is one entry. */
export function entriesIn(text: string): Entry[] {
  const entries: Entry[] = [];
  let [section, inComment] = ["", false];
  const lines = linesOf(text);
  const lastClosing = lines.findLastIndex((line) => line.includes("-->"));
  for (const [at, written] of lines.entries()) {
    const line = tidy(written.slice(0, entryLengthMax));
    const isComment: boolean = inComment || /^\s*<!--/.test(line);
    inComment = isComment && !written.includes("-->") && at < lastClosing;
    const heading = /^\s*(#+)(?:\s|$)/.exec(line);
    if (heading && !isComment) section = heading[1] === "#" ? "" : line.slice(heading[0].length, 80).trim();
    const isListed = bullet.test(line);
    const words = line.replace(bullet, "").replace(/\s+/g, " ").trim();
    const note = isComment || heading || /^\s*```|^[\s|:=_*-]*$/.test(line) ? "" : words;
    const last = entries.at(-1);
    const above = last?.lines.at(-1)?.trimEnd() ?? "";
    const goesOn =
      (last?.isListed && /^\s/.test(line)) ||
      (above.length >= wrappedLengthMin && /[\p{L},]$/u.test(above) && /^\p{Ll}/u.test(note));
    if (note && last?.note && !isListed && goesOn && last.note.length < entryLengthMax) {
      last.note += ` ${note}`;
      last.lines.push(written);
    } else entries.push({ note, isListed, section, lines: [written] });
  }
  return entries;
}

export const notesIn = (text: string) => entriesIn(text).flatMap(({ note }) => note || []);
