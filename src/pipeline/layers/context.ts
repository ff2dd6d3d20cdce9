import { z } from "zod";
import { numeric } from "../../core/schemas.js";
import { formatActions } from "../../language/action.js";
import type { ActContext } from "../../llm/act-prompt.js";
import { defineLayer } from "../layer.js";

const charactersPerToken = 3;
/** Words that lean on the turn before. Other utterances are read faster, and no worse, without it. */
const leaning =
  /^(and|also|now|then|same|again|more|less|a (bit|little|touch)|what about|how about)\b|\b(too|as well|again|instead)\W*$/i;

/** Brings in what the session remembers, and chooses the one line of context that the model is shown. */
export const context = defineLayer({
  name: "context",
  options: z.strictObject({ max_tokens: numeric(z.int().min(0).max(500)).default(40) }),
  run(turn, { remembered, options }) {
    const focus = remembered.focus?.value;
    turn.scene = { ...turn.scene, focus };
    let line: ActContext | undefined;
    if (turn.question?.kind === "which")
      line = { kind: "asked", text: formatActions(turn.question.question.actions) };
    else if (focus?.actions.length && leaning.test(turn.text))
      line = { kind: "last", text: formatActions(focus.actions) };
    if (line && line.text.length <= options.max_tokens * charactersPerToken) turn.prompt.context = line;
  },
});
