import { isoTime } from "../core/clock.js";
import { clip } from "../memory/words.js";
import type { LayerContext } from "../pipeline/layer.js";
import type { Turn } from "../pipeline/turn.js";
import type { AgentParts } from "./briefing.js";

/** Only what the tools reported is kept, never the model's prose. */
export function recordTask(
  { caller, session, text, outcomes, locale }: Turn,
  { language, clock, log }: LayerContext,
  { memory, redact }: AgentParts,
): void {
  const fresh = outcomes.filter(({ call }) => call.tool !== "recall");
  if (fresh.length === 0) return;
  try {
    memory.recordTask(
      memory.userOf({ caller, session }),
      redact(
        `On ${isoTime(clock.wallMs()).slice(0, 10)}, for "${clip(text, 100)}": ${language.reply(fresh, locale)}`,
      ),
    );
  } catch (error) {
    log("warn", "fault", { message: `The task was not recorded: ${error}` });
  }
}
