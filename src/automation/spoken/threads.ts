import { LRUCache } from "lru-cache";
import type { Proposal } from "../automations.js";
import type { AutomationParts } from "../parts.js";
import type { Rule } from "./plan.js";

const migrations = ["CREATE TABLE automation_threads (session TEXT PRIMARY KEY, thread TEXT NOT NULL)"];
const sessionsMax = 200;

/** What a session last said about automations. */
export interface Thread {
  /** On the timeline. */
  atMs: number;
  /** The rules last spoken, whether or not they could be set up. */
  rules?: Rule[];
  said?: string;
  /** What "that" means. */
  batch?: string;
  /** Read back and waiting for a yes. `call` tells it from any other. */
  readBack?: { call: string; proposal: Proposal };
  /** The reply asked for a time. */
  wantsTime?: boolean;
  /** The reply asked which of these to cancel. */
  among?: string[];
}

/** Stored, since the yes to one `bridle ask` comes to another process. A thread ends when its session moves a device. */
export class Threads {
  private readonly bySession: LRUCache<string, Thread>;

  constructor(private readonly parts: AutomationParts) {
    const { store, safety } = parts;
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
    safety.gate.on("outcome", (_outcome, { session, key }) => {
      if (session === undefined) return;
      const batch = this.bySession.peek(session)?.batch;
      if (!batch || !key?.startsWith(batch)) this.bySession.delete(session);
    });
  }

  all(): Thread[] {
    return [...this.bySession.values()];
  }

  get(session = ""): Thread | undefined {
    return this.bySession.peek(session);
  }

  set(session = "", given: Omit<Thread, "atMs">): void {
    const { store, timeline } = this.parts;
    const thread = { ...given, atMs: timeline.nowMs() };
    this.bySession.set(session, thread);
    store.defer(() =>
      store.run("INSERT OR REPLACE INTO automation_threads VALUES (?, ?)", session, JSON.stringify(thread)),
    );
  }

  ageMs({ atMs }: Thread): number {
    return this.parts.timeline.nowMs() - atMs;
  }
}
