import { createHash } from "node:crypto";
import { EventEmitter } from "node:events";
import { type Clock, isoTime } from "../core/clock.js";
import { minuteMs } from "../core/duration.js";
import { BridleError } from "../core/errors.js";
import { newToken } from "../core/secret.js";
import type { Store } from "../store/store.js";

const migrations = [
  `CREATE TABLE pairings (
    id TEXT PRIMARY KEY, role TEXT NOT NULL, token_hash TEXT NOT NULL UNIQUE, since TEXT NOT NULL) WITHOUT ROWID`,
];

const pairingCodeMs = 10 * minuteMs;
const pairedMax = 100;

export interface Paired {
  id: string;
  role: string;
  since: string;
}

const hashOf = (token: string) => createHash("sha256").update(token).digest("hex");

/** Phones that were given a token of their own. A QR code holds only a code that works once, and the database only a hash. */
export class Pairings extends EventEmitter<{ changed: [] }> {
  private readonly offers = new Map<string, { id: string; role: string; untilMs: number }>();

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
  ) {
    super();
    store.migrate("pairings", migrations);
  }

  /** Returns the code. Redeeming it replaces any earlier pairing of that name. */
  offer(name: string, role: string): string {
    const id = `phone:${name}`;
    for (const [hash, offer] of this.offers) {
      if (offer.id === id || offer.untilMs < this.clock.monotonicMs()) this.offers.delete(hash);
    }
    if (this.offers.size + this.all().length >= pairedMax) {
      throw new BridleError("bad_input", `At most ${pairedMax} phones can be paired. Remove one first.`);
    }
    const code = newToken();
    this.offers.set(hashOf(code), { id, role, untilMs: this.clock.monotonicMs() + pairingCodeMs });
    return code;
  }

  /** Returns the phone's token. */
  redeem(code: string): string {
    const offer = this.offers.get(hashOf(code));
    if (!offer || offer.untilMs < this.clock.monotonicMs()) {
      throw new BridleError(
        "unauthorized",
        "That pairing code has been used or has expired. Ask for a new one.",
      );
    }
    const token = newToken();
    const row = [offer.id, offer.role, hashOf(token), isoTime(this.clock.wallMs())];
    this.store.transaction(() =>
      this.store.run("INSERT OR REPLACE INTO pairings VALUES (?, ?, ?, ?)", ...row),
    );
    this.offers.delete(hashOf(code));
    this.emit("changed");
    return token;
  }

  holderOf(token: string): Paired | undefined {
    return this.store.get<Paired>("SELECT id, role, since FROM pairings WHERE token_hash = ?", hashOf(token));
  }

  roleOf(id: string): string | undefined {
    return this.store.get<Paired>("SELECT role FROM pairings WHERE id = ?", id)?.role;
  }

  all(): Paired[] {
    return this.store.all<Paired>("SELECT id, role, since FROM pairings ORDER BY since");
  }

  remove(id: string): void {
    const { changes } = this.store.transaction(() => this.store.run("DELETE FROM pairings WHERE id = ?", id));
    if (changes === 0) throw new BridleError("not_found", `There is no paired phone "${id.slice(0, 80)}".`);
    this.emit("changed");
  }
}
