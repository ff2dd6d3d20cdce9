import { z } from "zod";
import { within } from "../core/clock.js";
import { secondMs } from "../core/duration.js";
import { BridleError } from "../core/errors.js";
import { tongueOf } from "../language/replies/wording.js";
import { automateInput } from "../tools/calls.js";
import { type CallContext, defineTool } from "../tools/tool.js";
import type { Automations } from "./automations.js";
import { saying } from "./describe-chinese.js";
import type { Run } from "./runs/run-log.js";
import type { Automation } from "./shelf.js";
import { choose, list } from "./spoken/choose.js";
import { claim } from "./spoken/claims.js";
import { type Answer, Dialogue } from "./spoken/dialogue.js";
import { isThat } from "./spoken/finder.js";
import { plainly } from "./spoken/requests.js";
import { Unclear } from "./spoken/unclear.js";

const words = z.string().max(2_000);
const input = z.discriminatedUnion("op", [
  ...automateInput.options,
  z.strictObject({
    op: z.enum(["next", "explain", "pause", "resume", "skip", "change"]),
    said: words,
    about: words.optional(),
    /** In the speaker's words: "for three days", "tomorrow". */
    when: words.optional(),
  }),
]);

export function automateTool(automations: Automations) {
  const dialogue = new Dialogue(automations);
  const answer = async (call: z.output<typeof input>, context: CallContext): Promise<Answer> => {
    if (call.op === "create") return dialogue.create(call.said, call.rules, context);
    const { op, said, about = "" } = call;
    const when = "when" in call ? call.when : undefined;
    const tongue = tongueOf(said);
    if (op === "change") return dialogue.change(about, when ?? "", said, context);
    if (op === "list")
      return {
        status: "ok",
        summary: list(about, tongue, dialogue, /\bhow\b/i.test(said) ? undefined : context.session),
      };
    return choose({ op, about, when, tongue, said }, context, dialogue);
  };
  return defineTool({
    name: "automate",
    description: {
      purpose: "Sets up, lists, pauses or cancels what should happen later, on a schedule or on a condition.",
      when: "The person gives a delay, a time, a repeat or a condition, or asks what is scheduled.",
      whenNot: "For a change that starts now, even one that lasts for a time: use set.",
      example: {
        op: "create",
        said: "water at six every morning",
        rules: [
          { when: ["at six every morning"], commands: [{ device: "pump", set: { on: true }, for: "20s" }] },
        ],
      },
    },
    input,
    output: z.custom<Answer>(),
    effect: "act",
    right: "automate",
    timeoutMs: "none",
    matchesFirst: true,
    match: (utterance, session) => claim(utterance, session, dialogue),
    keepsFocus: ({ about }) => isThat(String(about ?? "")),
    run: (call, context) =>
      answer(call, context).catch((error): Answer => {
        if (!(error instanceof BridleError) || error.fault !== "user") throw error;
        const say = saying(tongueOf(call.said));
        const problem = say(error.message, error instanceof Unclear ? error.chinese : error.message);
        const ending = error.message.endsWith("?") ? "" : say(" Nothing was changed.", "没有做任何更改。");
        return { status: "refused", summary: problem + ending };
      }),
  });
}

/** A run that takes longer than this is answered for as far as it has got. */
const answerWithinMs = 3 * secondMs;

/** Runs an automation for a person, with that person's rights. A key that has been used before gives the first run. */
export async function runNow(
  id: string,
  { caller, key }: Pick<CallContext, "caller" | "key">,
  automations: Automations,
  devices?: string[],
): Promise<Run | undefined> {
  const started = automations.engine.runFor(automations.runnable(id, caller), caller, key, devices);
  if (started)
    await within(automations.parts.clock, answerWithinMs, Promise.race([started.ended, started.waiting]));
  return (
    started?.run ?? automations.runsOf(id, 100).find(({ occurrence }) => occurrence === `${caller.id}:${key}`)
  );
}

/** Of two with one phrase, the older has it. */
const idsByPhrase = (all: Automation[]) =>
  new Map(
    all
      .toReversed()
      .flatMap(
        ({ id, definition }) => definition.phrase?.map((phrase) => [plainly(phrase), id] as const) ?? [],
      ),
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
    input: z.strictObject({ id: z.string().max(200) }),
    output: z.custom<Answer>(),
    effect: "act",
    timeoutMs: "none",
    matchesFirst: true,
    match(utterance) {
      const ids = automations.engine.shelf.digest(idsByPhrase);
      if (ids.size === 0 || utterance.length > 200) return undefined;
      const said = plainly(utterance);
      const id = ids.get(said) ?? ids.get(said.replace(/^(?:start|run|activate|begin|enter) (?:the )?/, ""));
      // "Feed mode?" asks about it.
      return id && !/^[^ ]+( [^ ]+)?\?\s*$/.test(utterance) ? { id } : undefined;
    },
    async run({ id }, context): Promise<Answer> {
      const run = await runNow(id, context, automations);
      if (!run) return { status: "ok", summary: "That has already been run." };
      const told = Object.values(run.results).flatMap(({ status, summary }) =>
        status === "ok" && summary ? [summary] : [],
      );
      const ending =
        run.status === "running" ? "It is still going." : (run.reason ?? (told.length > 0 ? "" : "Done."));
      const status =
        run.status === "running" || run.status === "done"
          ? "ok"
          : run.status === "partial"
            ? "failed"
            : "refused";
      return { status, summary: [...told, ending].join(" ").trim() };
    },
  });
}
