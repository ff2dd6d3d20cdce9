/** One time of day, as it was said: "ten past six", "0630", "an hour before dusk". */
import { minuteMs } from "../../core/duration.js";

export type PartOfDay = "morning" | "afternoon" | "evening" | "night";
export type SunWord = "sunrise" | "sunset" | "dawn" | "dusk";

export type SaidTime =
  /** With `isExact` the hour counts from midnight, and 24 is the end of the day. Otherwise it may be either half. */
  { hour: number; minutes: number; isExact: boolean; part?: PartOfDay } | { sun: SunWord; offsetMs: number };

export const part = "(morning|afternoon|evening|night)";
const sunWords: Record<string, SunWord> = {
  ...{ sunrise: "sunrise", sunup: "sunrise", "sun up": "sunrise", dawn: "dawn", daybreak: "dawn" },
  ...{
    "first light": "dawn",
    sunset: "sunset",
    sundown: "sunset",
    dusk: "dusk",
    dark: "dusk",
    nightfall: "dusk",
  },
};
export const sun = `(?:${Object.keys(sunWords).join("|")})`;
const offsetWords: Record<string, number> = { half: 30, quarter: 15, "a quarter": 15 };

const timePattern = new RegExp(
  [
    String.raw`^(?:(?:about|around|roughly|exactly|precisely|say) )?(?:(?:#(?<sunMs>\d+) (?<side>before|after|past) )?(?<sun>${sun}) |`,
    String.raw`(?:(?<by>half|(?:a )?quarter|5|10|20|25|#\d+) (?<way>past|after|to|before) |(?<half>half) )?`,
    String.raw`(?:(?:12 )?(?<named>noon|midday|midnight) |(?<hour>\d{1,4})(?:[:.](?<minute>\d\d)| (?:oh |o )(?<unit>\d)| (?<pair>[0-5]\d))? )`,
    `(?:(?:oclock|o clock|hours|hrs) )?(?:(?<meridiem>am|pm) )?(?:ish )?(?:(?:in the|at) ${part.replace("(", "(?<part>")} )?)`,
  ].join(""),
);

interface Read<T> {
  value: T;
  rest: string;
}

/** `isRangeStart` keeps "ten to five" in "from ten to five" from being one time. */
export function readTime(line: string, isRangeStart = false): Read<SaidTime> | undefined {
  const range = isRangeStart ? /^(\d+ )(to .*)/.exec(line) : null;
  const found = timePattern.exec(range?.[1] ?? line);
  if (!found?.groups) return undefined;
  const {
    sun: event,
    sunMs,
    side,
    by = "",
    way,
    half,
    named,
    hour: digits = "",
    minute,
    unit,
    pair,
    meridiem,
  } = found.groups;
  const rest = line.slice(found[0].length);
  if (event) {
    const offsetMs = Number(sunMs ?? 0) * (side === "before" ? -1 : 1);
    return { value: { sun: sunWords[event] as SunWord, offsetMs }, rest };
  }
  const isPacked = digits.length > 2;
  let hour = named ? (named === "midnight" ? 24 : 12) : Number(isPacked ? digits.slice(0, -2) : digits);
  const minutes = Number(isPacked ? digits.slice(-2) : (minute ?? unit ?? pair ?? 0));
  if (hour > 24 || minutes > 59 || (meridiem === "am" && hour > 12) || (hour === 24 && minutes > 0))
    return undefined;
  const isExact = Boolean(named || meridiem) || hour > 12 || digits.startsWith("0") || digits.length === 4;
  if (meridiem && hour <= 12) hour = (hour % 12) + (meridiem === "pm" ? 12 : 0);
  const byMinutes = by.startsWith("#") ? Number(by.slice(1)) / minuteMs : (offsetWords[by] ?? Number(by));
  const shift = half ? 30 : way === "to" || way === "before" ? -byMinutes : byMinutes;
  return {
    value: { hour, minutes: minutes + shift, isExact, part: found.groups.part as PartOfDay | undefined },
    rest,
  };
}
