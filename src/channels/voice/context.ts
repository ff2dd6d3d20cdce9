import type { Caller } from "../../core/caller.js";
import type { Runtime } from "../../harness/runtime.js";
import { defaultSession } from "../../harness/turns.js";
import { sessionId } from "../../sessions/sessions.js";
import type { SpeechContext } from "../../voice/recognition/recognise.js";

export interface Place {
  area?: string;
  session?: string;
}

/** What the next turn will know, so that guesses at the words are weighed as it would understand them. */
export function speechContextOf(
  { parts: { site, language, sessions, registry } }: Runtime,
  { caller, area, session = defaultSession }: Place & { caller: Caller },
  wakePhrases: readonly string[],
): SpeechContext {
  const { focus, question } = sessions.state(sessionId(caller, session)) ?? {};
  const scene = { area: area && registry.findArea(area)?.id, focus: focus?.value };
  return { site, language, scene, question: question?.value, wakePhrases };
}
