import { fail, type Py } from "./values.js";

export type Token =
  | { type: "text"; text: string }
  | { type: "literal"; text: string; value: Py }
  /** Names, operators, and the `{{`, `}}`, `{%` and `%}` that enclose them. */
  | { type: "name" | "symbol"; text: string };

const opening = /\{([{%#])([-+]?)/g;
const inTag =
  /\s+|(0x[\da-f]+|(?<!\.)\d+\.\d+(?:e[-+]?\d+)?|\d+(?:e[-+]?\d+)?)|([a-z_]\w*)|("(?:[^"\\]|\\[\s\S])*"|'(?:[^'\\]|\\[\s\S])*')|\*\*|\/\/|[=!<>]=|[-+*/%~<>=|.,:()[\]{}]/iy;
const escapes: Record<string, string> = { n: "\n", r: "\r", t: "\t", "\\": "\\", "'": "'", '"': '"' };

export function tokenise(source: string): Token[] {
  const tokens: Token[] = [];
  let at = 0;
  let trimNext = false;
  while (at < source.length) {
    opening.lastIndex = at;
    const open = opening.exec(source);
    let text = source.slice(at, open?.index);
    if (trimNext) text = text.trimStart();
    if (open?.[2] === "-") text = text.trimEnd();
    if (text) tokens.push({ type: "text", text });
    if (!open) break;
    const closing = open[1] === "{" ? "}}" : `${open[1]}}`;
    at = opening.lastIndex;
    if (open[1] === "#") at = source.includes(closing, at) ? source.indexOf(closing, at) : unclosed(closing);
    else {
      tokens.push({ type: "symbol", text: `{${open[1]}` });
      at = readTag(source, at, closing, tokens);
      tokens.push({ type: "symbol", text: closing });
    }
    trimNext = source[at - 1] === "-";
    at += closing.length;
  }
  return tokens;
}

/** Gives the position of the closing mark. Inside brackets `}}` is two braces, as in `{{ {"a": {"b": 1}} }}`. */
function readTag(source: string, start: number, closing: string, tokens: Token[]): number {
  let depth = 0;
  for (let at = start; at < source.length; at = inTag.lastIndex) {
    if (depth === 0 && source.startsWith(closing, at)) return at;
    if (depth === 0 && source.startsWith(`-${closing}`, at)) return at + 1;
    inTag.lastIndex = at;
    const [text, number, name, quoted] = inTag.exec(source) ?? fail(`"${source[at]}" here`, "unsupported");
    if (number) {
      tokens.push({ type: "literal", text, value: /^(0x.*|\d+)$/i.test(text) ? BigInt(text) : Number(text) });
    } else if (quoted) tokens.push({ type: "literal", text, value: unquote(text) });
    else if (text.trim()) tokens.push({ type: name ? "name" : "symbol", text });
    if (/^[([{]$/.test(text)) depth++;
    if (/^[)\]}]$/.test(text)) depth--;
  }
  return unclosed(closing);
}

function unclosed(closing: string): never {
  return fail(`a tag with no closing ${closing}`, "unsupported");
}

function unquote(quoted: string): string {
  return quoted
    .slice(1, -1)
    .replace(/\\(u[\da-fA-F]{4}|x[\da-fA-F]{2}|[\s\S])/g, (all, code: string) =>
      code.length > 1 ? String.fromCharCode(Number.parseInt(code.slice(1), 16)) : (escapes[code] ?? all),
    );
}

export class TokenReader {
  private at = 0;

  constructor(private readonly tokens: Token[]) {}

  peek(ahead = 0): Token | undefined {
    return this.tokens[this.at + ahead];
  }

  sees(text: string, ahead = 0): boolean {
    const token = this.peek(ahead);
    return token?.text === text && token.type !== "text";
  }

  next(): Token {
    return this.tokens[this.at++] ?? fail("an unfinished block", "unsupported");
  }

  take(text: string): boolean {
    return this.sees(text) && ++this.at > 0;
  }

  expect(text: string): void {
    if (!this.take(text)) this.unexpected();
  }

  name(): string {
    return this.peek()?.type === "name" ? this.next().text : this.unexpected();
  }

  unexpected(): never {
    return fail(`"${this.next().text.slice(0, 40)}" here`, "unsupported");
  }
}
