import { suggest } from "../core/problems.js";
import { skillForms } from "../language/en/forms.js";
import { effectOf } from "../language/index.js";
import { keywords, plain } from "../language/search-words.js";
import type { Memory } from "../memory/memory.js";
import { entriesIn, notesIn } from "../memory/note-files.js";
import type { Skill } from "../memory/skills.js";
import { clip } from "../memory/words.js";
import type { Layer, LayerContext } from "../pipeline/layer.js";
import type { Turn } from "../pipeline/turn.js";
import { adopt } from "../pipeline/understood.js";
import { isRead, proposeCalls } from "./calls.js";
import { plan } from "./memory-layers.js";

const { listing, worded, bare, explaining } = skillForms;
const slashed = /^\/(?:skill )?(?<name>[^\s/]+) ?(?<rest>.*)$/;
/** More than this many descriptions would not fit in a reply. */
const describedMax = 15;
/** A skill that is this near in meaning needs no words in common. */
const nearScore = 0.7;

/** Runs a skill that is asked for, with or without a talking model. */
export function skillsLayer(all: Skill[], memory: Memory): Layer["run"] {
  const skills = all.filter(({ forPeople }) => forPeople);
  const byName = new Map(skills.map((skill) => [plain(skill.name) || skill.name, skill]));
  return async (turn, context) => {
    const { flow } = context;
    if (turn.outcomes.length > 0) return;
    if (listing.test(turn.text)) {
      const menu = skills.map(({ name, description }) =>
        skills.length > describedMax ? name : `${name}: ${clip(description, 100)}`,
      );
      return flow.end(menu.join("\n") || "There are no skills in the workspace.");
    }
    const explained = byName.get(plain(explaining.exec(turn.text)?.groups?.name ?? ""));
    if (explained) return readOut(explained, context);
    const asked = (slashed.exec(turn.text) ?? worded.exec(turn.text))?.groups;
    if (!asked) {
      const named =
        isOpen(turn) &&
        (byName.get(plain(turn.text)) ?? byName.get(plain(bare.exec(turn.text)?.groups?.name ?? "")));
      if (named && !named.tool) return start(named, "", turn, context);
      // A clarifying question or an offer gives way to a skill that has all of the words.
      const isGuess = turn.understanding?.kind === "question" || turn.understanding?.kind === "offer";
      const fitting = (isOpen(turn) || isGuess) && (await bestFit(skills, turn.text, memory));
      if (!fitting || (isGuess && fitting.coverage < 1)) return;
      turn.data.skillIsGuess = true;
      return start(fitting.skill, "", turn, context);
    }
    const name = asked.name ?? asked.after ?? "";
    const skill = byName.get(plain(name));
    if (skill?.tool)
      return plan(turn, {
        tool: skill.tool,
        input: { command: asked.rest ?? "", commandName: name, skillName: skill.name },
      });
    if (skill) return start(skill, asked.rest ?? "", turn, context);
    const names = skills.map((each) => each.name);
    flow.end(`There is no skill "${name}"${names.length > 0 ? `; ${suggest(name, names)}` : "."}`, "refused");
  };
}

/** No device has answered, and nothing waits to be done or asked. */
const isOpen = ({ understanding, verdict }: Turn) =>
  understanding?.kind === "calls"
    ? verdict?.understanding === understanding &&
      understanding.devices.length === 0 &&
      !effectOf(understanding)
    : understanding?.kind !== "question";

async function start(skill: Skill, rest: string, turn: Turn, context: LayerContext) {
  const { language, flow } = context;
  const body = skill.body();
  const calls = rest ? undefined : await language.follow(sentencesOf(body), { area: turn.scene.area });
  adopt(turn, { kind: "nothing", text: "" }, "matcher");
  if (calls?.every((call) => isRead(call, context))) {
    await context.call(calls);
    flow.end(language.reply([...turn.outcomes], turn.locale));
  } else if (calls) {
    // The steps are read back first, since the prose around them may forbid them.
    proposeCalls(turn, context, `The skill ${skill.name} would do this`, calls);
  } else if (context.supplied.talk) {
    turn.data.skill = body;
  } else readOut(skill, context);
}

function readOut(skill: Skill, { flow }: LayerContext): void {
  flow.end(`Nothing was changed. The skill ${skill.name} says:\n${skill.body()}`);
}

/** Those of its list, or with no list, of all its prose. */
function sentencesOf(body: string): string[] {
  const items = entriesIn(body).flatMap(({ note, isListed }) => (isListed && note) || []);
  const texts = items.length > 0 ? items : [notesIn(body).join(" ")];
  return texts.flatMap((text) =>
    text.replace(/[*`]/g, "").split(/(?<=[.?!;]) (?=\p{Lu})|[,;] (?=otherwise\b)/u),
  );
}

/** The one skill whose name and description hold at least two words and half of what was said, or mean much the same. */
async function bestFit(skills: Skill[], said: string, memory: Memory) {
  const count = keywords(said).length;
  const offered = skills.filter(({ tool, forModel }) => forModel && !tool);
  if (count < 2 || offered.length === 0) return undefined;
  const lines = offered.map(({ name, description }) => `${name}: ${clip(description, 300)}`);
  const [best, next] = await memory.rank("skills", lines, said);
  if (!best || best.score === next?.score) return undefined;
  const isFit = best.coverage * count >= Math.max(1.6, count / 2) || best.score >= nearScore;
  const skill = offered[lines.indexOf(best.text)];
  return isFit && skill ? { skill, coverage: best.coverage } : undefined;
}
