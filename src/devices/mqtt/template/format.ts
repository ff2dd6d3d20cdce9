/** Python's two ways of formatting, for the conversions that devices use. */
import { fail, fixedText, isNumeric, isTuple, type Py, paid, present, toText } from "./values.js";

const radixes: Record<string, number> = { d: 10, i: 10, x: 16, X: 16, o: 8, b: 2 };

function convert(value: Py, type: string, flags: string, width = "0", precision?: string): string {
  let text: string;
  if (type === "s") text = toText(value).slice(0, precision ? Number(precision) : undefined);
  else if (!isNumeric(present(value))) fail("that format needs a number");
  else if (type === "f") text = fixedText(Number(value), Number(precision ?? 6));
  else {
    const whole = typeof value === "bigint" ? value : BigInt(Math.trunc(Number(value)));
    text = whole.toString(radixes[type]);
  }
  if (type === "X") text = text.toUpperCase();
  if (flags.includes("+") && type !== "s" && !text.startsWith("-")) text = `+${text}`;
  if (flags.includes("-")) return text.padEnd(Number(width));
  if (!flags.includes("0") || type === "s") return text.padStart(Number(width));
  return zeroPad(text, Number(width));
}

export function zeroPad(text: string, width: number): string {
  const sign = /^[-+]/.test(text) ? text.charAt(0) : "";
  return sign + text.slice(sign.length).padStart(width - sign.length, "0");
}

/** `"%02x" % value` */
export function percentFormat(pattern: string, given: Py): string {
  const values = isTuple(given) ? [...given] : [given];
  const text = pattern.replace(
    /%(?:([-+0]{0,3})(\d{1,2})?(?:\.(\d{1,2}))?([dixXofs%]))?/g,
    (_all, flags: string, width?: string, precision?: string, type?: string) => {
      if (!type) fail(`the format "${pattern.slice(0, 40)}"`, "unsupported");
      if (type === "%") return paid("%");
      if (values.length === 0) fail("too few values for the format");
      return paid(convert(values.shift(), type, flags, width, precision));
    },
  );
  return values.length === 0 ? text : fail("too many values for the format");
}

/** `"{:02x}".format(value)` */
export function braceFormat(pattern: string, values: Py[]): string {
  let next = 0;
  return pattern.replace(
    /\{\{|\}\}|\{(\d?)(?::(\+?0?)(\d{1,2})?(?:\.(\d{1,2})(?=f))?([dxXobf]))?\}|[{}]/g,
    (all, index: string, flags = "", width?: string, precision?: string, type = "s") => {
      if (all === "{{" || all === "}}") return paid(all.charAt(0));
      if (all.length === 1) fail(`the format "${pattern.slice(0, 40)}"`, "unsupported");
      const value = present(values[index ? Number(index) : next++]);
      return paid(convert(value, type, flags, width, precision));
    },
  );
}
