import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter } from "yaml";
import { BridleError, messageOf } from "./errors.js";
import { cachedParse } from "./parse-cache.js";
import { type Path, type Problem, pathInWords } from "./problems.js";
import { createRedactor } from "./redact.js";
import { readTextFile } from "./text-file.js";
import { type Flaw, parseYaml } from "./yaml-document.js";

const yamlBytesMax = 8 * 2 ** 20;
const flawsShownMax = 100;

export interface YamlFile {
  text: string;
  /** With `${VAR}` filled in, and undefined for a key that has no value. */
  data: unknown;
  /** Variables that are not set, and nested keys that have no value. */
  problems: Problem[];
  /** One error that gives every problem with its file, line and key. */
  error(problems: Problem[]): BridleError;
}

/** With a `cacheFolder`, a large file is parsed only when it has changed. `text` stands in for what it holds. */
export function readYaml(
  file: string,
  env: NodeJS.ProcessEnv = process.env,
  cacheFolder?: string,
  text = readTextFile(file, yamlBytesMax),
): YamlFile {
  // Text that was copied from a web page or a chat brings no-break spaces and a code fence with it.
  const source = text
    .replace(/\r\n?/g, "\n")
    .replaceAll("\u00a0", " ")
    .replace(/^```\w*$/gm, "");
  // Braces would end a { flow: map }, so a variable is masked while the file is parsed, at the same length.
  const masked = source.replace(/\$\{([A-Za-z_]\w*(?::-[^{}\n]*)?)\}/g, "$$\uE000$1\uE001");
  const problems: Problem[] = [];
  let data: unknown;
  try {
    const parse = () => documentOf(file, masked).document.toJS({ maxAliasCount: -1 });
    const parsed = cacheFolder ? cachedParse(cacheFolder, file, masked, parse) : parse();
    data = fillIn(parsed ?? {}, [], env, problems);
  } catch (error) {
    if (error instanceof BridleError) throw error;
    throw failure(file, new LineCounter(), [{ offset: 0, text: messageOf(error) }]);
  }
  return {
    text,
    data,
    problems,
    error(all) {
      // Parsed again, since the document takes far more memory than its data, for as long as it is kept.
      const { document, lines } = documentOf(file, masked);
      const flaws = all.slice(0, flawsShownMax).map(({ path, message }) => ({
        offset: offsetOf(document, path),
        text: path.length > 0 ? `${pathInWords(path)}: ${message}` : message,
      }));
      return failure(file, lines, flaws, all.length);
    },
  };
}

function documentOf(file: string, source: string): { document: Document; lines: LineCounter } {
  const lines = new LineCounter();
  const { document, flaws } = parseYaml(source, lines);
  if (!document || flaws.length > 0) throw failure(file, lines, flaws);
  return { document, lines };
}

function failure(file: string, lines: LineCounter, found: Flaw[], count = found.length): BridleError {
  const listed = found
    .slice(0, flawsShownMax)
    .sort((a, b) => a.offset - b.offset)
    .map(({ offset, text }) => `${file}:${Math.max(lines.linePos(offset).line, 1)}: ${text.slice(0, 1_000)}`);
  if (count > flawsShownMax) listed.push(`${file}: and ${count - flawsShownMax} more problems`);
  return new BridleError("bad_config", createRedactor([])([...new Set(listed)].join("\n")));
}

function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const key of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node)
      ? node.items.find((item) => isScalar(item.key) && String(item.key.value) === key)
      : undefined;
    node = isSeq(node) ? node.items[Number(key)] : pair?.value;
    const marker = pair?.key ?? node;
    if (!isNode(marker)) break;
    offset = marker.range?.[0] ?? offset;
  }
  return offset;
}

/** Works on parsed values, so a variable's content is never read as YAML. */
function fillIn(value: unknown, path: Path, env: NodeJS.ProcessEnv, problems: Problem[]): unknown {
  if (path.length > 32) throw new Error("keys are nested more than 32 deep");
  if (typeof value === "string" && value.includes("\uE000")) {
    return value.replace(
      /\$\uE000(\w+)(?::-([^\uE001]*))?\uE001/g,
      (_whole, name: string, fallback?: string) => {
        const filled = env[name] || fallback;
        if (filled === undefined)
          problems.push({ path: [...path], message: `the environment variable ${name} is not set` });
        return filled ?? "";
      },
    );
  }
  if (!(value instanceof Object)) return value;
  const inner = (item: unknown, key: PropertyKey) => {
    path.push(key);
    // An empty section is harmless, but `max_on:` with nothing after it would quietly mean no limit.
    const isEmptyKey = item === null && typeof key === "string";
    if (isEmptyKey && path.length > 2)
      problems.push({ path: [...path], message: "it has no value; give one, or remove the key" });
    const filled = isEmptyKey ? undefined : fillIn(item, path, env, problems);
    path.pop();
    return filled;
  };
  if (Array.isArray(value)) return value.map(inner);
  const filled: Record<string, unknown> = { ...value };
  for (const key of Object.keys(filled)) filled[key] = inner(filled[key], key);
  return filled;
}
