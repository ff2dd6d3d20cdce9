export type Redact = (text: string) => string;

/** A shorter secret would blank out ordinary words and numbers. */
const secretLengthMin = 6;
const urlPassword = /(\b[a-z][a-z0-9+]{1,15}:\/\/[^\s:/@]{0,200}:)[^\s@/]{1,200}@/gi;

/** Hides the given secrets, also as JSON would escape them, and any password inside a URL. */
export function createRedactor(secrets: Iterable<string>): Redact {
  const spellings = [...secrets]
    .filter((secret) => secret.length >= secretLengthMin)
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]);
  const longestFirst = [...new Set(spellings)].sort((a, b) => b.length - a.length);
  return (text) => {
    let hidden = text;
    for (const secret of longestFirst) hidden = hidden.replaceAll(secret, "[redacted]");
    return hidden.includes("://") ? hidden.replace(urlPassword, "$1[redacted]@") : hidden;
  };
}

/** Redacts every string inside plain data, and leaves its shape alone. */
export function redactDeep<T>(data: T, redact: Redact): T {
  return JSON.parse(
    JSON.stringify(data, (_key, value) => (typeof value === "string" ? redact(value) : value)),
  );
}
