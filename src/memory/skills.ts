/** Skills: folders that hold a SKILL.md, in the AgentSkills format. */
import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { parse } from "yaml";
import { z } from "zod";
import { messageOf } from "../core/errors.js";
import { check, describeProblems } from "../core/problems.js";
import { flag, listOf, text } from "../core/schemas.js";
import { readTextFile } from "../core/text-file.js";
import { plain } from "../language/search-words.js";
import { tidy } from "./words.js";

const depthMax = 6;
const foldersMax = 5_000;
const skillsMax = 500;
const skillBytesMax = 2 ** 20;

const names = listOf(z.string()).default([]);
const needs = z.object({
  always: flag.default(false),
  os: names,
  requires: z.object({ bins: names, anyBins: names, env: names, config: names }).prefault({}),
});
const frontMatter = z.object({
  name: text(64).optional(),
  description: text(2_000),
  "user-invocable": flag.default(true),
  "disable-model-invocation": flag.default(false),
  "command-dispatch": z.literal("tool").optional(),
  "command-tool": text().optional(),
  metadata: z.object({ openclaw: needs.optional(), clawdbot: needs.optional() }).nullish(),
});

export interface Skill {
  name: string;
  description: string;
  forPeople: boolean;
  forModel: boolean;
  /** Its slash command goes straight to this tool. */
  tool?: string;
  /** Read when it is asked for. */
  body(): string;
}

/** Of two skills with one name, the first found counts. A bad file is reported and skipped. */
export function loadSkills(roots: string[], report: (problem: string) => void): Skill[] {
  const skills = new Map<string, Skill>();
  for (const file of skillFiles(roots, report)) {
    const folder = dirname(file);
    if (skills.size === skillsMax) {
      report(`A workspace may have ${skillsMax} skills. Those from ${folder} on were skipped.`);
      break;
    }
    try {
      const skill = readSkill(file);
      if (skills.has(plain(skill.name))) throw new Error(`another is called ${skill.name}`);
      skills.set(plain(skill.name), skill);
    } catch (error) {
      report(`The skill in ${folder} was skipped: ${messageOf(error).split("\n")[0]}`);
    }
  }
  return [...skills.values()];
}

function skillFiles(roots: string[], report: (problem: string) => void): string[] {
  let seen = 0;
  const search = (folder: string, depth: number): string[] => {
    try {
      if (depth < 0 || !statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
      if (++seen === foldersMax + 1) report(`Only ${foldersMax} folders are searched for skills.`);
      const inside = seen > foldersMax ? [] : readdirSync(folder).sort();
      const file = inside.find((name) => name.toUpperCase() === "SKILL.MD");
      if (file) return [join(folder, file)];
      return inside.flatMap((name) =>
        /^(\.|node_modules$)/.test(name) ? [] : search(join(folder, name), depth - 1),
      );
    } catch (error) {
      report(`${folder} was not searched for skills: ${messageOf(error)}`);
      return [];
    }
  };
  return roots.flatMap((root) => search(root, depthMax));
}

function readSkill(file: string): Skill {
  const folder = dirname(file);
  const sections = () => {
    const whole = tidy(readTextFile(file, skillBytesMax));
    const [, head, body = ""] = /^\s*---\n(.*?)\n *---(?:\n|$)(.*)/s.exec(whole) ?? [];
    if (head === undefined) throw new Error("it must start with a description between two --- lines");
    return { head, body };
  };
  // People write descriptions as prose, in which YAML would take a colon for a key and a hash for a comment.
  const head = sections().head.replace(
    /^description: +(?![>|]|".*"$|'.*'$|"[^"\n]*$|'[^'\n]*$)(\S.*(?:\n +\S.*)*)/m,
    (_, words) => `description: ${JSON.stringify(words)}`,
  );
  const checked = check(frontMatter, parse(head));
  if (!checked.ok) throw new Error(describeProblems(checked.problems));
  const { name = basename(folder), description, metadata, ...keys } = checked.value;
  const lacking = lacks(metadata?.openclaw ?? metadata?.clawdbot ?? needs.parse({}));
  if (lacking) throw new Error(`it needs ${lacking}`);
  return {
    name,
    description: description.replace(/\s+/g, " "),
    forPeople: keys["user-invocable"],
    forModel: !keys["disable-model-invocation"],
    tool: keys["command-dispatch"] && keys["command-tool"],
    body: () =>
      sections()
        .body.replaceAll("{baseDir}", () => folder)
        .trim(),
  };
}

function lacks({
  always,
  os,
  requires: { bins, anyBins, env, config },
}: z.output<typeof needs>): string | undefined {
  if (os.length > 0 && !os.includes(process.platform)) return os.join(" or ");
  if (always) return undefined;
  const isOnPath = (bin: string) =>
    (process.env.PATH ?? "").split(delimiter).some((place) => existsSync(join(place, bin)));
  if (anyBins.length > 0 && !anyBins.some(isOnPath)) return anyBins.join(" or ");
  return bins.find((bin) => !isOnPath(bin)) ?? env.find((name) => !process.env[name]) ?? config[0];
}
