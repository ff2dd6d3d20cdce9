import { stripVTControlCharacters } from "node:util";
import { common, plain } from "../language/search-words.js";

/** Tells a text about "tray 69" from a query about "tray 26", which share words and meaning. */
export function otherNumberTest(query: string): (text: string) => boolean {
  const labels = [...plain(query).matchAll(/\b([a-z]+) (\d+)\b/g)]
    .filter(([, label = ""]) => !common.has(label))
    .slice(0, 4);
  const numbers = labels.map(([, , number]) => number).join("|");
  const tests = labels.map(([, label]) => ({
    any: new RegExp(`\\b${label} #?\\d`, "i"),
    same: new RegExp(`\\b${label}s? #?(?:\\d+(?:,|,? and|,? or) )*0*(?:${numbers})(?!\\d)`, "i"),
  }));
  return (text) => tests.some(({ any, same }) => any.test(text) && !same.test(text));
}

/** A file's text with plain line ends and spaces, and none at the end of a line. */
export function tidy(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\p{Zs}|(?![\r\n])\p{Cc}/gu, " ")
    .split(/\r\n?|\n/)
    .map((line) => line.trimEnd())
    .join("\n");
}

export function clip(text: string, lengthMax: number): string {
  return text.length > lengthMax ? `${text.slice(0, lengthMax - 1).trimEnd()}…` : text;
}
