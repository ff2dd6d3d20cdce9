/**
 * The Jinja that devices use, with Python's semantics. A template sees only the values it is given, and every
 * step is metered. What is not implemented is an error, never a guess.
 */
import { LRUCache } from "lru-cache";
import { messageOf } from "../../../core/errors.js";
import { ExpressionCompiler, type Scope } from "./expressions.js";
import { TokenReader, tokenise } from "./tokens.js";
import { fail, isTruthy, itemsOf, meter, type Py, paid, spend, TemplateError, toText } from "./values.js";

const templateLengthMax = 4_096;
export const stepsPerRenderMax = 20_000;

type Block = (scope: Scope) => string;

/** Shared by renders that together must not take long. */
export interface Allowance {
  steps: number;
}

export class Template {
  /** Why it can never render. */
  readonly defect: TemplateError | undefined;
  private readonly body: Block = () => "";

  constructor(source: string) {
    try {
      if (source.length > templateLengthMax) fail(`over ${templateLengthMax} characters`, "unsupported");
      this.body = new BlockCompiler(new TokenReader(tokenise(source))).block();
    } catch (error) {
      this.defect =
        error instanceof TemplateError ? error : new TemplateError("nesting this deep", "unsupported");
    }
  }

  /** The output, trimmed. Never throws. */
  render(variables: Record<string, Py>, allowance: Allowance = { steps: Infinity }): string | TemplateError {
    if (this.defect) return this.defect;
    const steps = Math.min(stepsPerRenderMax, allowance.steps);
    meter.stepsLeft = steps;
    try {
      return this.body(new Map(Object.entries(variables))).trim();
    } catch (error) {
      return error instanceof TemplateError ? error : new TemplateError(messageOf(error));
    } finally {
      allowance.steps -= steps - Math.max(meter.stepsLeft, 0);
    }
  }
}

/** Compiled, a template is some hundred times its size. So devices keep the source, and only this keeps the rest. */
const compiled = new LRUCache<string, Template>({
  maxSize: 100_000,
  sizeCalculation: (_template, source) => source.length + 1,
  memoMethod: (source) => new Template(source),
});

export function templateOf(source: string): Template {
  return compiled.memo(source);
}

export function describeTemplateError({ kind, message }: TemplateError): string {
  return kind === "unsupported"
    ? `has something that Bridle does not support: ${message}`
    : `failed: ${message}`;
}

class BlockCompiler {
  private readonly expressions: ExpressionCompiler;

  constructor(private readonly tokens: TokenReader) {
    this.expressions = new ExpressionCompiler(tokens);
  }

  /** Reads to the end, or to just after the `{%` of a tag in `until`. */
  block(...until: string[]): Block {
    const { tokens } = this;
    const parts: Block[] = [];
    while (until.length > 0 || tokens.peek()) {
      const { type, text } = tokens.next();
      if (type === "text") parts.push(() => text);
      else if (text === "{{") parts.push(this.output());
      else if (until.some((name) => tokens.sees(name))) break;
      else parts.push(this.statement());
    }
    return (scope) => parts.reduce((output, part) => output + paid(part(scope)), "");
  }

  private output(): Block {
    const value = this.expressions.expression();
    this.tokens.expect("}}");
    return (scope) => toText(value(scope));
  }

  private statement(): Block {
    const name = this.tokens.name();
    if (name === "if") return this.branches();
    if (name === "for") return this.loop();
    if (name !== "set") fail(`the tag ${name}`, "unsupported");
    const variable = this.tokens.name();
    this.tokens.expect("=");
    const value = this.expressions.expression();
    this.tokens.expect("%}");
    return (scope) => {
      scope.set(variable, value(scope));
      return "";
    };
  }

  private branches(): Block {
    const { tokens } = this;
    const condition = this.expressions.expression();
    tokens.expect("%}");
    const then = this.block("elif", "else", "endif");
    const otherwise = tokens.take("elif") ? this.branches() : this.ending("endif");
    return (scope) => (isTruthy(condition(scope)) ? then(scope) : otherwise(scope));
  }

  private loop(): Block {
    const { tokens } = this;
    const names = [tokens.name()];
    while (tokens.take(",")) names.push(tokens.name());
    tokens.expect("in");
    const source = this.expressions.either();
    const condition = tokens.take("if") ? this.expressions.expression() : () => true;
    tokens.expect("%}");
    const body = this.block("else", "endfor");
    const otherwise = this.ending("endfor");
    const enter = (outer: Scope, item: Py): Scope => {
      spend(1 + outer.size);
      const values = names.length === 1 ? [item] : itemsOf(item);
      if (values.length !== names.length) fail("an item has the wrong number of values");
      return new Map([...outer, ...names.map((name, index) => [name, values[index]] as const)]);
    };
    return (outer) => {
      const rounds = itemsOf(source(outer))
        .map((item) => enter(outer, item))
        .filter((scope) => isTruthy(condition(scope)));
      if (rounds.length === 0) return otherwise(outer);
      return rounds.map((scope, index) => body(scope.set("loop", loopFacts(index, rounds.length)))).join("");
    };
  }

  /** An optional `else` block, then the closing tag. */
  private ending(closing: string): Block {
    let otherwise: Block = () => "";
    if (this.tokens.take("else")) {
      this.tokens.expect("%}");
      otherwise = this.block(closing);
    }
    this.tokens.expect(closing);
    this.tokens.expect("%}");
    return otherwise;
  }
}

function loopFacts(index: number, length: number): Py {
  return new Map<Py, Py>([
    ["index", BigInt(index + 1)],
    ["index0", BigInt(index)],
    ["revindex", BigInt(length - index)],
    ["first", index === 0],
    ["last", index === length - 1],
    ["length", BigInt(length)],
  ]);
}
