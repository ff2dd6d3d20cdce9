import { LRUCache } from "lru-cache";
import { dayMs, hourMs, minuteMs } from "../../core/duration.js";
import type { Automations } from "../automations.js";
import { isOneOff } from "../definition.js";
import type { Proposal } from "../proposals.js";
import type { Command } from "./draft.js";
import type { Rule } from "./plan.js";

const migrations = ["CREATE TABLE automation_threads (session TEXT PRIMARY KEY, thread TEXT NOT NULL)"];
const sessionsMax = 200;
const questionOpenMs = 5 * minuteMs;
const thatKeptMs = hourMs;

/** What a session last said about automations. */
export interface Thread {
  /** On the timeline. */
  atMs: number;
  /** The rules last spoken, while they are not yet set up. */
  rules?: Rule[];
  said?: string;
  /** What "that" means. */
  batch?: string | string[];
  /** The last turn set "that" up, so to take the turn back is to cancel it. */
  isNew?: boolean;
  /** The commands of the last turn, if they were for a time. */
  timed?: { run?: string; commands: Command[]; isRefused?: boolean };
  /** Read back and waiting for a yes. `call` tells it from any other. */
  readBack?: { call: string; proposal: Proposal };
  /** The reply asked which of these to cancel. */
  among?: string[];
}

/** Stored, since the yes to one `bridle ask` comes to another process. A thread ends when its session moves a device. */
export class Threads {
  private readonly bySession: LRUCache<string, Thread>;

  constructor(private readonly automations: Automations) {
    const { store, safety } = automations.parts;
    store.migrate("automation_threads", migrations);
    this.bySession = new LRUCache({
      max: sessionsMax,
      noDisposeOnSet: true,
      dispose: (_thread, session) =>
        store.defer(() => store.run("DELETE FROM automation_threads WHERE session = ?", session)),
    });
    for (const row of store.all<{ session: string; thread: string }>(
      "SELECT * FROM automation_threads ORDER BY rowid",
    )) {
      this.bySession.set(row.session, JSON.parse(row.thread));
    }
    safety.gate.on("outcome", ({ status, set: settled }, { session, key, run, device, set, forMs }) => {
      if (session === undefined || key?.startsWith("delayed")) return;
      const { batch = [], timed } = this.bySession.peek(session) ?? {};
      if ([batch].flat().some((own) => key?.startsWith(own))) return;
      const beside = timed && timed.run === run ? timed.commands : [];
      // Sent again with a new length, "up by 10" would be a second step.
      const commands = [...beside, { device, set: status === "refused" ? set : settled, for: forMs }];
      if (forMs && /^(confirmed|sent|refused)$/.test(status))
        this.set(session, { timed: { run, commands, isRefused: status === "refused" } });
      else if (beside.length === 0) this.bySession.delete(session);
    });
  }

  /** "That" reaches back an hour, or a day to what is still to come. */
  get(session = ""): Thread | undefined {
    const thread = this.bySession.peek(session);
    const ageMs = thread ? this.ageMs(thread) : 0;
    const isPending = () =>
      thread?.timed?.commands.some(({ device }) => this.automations.parts.safety.timerOf(device)) ||
      this.automations.inBatch(thread?.batch).some(({ definition }) => isOneOff(definition));
    return ageMs <= thatKeptMs || (ageMs <= dayMs && isPending()) ? thread : undefined;
  }

  set(session = "", given: Omit<Thread, "atMs">): void {
    const { store, timeline } = this.automations.parts;
    const thread = { ...given, atMs: timeline.nowMs() };
    this.bySession.set(session, thread);
    store.defer(() =>
      store.run("INSERT OR REPLACE INTO automation_threads VALUES (?, ?)", session, JSON.stringify(thread)),
    );
  }

  /** What it last asked may still be answered. */
  isOpen(thread: Thread): boolean {
    return this.ageMs(thread) <= questionOpenMs;
  }

  ageMs({ atMs }: Thread): number {
    return this.automations.parts.timeline.nowMs() - atMs;
  }
}
