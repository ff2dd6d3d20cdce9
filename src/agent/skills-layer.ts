import { suggest } from "../core/problems.js";
import type { PlannedCall } from "../language/understanding.js";
import { linesOf, noteIn } from "../memory/note-files.js";
import type { Skill } from "../memory/skills.js";
import { clip, keywords, plain } from "../memory/words.js";
import type { Layer, LayerContext } from "../pipeline/layer.js";
import type { Turn } from "../pipeline/turn.js";
import { isRead, proposeCalls, skipToTalk } from "./calls.js";
import { isUnanswered, plan } from "./memory-layers.js";

const listing =
  /^(?:\/skills|(?:what|which) skills (?:do you (?:have|know)|are there|have you got)|(?:list|show)(?: me)?(?: your| the| my)? skills)\W*$/i;
const slashed = /^\/(?:skill )?(?<name>[^\s/]+) ?(?<rest>.*)$/;
const worded =
  /^(?:(?:please|can you|could you) )*(?:use|run|do|follow|start) (?:the |my |your )?(?:(?<name>.+) skill|skill (?<after>.+?))(?: please)?[.!?]*$/i;

/** Runs a skill that is asked for, with or without a talking model. */
export function skillsLayer(all: Skill[]): Layer["run"] {
  const skills = all.filter(({ forPeople }) => forPeople);
  return (turn, context) => {
    const { flow, supplied } = context;
    if (turn.understanding) return;
    if (listing.test(turn.text)) {
      const menu = skills.map(({ name, description }) => `${name}: ${clip(description, 100)}`);
      return flow.end(menu.join("\n") || "There are no skills in the workspace.");
    }
    const asked = (slashed.exec(turn.text) ?? worded.exec(turn.text))?.groups;
    if (!asked) {
      // A talking model chooses from the menu by itself.
      if (supplied.talk) return;
      return flow.after("recall", async () => {
        const fitting = isUnanswered(turn) && bestFit(skills, turn.text);
        if (fitting) await start(fitting, "", turn, context);
      });
    }
    const name = asked.name ?? asked.after ?? "";
    const skill = skills.find((each) => plain(each.name) === plain(name));
    if (skill?.tool)
      return plan(turn, {
        tool: skill.tool,
        input: { command: asked.rest ?? "", commandName: name, skillName: skill.name },
      });
    if (skill) return start(skill, asked.rest ?? "", turn, context);
    const hint =
      skills.length > 0
        ? `; ${suggest(
            name,
            skills.map((each) => each.name),
          )}`
        : ".";
    flow.end(`There is no skill "${name}"${hint}`, "refused");
  };
}

async function start(skill: Skill, rest: string, turn: Turn, context: LayerContext): Promise<void> {
  const body = skill.body();
  const calls = rest ? undefined : plainSteps(body, turn, context);
  if (calls?.every((call) => isRead(call, context))) {
    await context.call(calls);
    context.flow.end(context.language.reply([...turn.outcomes], turn.tongue));
  } else if (calls) {
    // The prose round the list may say "never", so the steps are read back.
    proposeCalls(turn, context, `The skill ${skill.name} would do this`, calls);
  } else if (context.supplied.talk) {
    turn.data.skill = body;
    skipToTalk(context);
  } else context.flow.end(`Nothing was changed. The skill ${skill.name} says:\n${body}`);
}

/** The one skill whose name and description hold most of what was said, and at least two words of it. */
function bestFit(skills: Skill[], said: string): Skill | undefined {
  const stems = keywords(said).map((word) => ` ${word.slice(0, 5)}`);
  const [best, next] = skills
    .filter(({ tool, forModel }) => forModel && !tool)
    .map((skill) => {
      const about = ` ${plain(`${skill.name} ${skill.description}`)}`;
      return { skill, held: stems.filter((stem) => about.includes(stem)).length };
    })
    .sort((a, b) => b.held - a.held);
  return best && best.held >= Math.max(2, stems.length / 2) && best.held !== next?.held
    ? best.skill
    : undefined;
}

/** The calls for a skill's list, if the matcher understands every item. */
function plainSteps(body: string, { scene }: Turn, { language }: LayerContext): PlannedCall[] | undefined {
  const items = linesOf(body).filter((line) => /^\s*(?:[-*+]|\d+[.)])\s/.test(line));
  const calls: PlannedCall[] = [];
  for (const item of items) {
    const understood = language.match(noteIn(item), { area: scene.area });
    if (understood?.kind !== "calls") return undefined;
    calls.push(...understood.calls);
  }
  return calls.length > 0 ? calls : undefined;
}
