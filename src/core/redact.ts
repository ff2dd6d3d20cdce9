export type Redact = (text: string) => string;

/** A shorter secret would blank out ordinary words and numbers. */
const secretLengthMin = 6;
/** An address up to a second colon, and its rest. Digits and a slash are a port, and `",` ends a string in JSON. */
const urlAtColon =
  /(\b[a-z][a-z0-9+]{1,15}:\/\/[^\s:/@]{0,200}:)(?!\d+\/)([^\s"]*(?:"(?![,:}\]])[^\s"]*){0,20})/gi;

/** Up to the last @, since people leave @ and / in a password unescaped. */
function withoutPassword(whole: string, start: string, rest: string): string {
  const at = rest.lastIndexOf("@");
  return at > 0 ? `${start}[redacted]${rest.slice(at)}` : whole;
}

/** Hides the given secrets, also as JSON would escape them, and any password inside a URL. */
export function createRedactor(secrets: Iterable<string>): Redact {
  const spellings = [...secrets]
    .filter((secret) => secret.length >= secretLengthMin)
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]);
  const longestFirst = [...new Set(spellings)].sort((a, b) => b.length - a.length);
  return (text) => {
    let hidden = text;
    for (const secret of longestFirst) hidden = hidden.replaceAll(secret, "[redacted]");
    return hidden.includes("://") ? hidden.replace(urlAtColon, withoutPassword) : hidden;
  };
}

const emailAddress = /[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})*\.[a-z]{2,}/gi;
const cardOrPhoneNumber =
  /(?<![\w.:-])(?:\d{4}(?:[ -]?\d{4}){3}|\+\d(?:[ ()-]{0,2}\d){8,14}|\(?\d{3}\)?[ -]\d{3}-\d{4}|0\d(?:[ -]?\d){8,9}|1[3-9]\d{9})(?![\w:])/g;

/** Hides e-mail addresses, and card and phone numbers in their usual forms. */
export function redactPersonal(text: string): string {
  const hidden = text.includes("@") ? text.replace(emailAddress, "[redacted]") : text;
  return hidden.replace(cardOrPhoneNumber, "[redacted]");
}

/** Redacts every string inside plain data, and leaves its shape alone. */
export function redactDeep<T>(data: T, redact: Redact): T {
  return JSON.parse(
    JSON.stringify(data, (_key, value) => (typeof value === "string" ? redact(value) : value)),
  );
}
