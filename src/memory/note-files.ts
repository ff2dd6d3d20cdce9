/** Notes are lines of Markdown files, which the owner may edit. */
import { mkdirSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { writePrivateFile } from "../core/files.js";
import { readTextFile } from "../core/text-file.js";

export const fileBytesMax = 16 * 2 ** 20;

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

/** The note that a line holds. Empty for headings, rules, fences and comments. */
export function noteIn(line: string): string {
  if (/^\s*(#+(\s|$)|```|<!--|---+\s*$)/.test(line)) return "";
  return line.replace(/^\s*(?:[-*+]|\d+[.)])(?:\s+|$)(?:\[[ xX]?\](?:\s+|$))?/, "").trim();
}

export const notesIn = (text: string) => linesOf(text).map(noteIn).filter(Boolean);
