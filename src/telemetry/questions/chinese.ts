/** Puts a Chinese period or statistic into the English words that are read. What it does not know stays, and is not read. */
import { weekdays } from "./period.js";

const units: Record<string, string> = {
  秒: "seconds",
  分钟: "minutes",
  小时: "hours",
  钟头: "hours",
  天: "days",
  周: "weeks",
  星期: "weeks",
  月: "months",
  年: "years",
};

const phrases: [RegExp, string][] = [
  [/最低|最小|最冷|最少|最干/, "lowest"],
  [/最高|最大|最热|最多|最湿|峰值/, "highest"],
  [/平均/, "average"],
  [/多久|多长时间/, "how long"],
  [/几次|多少次/, "how many times"],
  [/上一?次|最后一次|最近一次/, "last"],
  [/趋势|变化/, "trend"],
  [/总共|一共|总计|总量/, "total"],
  [/昨晚|昨夜|昨天(?:晚上|夜里|夜间)|^(?:夜里|夜间)/, "last night"],
  [/今晚/, "tonight"],
  [/今早/, "this morning"],
  [/今天/, "today"],
  [/昨天/, "yesterday"],
  [/前天/, "day before yesterday"],
  [/早上|上午|早晨|凌晨/, "morning"],
  [/下午/, "afternoon"],
  [/傍晚|晚上/, "evening"],
  [/中午/, "noon"],
  [/上个?周末/, "last weekend"],
  [/(?:这个?|本)?周末/, "weekend"],
  [/(?:这个?|本)(?:周|星期)$/, "this week"],
  [/上个?(?:周|星期)$/, "last week"],
  [/这个月|本月/, "this month"],
  [/上个?月/, "last month"],
  [/今年/, "this year"],
  [/去年/, "last year"],
  [/^最近$/, "recently"],
];

/** `inDigits` is applied once weekdays are out of the way, since they are written with numerals too. */
export function fromChinese(text: string, inDigits: (text: string) => string): string {
  if (!/\p{sc=Han}/u.test(text)) return inDigits(text);
  const named = text.replace(
    /^(?:周|星期|礼拜)([日天一二三四五六])/,
    (_all, day: string) => `${weekdays[Math.max("日一二三四五六".indexOf(day), 0)]} `,
  );
  const known = phrases.reduce((said, [pattern, english]) => said.replace(pattern, ` ${english} `), named);
  const length = `(\\d+(?:\\.\\d+)?|半) ?个?(${Object.keys(units).join("|")})`;
  const amountOf = (amount: string, unit: string) => `${amount === "半" ? 0.5 : amount} ${units[unit]}`;
  return inDigits(known)
    .replace(new RegExp(`${length}(?:以|之)?前`), (_all, amount, unit) => `${amountOf(amount, unit)} ago`)
    .replace(
      new RegExp(`(?:过去|最近|近|这) ?${length}(?:以?内|里|来)?`),
      (_all, amount, unit) => `in the past ${amountOf(amount, unit)}`,
    )
    .replace(/(\d+) ?点(半)?钟?/, (_all, hour, half) => ` at ${hour}${half ? " 30" : " oclock"}`)
    .replace(/^从?(.+?)(?:以来|到现在)$/, "since $1")
    .replace(/[的在]/g, " ")
    .replace(/\s+/g, " ")
    .trim();
}
