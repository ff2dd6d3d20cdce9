import { systemCaller } from "../core/caller.js";
import { describeProblems } from "../core/problems.js";
import type { Automation, AutomationState, Configured, Terms } from "./automation.js";
import { readDefinition, type Source } from "./definition.js";
import { withoutUnits } from "./legacy-units.js";
import type { AutomationParts } from "./parts.js";

const migrations = [
  "CREATE TABLE automations (id TEXT NOT NULL UNIQUE, source TEXT NOT NULL, terms TEXT, state TEXT NOT NULL)",
  `UPDATE automations SET terms = json_set(terms, '$.author.isListed', json('true'))
    WHERE terms ->> '$.author.channel' = 'http' OR terms ->> '$.author.id' LIKE 'phone:%' OR terms ->> '$.author.id' LIKE 'remote:%'`,
];

/** Whoever may write the config is the owner, and has approved what it says. */
const configTerms: Terms = {
  author: systemCaller,
  approved: true,
  createdMs: Number.NEGATIVE_INFINITY,
  stopCount: 0,
};

/** Every automation, oldest first. Memory leads, and the disk follows with the next commit. */
export class AutomationTable {
  /** Those that the config had at the last start, and no longer has. */
  readonly leftConfig = new Set<string>();
  /** Those whose `paused` key in the config has changed since the last start. */
  readonly pausedByConfig = new Set<string>();
  private readonly byId = new Map<string, Automation>();
  private readonly cache = new Map<unknown, unknown>();

  constructor(
    private readonly parts: AutomationParts,
    configured: Configured,
  ) {
    const { store } = parts;
    store.migrate("automations", migrations);
    for (const [id, given] of Object.entries(configured)) {
      this.byId.set(id, {
        id,
        ...given,
        ...configTerms,
        isConfigured: true,
        state: { paused: given.definition.paused },
      });
    }
    type Row = { id: string; source: string; terms: string | null; state: string };
    const rows = store.all<Row>("SELECT * FROM automations ORDER BY rowid");
    // Each gets a row at once, so that a later start can tell that it has left the config.
    const storedIds = new Set(rows.map(({ id }) => id));
    for (const id of this.byId.keys()) if (!storedIds.has(id)) this.persist(id);
    for (const row of rows) {
      const { id } = row;
      const state: AutomationState = JSON.parse(row.state);
      const fromConfig = this.byId.get(id);
      if (fromConfig) {
        const stored: Source = JSON.parse(row.source);
        const entry = state.original ?? stored;
        const isUnchanged = JSON.stringify(entry) === JSON.stringify(fromConfig.source);
        fromConfig.state = isUnchanged
          ? state
          : {
              ...state,
              cursor: undefined,
              original: undefined,
              isSpent: undefined,
              met: state.met || undefined,
            };
        // Adding or removing the key pauses or resumes it. While it stays as it is, the latest command holds.
        if (fromConfig.source.paused !== entry.paused) {
          fromConfig.state.paused = fromConfig.definition.paused;
          this.pausedByConfig.add(id);
        }
        const edited = fromConfig.state.original && readDefinition(stored);
        if (edited?.ok) Object.assign(fromConfig, { source: stored, definition: edited.value });
        if (row.terms !== null || !isUnchanged) this.persist(id);
      } else if (row.terms === null) {
        this.leftConfig.add(id);
        this.remove(id);
      } else
        this.load({
          id,
          source: JSON.parse(row.source),
          ...JSON.parse(row.terms),
          isConfigured: false,
          state,
        });
    }
  }

  private load(stored: Omit<Automation, "definition">): void {
    const { id, state } = stored;
    const tell = (news: string) =>
      this.parts.alerts.notice(
        `automation:${id}`,
        `The automation "${stored.source.name ?? stored.said ?? id}" ${news}`,
      );
    const read = readDefinition(stored.source);
    if (read.ok) return void this.byId.set(id, { ...stored, definition: read.value });
    const source = withoutUnits(stored.source) as Source;
    const upgraded = readDefinition(source);
    if (!upgraded.ok)
      return void tell(`cannot be read, and will not run: ${describeProblems(read.problems)}`);
    this.add({ ...stored, source, definition: upgraded.value, state: { ...state, paused: true } });
    tell(
      "is paused: a unit in its condition was read as a time in milliseconds. Resume it, or set it up again with no unit.",
    );
  }

  get size(): number {
    return this.byId.size;
  }

  get(id: string): Automation | undefined {
    return this.byId.get(id);
  }

  all(): Automation[] {
    return [...this.byId.values()];
  }

  /** What `make` gives for them all, kept until one is added or removed, so that no turn has to go through them. */
  cached<Result>(make: (all: Automation[]) => Result): Result {
    if (!this.cache.has(make)) this.cache.set(make, make(this.all()));
    return this.cache.get(make) as Result;
  }

  add(automation: Automation): void {
    automation.state.paused ??= automation.definition.paused;
    this.cache.clear();
    this.byId.set(automation.id, automation);
    this.persist(automation.id);
  }

  update(automation: Automation, change: AutomationState): void {
    Object.assign(automation.state, change);
    this.persist(automation.id);
  }

  remove(id: string): void {
    this.cache.clear();
    this.byId.delete(id);
    this.persist(id);
  }

  private persist(id: string): void {
    const { store, timeline } = this.parts;
    const write = () => {
      const automation = this.byId.get(id);
      if (!automation) return void store.run("DELETE FROM automations WHERE id = ?", id);
      const { id: _id, source, definition: _read, state, isConfigured, ...terms } = automation;
      store.run(
        `INSERT INTO automations VALUES (?, ?, ?, ?)
         ON CONFLICT (id) DO UPDATE SET source = excluded.source, terms = excluded.terms, state = excluded.state`,
        ...[id, JSON.stringify(source), isConfigured ? null : JSON.stringify(terms), JSON.stringify(state)],
      );
      timeline.mark();
    };
    store.defer(write, `automation ${id}`);
  }
}
