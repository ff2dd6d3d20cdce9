import { z } from "zod";
import { type Checked, check, type Path, type Problem, suggest } from "../core/problems.js";
import { flag, identifier, text } from "../core/schemas.js";
import type { Layer, Stage } from "./layer.js";
import { answer } from "./layers/answer.js";
import { deliver } from "./layers/deliver.js";
import { execute } from "./layers/execute.js";
import { intake } from "./layers/intake.js";
import { matcher } from "./layers/matcher.js";
import { model } from "./layers/model.js";
import { supplied } from "./layers/supplied.js";

const builtInLayers: Layer[] = [
  supplied("address"),
  intake,
  answer,
  supplied("phrases"),
  matcher,
  model,
  supplied("recall"),
  supplied("skills"),
  execute,
  supplied("talk"),
  deliver,
];

const order = z.array(text()).min(1).max(64);

const layerConfig = z.preprocess(
  (input) => (typeof input === "boolean" || typeof input === "string" ? { enabled: input } : input),
  z.strictObject({
    enabled: flag.default(true),
    /** A module whose default export is the layer. */
    file: text(1_000).optional(),
    /** Where a layer of your own goes when `order` does not say. */
    after: text().optional(),
    options: z.record(z.string(), z.unknown()).default({}),
  }),
);

export const pipelineSchema = z
  .strictObject({
    order: order.optional(),
    by_role: z.record(identifier, order).default({}),
    layers: z.record(identifier, layerConfig).default({}),
  })
  .prefault({});

export type PipelineConfig = z.output<typeof pipelineSchema>;

/** The layers for each role, in order. */
export type Pipeline = (role: string) => readonly Stage[];

/** `own` holds the user's layers. One with a built-in's name replaces it. */
export function buildPipeline(config: PipelineConfig, own: Layer[], roles: string[]): Checked<Pipeline> {
  const problems: Problem[] = [];
  const layers = new Map([...builtInLayers, ...own].map((layer) => [layer.name, layer]));
  const isKnown = (name: string, path: Path) => {
    if (!layers.has(name))
      problems.push({ path, message: `there is no layer "${name}"; ${suggest(name, [...layers.keys()])}` });
    return layers.has(name);
  };
  for (const name of Object.keys(config.layers)) isKnown(name, ["pipeline", "layers", name]);

  const stages = new Map<string, Stage>();
  const usualOrder = builtInLayers.map(({ name }) => name);
  for (const [name, layer] of layers) {
    const { enabled = true, options = {}, after = "intake" } = config.layers[name] ?? {};
    const path = ["pipeline", "layers", name];
    const schema = layer.options ?? (builtInLayers.includes(layer) ? z.strictObject({}) : z.unknown());
    const checked = check(schema, options, [...path, "options"]);
    if (!checked.ok) problems.push(...checked.problems);
    else if (enabled) stages.set(name, { layer, options: checked.value });
    if (usualOrder.includes(name) || !isKnown(after, [...path, "after"])) continue;
    usualOrder.splice(usualOrder.indexOf(after) + 1, 0, name);
  }

  const stagesOf = (names: string[], path: Path) =>
    names.flatMap((name, index) => {
      if (names.indexOf(name) < index)
        problems.push({ path: [...path, index], message: `"${name}" is listed twice` });
      return isKnown(name, [...path, index]) ? (stages.get(name) ?? []) : [];
    });
  const usual = stagesOf(config.order ?? usualOrder, ["pipeline", "order"]);
  const byRole = new Map<string, Stage[]>();
  for (const [role, names] of Object.entries(config.by_role)) {
    const path = ["pipeline", "by_role", role];
    if (!roles.includes(role))
      problems.push({ path, message: `there is no such role; ${suggest(role, roles)}` });
    byRole.set(role, stagesOf(names, path));
  }
  return problems.length > 0
    ? { ok: false, problems }
    : { ok: true, value: (role) => byRole.get(role) ?? usual };
}
