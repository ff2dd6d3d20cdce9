/** Turns a Jinja expression into a function of the variables. The methods go from loosest binding to tightest. */
import { type Builtin, filters, functions, methods, tests } from "./library.js";
import { member, type OperatorName, operators, slice } from "./operators.js";
import type { TokenReader } from "./tokens.js";
import { fail, isTruthy, type Py, paid, present, spend, tuple } from "./values.js";

export type Scope = Map<string, Py>;
export type Expression = (scope: Scope) => Py;

const nestingMax = 40;
const constants = new Map<string, Py>(
  Object.entries({ true: true, True: true, false: false, False: false, none: null, None: null, pi: Math.PI }),
);
/** Home Assistant gives these a value. Reading them as missing would give a wrong answer. */
const hostVariables = ["this", "states", "entity_id", "name", "e", "tau"];
const comparisons: OperatorName[] = ["==", "!=", "<", "<=", ">", ">=", "in"];
const binaryLevels: OperatorName[][] = [["+", "-"], ["~"], ["*", "/", "//", "%"], ["**"]];

export class ExpressionCompiler {
  private nesting = 0;

  constructor(private readonly tokens: TokenReader) {}

  expression(): Expression {
    if (++this.nesting > nestingMax) fail("nesting this deep", "unsupported");
    let result = this.either();
    while (this.tokens.take("if")) {
      const [then, condition] = [result, this.either()];
      const otherwise = this.tokens.take("else") ? this.expression() : undefined;
      result = (scope) => (isTruthy(condition(scope)) ? then(scope) : otherwise?.(scope));
    }
    this.nesting--;
    return result;
  }

  /** Everything but `a if b else c`. */
  either(): Expression {
    return this.logical("or", () => this.logical("and", () => this.negation()));
  }

  private logical(word: "and" | "or", operand: () => Expression): Expression {
    let result = operand();
    while (this.tokens.take(word)) {
      const [left, right] = [result, operand()];
      result = (scope) => {
        const value = left(scope);
        return isTruthy(value) === (word === "or") ? value : right(scope);
      };
    }
    return result;
  }

  private negation(): Expression {
    if (!this.tokens.take("not")) return this.comparison();
    const operand = this.negation();
    return (scope) => !isTruthy(operand(scope));
  }

  private comparison(): Expression {
    const { tokens } = this;
    const first = this.binary(0);
    const chain: [OperatorName, Expression][] = [];
    for (;;) {
      const negated = tokens.sees("in", 1) && tokens.take("not");
      const name = comparisons.find((one) => tokens.take(one));
      if (!name) break;
      chain.push([negated ? "not in" : name, this.binary(0)]);
    }
    if (chain.length === 0) return first;
    return (scope) => {
      let right = first(scope);
      return chain.every(([name, operand]) => {
        const left = right;
        right = operand(scope);
        return operators[name](left, right);
      });
    };
  }

  private binary(level: number): Expression {
    const names = binaryLevels[level];
    if (!names) return this.filtered(this.signed());
    let result = this.binary(level + 1);
    for (;;) {
      const name = names.find((one) => this.tokens.take(one));
      if (!name) return result;
      const [left, right] = [result, this.binary(level + 1)];
      result = (scope) => paid(operators[name](left(scope), right(scope)));
    }
  }

  private signed(): Expression {
    const sign = this.tokens.take("-") ? -1n : this.tokens.take("+") ? 1n : undefined;
    if (!sign) return this.postfix(this.primary());
    const operand = this.signed();
    return (scope) => operators["*"](operators["-"](operand(scope), 0n), sign);
  }

  private filtered(start: Expression): Expression {
    const { tokens } = this;
    let result = start;
    for (;;) {
      if (tokens.take("|")) result = this.call(filters, "filter", tokens.name(), result);
      else if (tokens.take("is")) result = this.test(result);
      else return result;
    }
  }

