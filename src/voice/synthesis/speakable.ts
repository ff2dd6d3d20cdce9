/** Replies as they should be said. espeak-ng reads plain numbers well, but not units, signs or times. */

const units: Record<string, string> = {
  "%": "percent",
  "°C": "degree",
  "°F": "degree Fahrenheit",
  "°": "degree",
  K: "kelvin",
  V: "volt",
  mV: "millivolt",
  A: "amp",
  mA: "milliamp",
  W: "watt",
  kW: "kilowatt",
  Wh: "watt hour",
  kWh: "kilowatt hour",
  Hz: "hertz",
  L: "litre",
  l: "litre",
  mL: "millilitre",
  ml: "millilitre",
  gal: "gallon",
  "m³": "cubic metre",
  g: "gram",
  mg: "milligram",
  µg: "microgram",
  kg: "kilogram",
  mm: "millimetre",
  cm: "centimetre",
  m: "metre",
  km: "kilometre",
  mph: "mile per hour",
  Pa: "pascal",
  hPa: "hectopascal",
  kPa: "kilopascal",
  psi: "P S I",
  rpm: "R P M",
  lx: "lux",
  dB: "decibel",
  ppm: "part per million",
  ppb: "part per billion",
  ppt: "part per thousand",
  mS: "millisiemens",
  µS: "microsiemens",
  ms: "millisecond",
  s: "second",
  min: "minute",
  h: "hour",
};
const anyUnit = Object.keys(units)
  .sort((a, b) => b.length - a.length)
  .join("|");
const quantity = new RegExp(
  String.raw`(\d+(?:\.\d+)?) ?(${anyUnit})(?:/(${anyUnit}))?(?![\p{L}\p{N}])`,
  "gu",
);
/** The word of a unit that takes the plural, where there is one. */
const countable =
  /\b(?:(?:kilo)?watt(?! hour)|degree|part|mile|(?<!per )hour|\w*(?:volt|amp|litre|metre|gram|pascal|second)|gallon|decibel|minute)\b/;

/** A longer reply is cut short when spoken. The trace keeps all of it. */
const spokenLengthMax = 600;
const clauseLengthMax = 80;

export function speakable(text: string): string {
  return text
    .replaceAll("μ", "µ")
    .replace(/:? bridle (?:approve|trace)(?: \w+-[0-9a-f]+)+/g, ".")
    .replace(quantity, (_, amount: string, unit: string, per?: string) => {
      const name = units[unit] ?? unit;
      return `${amount} ${amount === "1" ? name : name.replace(countable, "$&s")}${per ? ` per ${units[per]}` : ""}`;
    })
    .replace(/(?<![\p{L}\p{N}])[-−](?=\d)/gu, "minus ")
    .replace(/(?<=\d)\s?[-–]\s?(?=\d)(?<!\d{4}-|-\d\d-)/g, " to ")
    .replace(/\b0?(\d{1,2}):(\d\d)\b/g, (_, hour: string, minute: string) =>
      minute === "00" ? `${hour} o'clock` : `${hour} ${minute.replace(/^0/, "oh ")}`,
    )
    .replace(/\bpH\b/g, "P H")
    .replace(/\bPIN\b/g, "pin")
    .replace(/ ([<>])(=?) /g, (_, sign: string, equal: string) =>
      equal ? ` at ${sign === ">" ? "least" : "most"} ` : sign === ">" ? " above " : " below ",
    )
    .replace(/[^\p{sc=Latin}\p{N}.,;:?!'’&%-]+/gu, " ")
    .replace(/ (?=[.,;:?!])/g, "")
    .trim();
}

/** Sentences, and the clauses of long ones, so that the first can be playing while the next is made. */
export function clausesOf(text: string): string[] {
  const clauses = speakable(text)
    .split(/(?<=[.?!;])\s+/)
    .flatMap((sentence) => (sentence.length > clauseLengthMax ? sentence.split(/(?<=[,:])\s+/) : sentence))
    .flatMap((clause) => clause.match(new RegExp(String.raw`\S.{0,${clauseLengthMax}}(?=\s|$)`, "g")) ?? [])
    .filter((clause) => /[\p{L}\p{N}]/u.test(clause));
  let length = 0;
  const kept = clauses.filter((clause) => {
    length += clause.length;
    return length <= spokenLengthMax;
  });
  // A reply that asks something ends with its question.
  return kept.length === clauses.length
    ? kept
    : [...kept, "And so on.", ...clauses.slice(kept.length).slice(-2)];
}
