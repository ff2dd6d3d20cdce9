/** From YAML text to a document, within bounds on time and memory, and with values as people mean them. */
import {
  Composer,
  type CST,
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isScalar,
  Lexer,
  type LineCounter,
  Parser,
  Scalar,
  type YAMLMap,
} from "yaml";

/** The library takes 200 to 400 bytes of memory for each word, mark and run of spaces. */
const tokensMax = 1_000_000;
const depthMax = 32;
/** Finding an anchor takes a walk over the aliases before it. */
const aliasesMax = 20_000;
const expandedValuesMax = 1_000_000;

export interface Flaw {
  offset: number;
  text: string;
}

/** Ends the reading at once. */
class Excess extends Error {
  constructor(
    readonly offset: number,
    message: string,
  ) {
    super(message);
  }
}

const tooDeep = `keys and lists are nested more than ${depthMax} deep`;
const syntaxFixes: Record<string, string> = {
  TAB_AS_INDENT: "indent with spaces, not tabs",
  BLOCK_AS_IMPLICIT_KEY:
    "check the indentation of this line and the next, and quote a value that holds a colon",
};
/** Under these, `1.10`, `0x1F` and `True` mean just those characters. */
const textKey = /^(name|version|username|password|token|client_id|payload|(payload|state)_\w+)$/;
const textSection = /^(secrets|headers)$/;

/** What a plain number or flag is: `text`, whatever its key says, or itself, as in a tool's input, whose keys are the tool's. */
type Reading = "text" | "byKey" | "itself";

/** The document is sound if there are no flaws. */
export function parseYaml(source: string, lines: LineCounter): { document?: Document; flaws: Flaw[] } {
  const { stackTraceLimit } = Error;
  // Each syntax error is an `Error`, and a file that is not YAML has one in every token.
  Error.stackTraceLimit = 0;
  try {
    // The library's own check for repeated keys takes time that grows with their square.
    const composer = new Composer({ merge: true, uniqueKeys: false, logLevel: "error" });
    const [document, second] = composer.compose(boundedTokens(source, lines), true, source.length);
    const flaws = (document?.errors ?? []).map(({ pos, code, message }) => ({
      offset: pos[0],
      text: syntaxFixes[code] ?? message,
    }));
    if (second) {
      const text = "the file holds several documents; remove the --- between them";
      flaws.push({ offset: second.range[0], text });
    }
    return { document, flaws: flaws.length > 0 ? flaws : review(document?.contents) };
  } catch (error) {
    if (!(error instanceof Excess)) throw error;
    return { flaws: [{ offset: error.offset, text: error.message }] };
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

function* boundedTokens(source: string, lines: LineCounter): Generator<CST.Token> {
  lines.addNewLine(0);
  // Counting first costs no memory. A character makes at most two tokens.
  if (source.length > tokensMax / 2) {
    let count = 0;
    for (const _token of new Lexer().lex(source)) {
      if (++count > tokensMax) throw new Excess(0, "the file has more than 1,000,000 words and marks");
    }
  }
  const parser = new Parser(lines.addNewLine);
  for (const token of new Lexer().lex(source)) {
    yield* parser.next(token);
    // The stack also holds the document, and the value being read.
    if (parser.stack.length > depthMax + 2) throw new Excess(parser.offset, tooDeep);
  }
  yield* parser.end();
}

/** Finds repeated keys and tags, mends scalars, and bounds what aliases expand to. */
function review(root: unknown): Flaw[] {
  const flaws: Flaw[] = [];
  const sizeByAnchor = new Map<string, number>();
  let aliases = 0;

  const walk = (node: unknown, reading: Reading): number => {
    if (!isNode(node)) return 0;
    const offset = node.range?.[0] ?? 0;
    if (isAlias(node)) {
      if (++aliases > aliasesMax) throw new Excess(offset, "the file has more than 20,000 aliases");
      const size = sizeByAnchor.get(node.source);
      if (size === undefined) {
        const text = "no anchor of that name ends before here; quote a value that starts with *";
        flaws.push({ offset, text });
      }
      return size ?? 0;
    }
    // The library would drop the tag, and so read `! leak` as `leak`.
    if (node.tag?.startsWith("!")) {
      const text = `there are no tags such as !secret or !include; use \${VAR} for a secret, and quote a value that starts with !`;
      flaws.push({ offset, text });
    }
    if (node.anchor) sizeByAnchor.delete(node.anchor);
    let size = 1;
    if (isScalar(node)) mend(node, reading === "text");
    else if (isMap(node)) {
      const names = new Set<unknown>();
      for (const { key, value } of node.items) {
        size += walk(key, "text");
        const name = isScalar(key) ? key.value : key;
        if (isScalar(key) && names.has(name))
          flaws.push({ offset: key.range?.[0] ?? offset, text: "this key is given twice; keep one" });
        names.add(name);
        size += walk(value, reading === "byKey" ? readingUnder(name, value, node) : reading);
      }
    } else for (const item of node.items) size += walk(item, reading === "text" ? "byKey" : reading);
    if (size > expandedValuesMax) throw new Excess(offset, "aliases expand to more than 1,000,000 values");
    if (node.anchor) sizeByAnchor.set(node.anchor, size);
    return size;
  };

  walk(root, "byKey");
  return flaws;
}

function readingUnder(key: unknown, value: unknown, map: YAMLMap): Reading {
  if (key === "input" && map.has("tool")) return "itself";
  const pattern = isCollection(value) ? textSection : textKey;
  return typeof key === "string" && pattern.test(key) ? "text" : "byKey";
}

function mend(node: Scalar, isText: boolean): void {
  const { value, source = "" } = node;
  if (node.type !== Scalar.PLAIN || node.tag) return;
  if (typeof value === "string") {
    // A word processor or a phone has curled the quotes.
    node.value = /^[“„‘](.*)[”“’]$/s.exec(value)?.[1] ?? value;
  } else if (typeof value === "number" || typeof value === "boolean") {
    // A PIN such as 0472 and a long serial number are text, whatever they look like.
    const isCode = /^0\d/.test(source) || (Number.isFinite(value) && Math.abs(Number(value)) > 2 ** 53);
    if (isText || isCode) node.value = source;
  }
}
