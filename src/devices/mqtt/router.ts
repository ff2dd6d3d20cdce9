import type { BrokerConnection } from "../../mqtt/connection.js";
import { hasWildcard, matchesFilter } from "../../mqtt/topics.js";

export interface Listener {
  readonly filters: readonly string[];
  /** The broker has answered for all of them. */
  onSubscribed(refused: string[]): void;
}

/** Keeps the subscriptions that the listeners need, and finds who listens to a topic. */
export class Router<T extends Listener> {
  private readonly exact = new Map<string, Set<T>>();
  private readonly wild = new Map<string, Set<T>>();
  private readonly all = new Set<T>();
  private readonly unsubscribed = new Set<T>();
  private readonly abandoned = new Set<string>();
  private scheduled: NodeJS.Immediate | undefined;

  constructor(private readonly connection: BrokerConnection) {}

  add(listener: T): void {
    for (const filter of listener.filters) {
      const table = this.tableFor(filter);
      table.set(filter, (table.get(filter) ?? new Set<T>()).add(listener));
      this.abandoned.delete(filter);
    }
    this.all.add(listener);
    this.unsubscribed.add(listener);
    this.scheduled ??= setImmediate(() => this.subscribe());
  }

  remove(listener: T): void {
    for (const filter of listener.filters) {
      const table = this.tableFor(filter);
      table.get(filter)?.delete(listener);
      if (table.get(filter)?.size === 0 && table.delete(filter)) this.abandoned.add(filter);
    }
    this.all.delete(listener);
    this.unsubscribed.delete(listener);
    this.scheduled ??= setImmediate(() => this.subscribe());
  }

  /** Call at every new connection. */
  subscribeAll(): void {
    this.abandoned.clear();
    for (const listener of this.all) this.unsubscribed.add(listener);
    this.subscribe();
  }

  /** The filters that a topic matches, each with its listeners. */
  match(topic: string): [string, Set<T>][] {
    const exact = this.exact.get(topic);
    const found: [string, Set<T>][] = exact ? [[topic, exact]] : [];
    for (const entry of this.wild) if (matchesFilter(entry[0], topic)) found.push(entry);
    return found;
  }

  private tableFor(filter: string): Map<string, Set<T>> {
    return hasWildcard(filter) ? this.wild : this.exact;
  }

  /** A filter that others already use is subscribed again, which brings the newcomer its retained message. */
  private subscribe(): void {
    const { connection } = this;
    clearImmediate(this.scheduled);
    this.scheduled = undefined;
    connection.unsubscribe([...this.abandoned]);
    this.abandoned.clear();
    const listeners = [...this.unsubscribed];
    this.unsubscribed.clear();
    if (!connection.connected) return;
    void connection.subscribe([...new Set(listeners.flatMap(({ filters }) => filters))]).then((refused) => {
      if (!connection.connected) return;
      const isRefused = new Set(refused);
      for (const listener of listeners) {
        if (this.all.has(listener))
          listener.onSubscribed(listener.filters.filter((one) => isRefused.has(one)));
      }
    });
  }
}