  private test(subject: Expression): Expression {
    const { tokens } = this;
    const negated = tokens.take("not");
    const name = tokens.name();
    const bare =
      tests.get(name)?.parameters.length && !tokens.sees("(") ? [this.postfix(this.primary())] : [];
    const passes = this.call(tests, "test", name, subject, bare);
    return (scope) => passes(scope) !== negated;
  }

  private postfix(start: Expression): Expression {
    const { tokens } = this;
    let result = start;
    for (;;) {
      const subject = result;
      if (tokens.take("[")) result = this.subscript(subject);
      else if (!tokens.take(".")) return result;
      else if (tokens.sees("(", 1)) {
        result = this.call(methods, "method", tokens.name(), (scope) => present(subject(scope)));
      } else {
        const key = tokens.peek()?.type === "literal" ? this.primary()(new Map()) : tokens.name();
        result = (scope) => {
          spend(1);
          return member(subject(scope), key);
        };
      }
    }
  }

  private subscript(subject: Expression): Expression {
    const { tokens } = this;
    const parts: Expression[] = [];
    do parts.push(tokens.sees(":") || tokens.sees("]") ? () => null : this.expression());
    while (parts.length < 3 && tokens.take(":"));
    tokens.expect("]");
    const apply = parts.length === 1 ? member : slice;
    return (scope) => apply(subject(scope), ...(parts.map((part) => part(scope)) as [Py]));
  }

  private primary(): Expression {
    const { tokens } = this;
    const token = tokens.peek();
    if (token?.type === "literal") {
      tokens.next();
      return () => paid(token.value);
    }
    if (tokens.take("(")) {
      const first = this.expression();
      if (tokens.take(")")) return first;
      tokens.expect(",");
      const items = [first, ...this.list(")", () => this.expression())];
      return (scope) => tuple(items.map((item) => item(scope)));
    }
    if (tokens.take("[")) {
      const items = this.list("]", () => this.expression());
      return (scope) => paid(items.map((item) => item(scope)));
    }
    if (tokens.take("{")) {
      const entries = this.list("}", () => {
        const key = this.expression();
        tokens.expect(":");
        return [key, this.expression()] as const;
      });
      return (scope) => new Map(entries.map(([key, item]) => [key(scope), item(scope)]));
    }
    const name = tokens.name();
    if (tokens.sees("(")) return this.call(functions, "function", name);
    return (scope) => {
      spend(1);
      if (constants.has(name)) return constants.get(name);
      if (!scope.has(name) && hostVariables.includes(name)) fail(`the variable ${name}`, "unsupported");
      return scope.get(name);
    };
  }

  private list<T>(closing: string, item: () => T): T[] {
    const items: T[] = [];
    while (!this.tokens.take(closing)) {
      items.push(item());
      if (!this.tokens.sees(closing)) this.tokens.expect(",");
    }
    return items;
  }

  private call(
    table: Map<string, Builtin>,
    what: string,
    name: string,
    subject?: Expression,
    given: Expression[] = [],
  ): Expression {
    const { tokens } = this;
    const {
      parameters,
      call,
      subject: first,
    } = table.get(name) ?? fail(`the ${what} ${name}`, "unsupported");
    const slots: (Expression | undefined)[] = subject ? [subject, ...given] : [];
    if (tokens.take("(")) {
      this.list(")", () => {
        if (!tokens.sees("=", 1)) return slots.push(this.expression());
        const keyword = tokens.name();
        if (!parameters.includes(keyword) && keyword !== first)
          fail(`${name} with ${keyword}`, "unsupported");
        tokens.expect("=");
        slots[1 + parameters.indexOf(keyword)] = this.expression();
        return slots.length;
      });
    }
    if (slots.length > 1 + parameters.length && parameters[0] !== "...") {
      fail(`${name} with that many arguments`, "unsupported");
    }
    return (scope) => paid(call(...(Array.from(slots, (slot) => paid(slot?.(scope))) as [Py])));
  }
}
