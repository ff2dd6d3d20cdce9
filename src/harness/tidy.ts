import { type Cancel, every } from "../core/clock.js";
import { hourMs, minuteMs } from "../core/duration.js";
import type { Chore } from "../store/sweep.js";
import type { Config } from "./config.js";
import type { Parts } from "./parts.js";

const pauseMs = 200;

/** Removes what retention no longer keeps: a minute after the start, and then every hour. */
export function keepTidy(parts: Parts, retention: Config["retention"]): Cancel {
  const { store, clock, timeline, events, safety, sessions } = parts;
  const { traces, journal, conversations, max_rows: rowsMax } = retention;
  function* prune(): Chore {
    timeline.mark();
    yield* events.prune({ traceMs: traces, auditMs: journal, rowsMax });
    yield* safety.prune({ keepMs: journal, rowsMax });
    yield* sessions.prune({ keepMs: conversations, rowsMax });
  }

  const step = (chore: Chore) => {
    let isDone = true;
    const isStored = store.writeWhenPossible(() => {
      isDone = chore.next().done === true;
    });
    if (isStored && !isDone) cancelStep = clock.after(pauseMs, () => step(chore));
  };
  const begin = () => {
    cancelStep();
    step(prune());
  };
  let cancelStep = clock.after(minuteMs, begin);
  const cancelHourly = every(clock, hourMs, begin);
  return () => {
    cancelHourly();
    cancelStep();
  };
}
