/** The tool that runs an automation when its phrase is said. */
import { z } from "zod";
import type { Automation } from "../../automation/automation.js";
import type { Automations } from "../../automation/automations.js";
import { runNow } from "../../automation/run-now.js";
import { defineTool, type ToolOutput } from "../../tools/tool.js";
import { phraseAt, skip } from "../lexicon.js";
import { sayIn } from "../replies/say.js";
import { isChinese, toWords, type Word } from "../words.js";
import { locale } from "./automate.js";

/** Without spaces, so that "goodnight" is "good night". */
const spellingOf = (words: Word[]) => words.map(({ text }) => text).join("");

/** Of two with one phrase, the older has it. A scene with no phrase goes by its name. */
const idsByPhrase = (all: Automation[]) =>
  new Map(
    all.toReversed().flatMap(({ id, source, definition: { phrase, name } }) => {
      const isScene =
        name !== undefined && Object.keys(source).every((key) => key === "name" || key === "do");
      return (phrase ?? (isScene ? [name] : [])).map((text) => [spellingOf(toWords(text)), id] as const);
    }),
  );

export function sceneTool(automations: Automations) {
  return defineTool({
    name: "scene",
    description: {
      purpose: "Runs an automation now.",
      when: "The person says an automation's phrase, or asks to run one by its name.",
      whenNot: "To set one up: use automate.",
      example: { id: "feed_mode" },
    },
    input: z.strictObject({ id: z.string().max(200), locale }),
    output: z.custom<ToolOutput>(),
    effect: "act",
    timeoutMs: "none",
    matchesFirst: true,
    match(utterance) {
      const ids = automations.engine.table.cached(idsByPhrase);
      if (ids.size === 0 || utterance.length > 200) return undefined;
      const all = toWords(utterance);
      const words = all.filter(
        (_, at) => at >= skip(all, 0, "filler", "opener") && skip(all, at, "filler") < all.length,
      );
      const verb = phraseAt(words, 0, "verb");
      const named = verb?.meaning === "on" ? words.slice(skip(words, verb.end, "determiner")) : words;
      const id = [all, words, named].map((each) => ids.get(spellingOf(each))).find(Boolean);
      // A word or two with a question mark asks about the scene, and does not start it.
      return id && !(all.length <= 2 && /[?？]\s*$/.test(utterance))
        ? { id, ...(isChinese(utterance) && { locale: "zh" }) }
        : undefined;
    },
    async run(call, context): Promise<ToolOutput> {
      const say = sayIn(call.locale);
      const run = await runNow(call.id, context, automations);
      if (!run) return { summary: say("alreadyRun") };
      const told = Object.values(run.results).flatMap(({ status, summary }) =>
        status === "ok" && summary ? [summary] : [],
      );
      const ending =
        run.status === "running" ? say("stillGoing") : (run.reason ?? (told.length === 0 && say("done")));
      const status =
        run.status === "running" || run.status === "done"
          ? "ok"
          : run.status === "partial"
            ? "failed"
            : "refused";
      return { status, summary: say.words([...told, ending]) };
    },
  });
}
