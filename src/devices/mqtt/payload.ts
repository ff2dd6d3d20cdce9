import { fromJson } from "./template/json.js";
import { member } from "./template/operators.js";
import { describeTemplateError, stepsPerRenderMax, templateOf } from "./template/template.js";
import { type Py, parseFloatText, TemplateError } from "./template/values.js";

/** However many devices share a topic, one message costs no more than this. */
const stepsPerMessageMax = 5 * stepsPerRenderMax;

/** A message's body, parsed and rendered once for all the devices that read it. */
export class Payload {
  /** What went wrong for the device that is reading it now. */
  trouble: string | undefined;
  private parsed: { json: Py } | undefined;
  private renders: Map<string, string | TemplateError> | undefined;
  private readonly allowance = { steps: stepsPerMessageMax };

  constructor(readonly text: string) {}

  get json(): Py {
    this.parsed ??= { json: fromJson(this.text) };
    return this.parsed.json;
  }

  /** What the JSON holds at a path of keys and indexes. */
  at(...path: (string | number)[]): Py {
    return path.reduce<Py>(
      (value, key) =>
        value instanceof Object ? member(value, typeof key === "number" ? BigInt(key) : key) : undefined,
      this.json,
    );
  }

  /**
   * The template's output, or without one the text. Empty when it has nothing to say. With `orText`, plain text
   * passes a template that expects JSON unchanged, as in Home Assistant.
   */
  through(source: string | undefined, { orText = false, variables = noVariables } = {}): string {
    if (!source) return this.text.trim();
    this.renders ??= new Map();
    const shared = variables === noVariables;
    const output = (shared ? this.renders.get(source) : undefined) ?? this.render(source, variables);
    if (shared) this.renders.set(source, output);
    if (typeof output === "string") return output;
    if (output.kind === "missing" && this.json !== undefined) return "";
    if (output.kind === "missing" && orText) return this.text.trim();
    this.trouble = `Its template ${describeTemplateError(output)}.`;
    return "";
  }

  private render(source: string, variables: Record<string, Py>): string | TemplateError {
    // It may have to be compiled first.
    this.allowance.steps -= source.length;
    if (this.allowance.steps < 0) return new TemplateError("too many templates read this topic", "limit");
    const template = templateOf(source);
    // A defect was reported when the device was announced.
    if (template.defect) return "";
    return template.render({ ...variables, value: this.text, value_json: this.json }, this.allowance);
  }
}

const noVariables: Record<string, Py> = {};

/** A template's `this`, which notes whether it was looked into. */
export class Self extends Map<Py, Py> {
  wasRead = false;

  override get(key: Py): Py {
    this.wasRead = true;
    return super.get(key);
  }
}

export function finiteNumber(value: Py): number | undefined {
  const number =
    typeof value === "string" ? parseFloatText(value) : typeof value === "bigint" ? Number(value) : value;
  return typeof number === "number" && Number.isFinite(number) ? number : undefined;
}

/** No text says nothing. Text that is no number, such as Home Assistant's None, says that there is none. */
export function numberOrUnknown(text: string, unknown = "None"): number | null | undefined {
  return text === "" ? undefined : text === unknown ? null : (finiteNumber(text) ?? null);
}

/** The meaning of the first word that the text is. A template writes True where JSON and YAML write true. */
export function meaningOf<T>(text: string, words: [word: string | undefined, meaning: T][]): T | undefined {
  const alike = /^(true|false)$/i.test(text) ? text.toLowerCase() : undefined;
  return words.find(
    ([word]) => text && (word?.trim() === text || (alike && word?.toLowerCase() === alike)),
  )?.[1];
}
