/** Fails if a part of src/ imports from one below it, if files import each other in a circle, or if anything outside safety/ makes a permit. */
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";

const order = [
  ...["core", "store", "mqtt", "observability", "sessions", "inference", "devices", "safety", "tools"],
  ...["telemetry", "automation", "language", "llm", "memory", "pipeline", "agent", "voice", "harness"],
  ...["channels", "create-runtime", "index", "eval", "cli"],
];

const [root = "src"] = process.argv.slice(2);
const partOf = (path: string) =>
  relative(root, path)
    .split(sep)[0]
    ?.replace(/\.[jt]s$/, "") ?? "";
const problems: string[] = [];
const moduleOf = (path: string) => path.replace(/\.[jt]sx?$/, "");
/** Types and lazy imports count too: a reader has to follow them all. */
const importsOf = new Map<string, string[]>();

for (const name of readdirSync(root, { recursive: true, encoding: "utf8" }).filter((file) =>
  /\.tsx?$/.test(file),
)) {
  const file = join(root, name);
  const source = readFileSync(file, "utf8");
  const part = partOf(file);
  if (!order.includes(part)) problems.push(`${file}: add "${part}" to the order in scripts/check-imports.ts`);
  for (const [, path = ""] of source.matchAll(/(?:from |import\s*\(?\s*)"(\.[^"]+)"/g)) {
    importsOf.set(moduleOf(file), [
      ...(importsOf.get(moduleOf(file)) ?? []),
      moduleOf(join(dirname(file), path)),
    ]);
    const imported = partOf(join(dirname(file), path));
    if (order.indexOf(imported) > order.indexOf(part))
      problems.push(`${file}: ${part} may not import from ${imported}`);
  }
  if (part !== "safety" && /\bas Permit\b|\bissuePermit\b/.test(source)) {
    problems.push(`${file}: only safety/ may make a permit`);
  }
}

const cleared = new Set<string>();
function findCircles(module: string, trail: string[]): void {
  if (trail.includes(module))
    problems.push(`a circle of imports: ${[...trail.slice(trail.indexOf(module)), module].join(" → ")}`);
  else if (!cleared.has(module)) {
    for (const next of new Set(importsOf.get(module))) findCircles(next, [...trail, module]);
    cleared.add(module);
  }
}
for (const module of importsOf.keys()) findCircles(module, []);

console.log(problems.join("\n") || "Imports are in order.");
process.exitCode = problems.length > 0 ? 1 : 0;
