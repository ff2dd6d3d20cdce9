import { stripVTControlCharacters } from "node:util";

const common = new Set(
  `a about again all am an and any anything are as at be been by can could did do does for from had has have how i if in is it
  its keep know me mine my of on or our please put recall remember remind s said say should so tell that the their them there
  these they this to told us was we were what whats when where which who whose why will with would you your
  find get got kept many mention mentioned much note notes often saved some something stored far here
  的 了 是 在 我 你 吗 呢 什 么 哪 里 记 得`.split(/\s+/),
);

/** Lower case, without punctuation. Each Chinese character stands as a word. */
export function plain(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\p{sc=Han}/gu, " $& ")
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, " ")
    .trim();
}

/** The words worth searching for. */
export function keywords(text: string): string[] {
  // "The left gate" is a side, and "how much is left" is not.
  const words = plain(text)
    .replace(/(?<!\b(?:the|my|our) )\bleft\b(?! hand| side)/g, "")
    .split(" ");
  return [...new Set(words)].filter((word) => word && !common.has(word)).slice(0, 16);
}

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
