/** Phrases of time and condition as one line of plain tokens, which patterns can read. */
import { durationAt } from "../timing.js";
import { isChinese, toWords, type Word } from "../words.js";

const weekdays = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];

/** Chinese times and comparisons have the same parts as English ones, so they are read by the same patterns. */
const fromChinese: [RegExp, string | ((whole: string, ...groups: string[]) => string)][] = [
  [/(?:周|星 期|礼 拜) ([1-6日天])/g, (_, day) => weekdays[Number(day) || 0] ?? ""],
  [/(\d+) 点 半/g, "at $1:30"],
  [/(\d+) 点 #(\d+)/g, (_, hour, ms) => `at ${hour} ${Number(ms) / 60_000}`],
  [/(\d+) 点(?: 钟| 整)?/g, "at $1"],
  [/(#\d+) (?:以 |之 )?后/g, "in $1"],
  [/(?:过|等) (#\d+)/g, "in $1"],
  [/百分之 (\S+)/g, "$1 %"],
  ...Object.entries({
    "每 天|每 日": "daily",
    "每 晚": "nightly",
    "每 (?:个 )?小 时": "hourly",
    "每 隔|每": "every",
    "工 作 日": "weekdays",
    "周 末": "weekends",
    "今 晚": "tonight",
    "明 早": "tomorrow morning",
    "明 晚": "tomorrow night",
    "今 天": "today",
    "明 天": "tomorrow",
    "后 天": "day after tomorrow",
    "早 上|早 晨|上 午|凌 晨": "morning",
    "中 午|下 午": "afternoon",
    "傍 晚": "evening",
    "晚 上|夜 里|半 夜": "night",
    "日 出": "sunrise",
    "日 落": "sunset",
    "持 续": "for",
    "高 于|超 过|大 于": "goes above",
    "低 于|小 于|不 到": "goes below",
    "达 到|升 到": "rises to",
    "降 到": "drops to",
    "以 上": "or more",
    "以 下": "or less",
    "(?:摄 氏 )?度": "degrees",
    "打 开|开 启|开": "opens",
    "关 闭|关 上|关": "closes",
    "的 时 候|的 话|在|时|就|则|了|着|被|的": "",
    和: "and",
  }).map(([pattern, english]): [RegExp, string] => [new RegExp(pattern, "g"), english]),
];

/** Numbers are in digits, and a duration is `#` and its milliseconds. Every token ends in a space. */
export function plainLine(words: readonly Word[]): string {
  const tokens: string[] = [];
  for (let at = 0; at < words.length; ) {
    const { text, number } = words[at] as Word;
    const duration = text === "for" ? undefined : durationAt(words, at);
    // Digits stay as written, since 0800 and 6.30 are times.
    tokens.push(
      duration ? `#${duration.ms}` : number === undefined || /^\d[\d.]*$/.test(text) ? text : String(number),
    );
    at = duration?.end ?? at + 1;
  }
  let line = tokens.join(" ").replace(/\b(miles|kilomet(?:re|er)s) #3600000\b/, "$1 per hour");
  if (isChinese(line)) {
    for (const [pattern, english] of fromChinese) line = line.replace(pattern, english as string);
  }
  return `${line} `.replace(/ +/g, " ").trimStart();
}

export function wordsOfPhrase(phrase: string): Word[] {
  return toWords(phrase.replace(/(?<=\d) ?([ap]) m\b/gi, " $1m").replace(/(?<=\d)\s*[-–]\s*(?=\d)/g, " to "));
}

export function weekdayIn(word: string): number {
  return weekdays.findIndex((name) => name.startsWith(word.slice(0, 3)));
}
