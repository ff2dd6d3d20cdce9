import { createHash } from "node:crypto";
import { join } from "node:path";
import type { Caller } from "../core/caller.js";
import { BridleError } from "../core/errors.js";
import { plain } from "../language/search-words.js";
import type { Store } from "../store/store.js";
import type { Embedder } from "./embedder.js";
import { entriesIn, fileInMemory, fileOnDisk, linesOf, type NoteFile } from "./note-files.js";
import { type Hit, NoteIndex, notesMax } from "./note-index.js";
import { clip } from "./words.js";

const noteLengthMax = 500;
const tasksKept = 200;

/**
 * A `faint` hit is offered, with doubt, when there is nothing else; a `likely` one when notes were asked for.
 * A `sure` one may answer a question by itself, and a `whole` one even where a talking model could.
 */
export const scores = { faint: 0.33, likely: 0.45, sure: 0.64, whole: 0.85 };

export type User = Pick<Caller, "id">;

export interface MemoryParts {
  store: Store;
  embedder: Embedder;
  /** Without it, nothing is kept on disk. */
  folder: string | undefined;
  /** Further files that this user may search, and that Bridle never writes. */
  readOnly(user: User): NoteFile[];
}

/** Each user's notes, and the record of their finished tasks. Nothing is opened until it is first used. */
export class Memory {
  /** Whether several people speak and read in this session. */
  isShared: (caller: Caller, session: string) => boolean = () => false;
  private readonly files = new Map<string, NoteFile>();
  private opened: NoteIndex | undefined;

  constructor(private readonly parts: MemoryParts) {}

  get index(): NoteIndex {
    this.opened ??= new NoteIndex(this.parts.store, this.parts.embedder);
    return this.opened;
  }

  /** A group's chat has notes of its own, so that none of its people can reach those of the caller that carries it. */
  userOf({ caller, session }: { caller: Caller; session?: string }): User {
    return session && this.isShared(caller, session) ? { id: `shared ${session}` } : caller;
  }

  hasAny(user: User): boolean {
    return [...this.own(user), ...this.parts.readOnly(user)].some((file) => file.stamp());
  }

  /** Oldest first. */
  list(user: User): string[] {
    return this.index.notes(this.file("notes", user)).map(({ text }) => text);
  }

  /** On disk when it returns. False if it was known already. */
  remember(user: User, said: string): boolean {
    const text = said.replace(/[\p{Cc}\s]+/gu, " ").trim();
    if (text.length > noteLengthMax)
      throw new BridleError("too_large", `A note may be at most ${noteLengthMax} characters long.`);
    const known = this.list(user);
    const lowered = text.toLowerCase();
    if (known.some((note) => note.length === text.length && note.toLowerCase() === lowered)) return false;
    if (known.length >= notesMax)
      throw new BridleError(
        "too_large",
        `You have ${notesMax} notes, which is the limit. Forget some first.`,
      );
    this.index.append(this.file("notes", user), text);
    return true;
  }

  recordTask(user: User, text: string): void {
    const file = this.file("tasks", user);
    const lines = [
      ...linesOf(file.read()).filter(Boolean),
      `- ${clip(text.replace(/\s+/g, " "), noteLengthMax)}`,
    ];
    file.write(`${lines.slice(-tasksKept).join("\n")}\n`);
  }

  /** The best few, leaving out any that is far behind the first. */
  async recall(user: User, query: string, scoreMin = scores.likely): Promise<Hit[]> {
    const hits = await this.search([...this.own(user), ...this.parts.readOnly(user)], query, scoreMin);
    return hits.slice(0, 3).filter(({ score }) => score >= (hits[0]?.score ?? 0) - 0.15);
  }

  /** The notes that hold every word. It never waits for the embedding model. */
  async holding(user: User, query: string): Promise<Hit[]> {
    const files = [this.file("notes", user), ...this.parts.readOnly(user)];
    return this.search(files, query, 0.99, false);
  }

  /** The texts that fit a query, best first. `source` names the list in the index. */
  async rank(source: string, texts: string[], query: string): Promise<Hit[]> {
    const text = texts.map((each) => `- ${each}`).join("\n");
    const stamp = createHash("sha256").update(text).digest("hex");
    return this.search([{ source, stamp: () => stamp, read: () => text, write() {} }], query, scores.likely);
  }

  /** What "forget" may mean: every note that holds all the words, or else the nearest one. */
  async candidates(user: User, query: string): Promise<{ texts: string[]; exact: boolean }> {
    const hits = await this.search(this.own(user), query, scores.likely);
    const same = hits.filter(({ text }) => plain(text) === plain(query));
    const whole = same.length > 0 ? same : hits.filter(({ coverage }) => coverage === 1);
    const texts = (whole.length > 0 ? whole : hits.slice(0, 1)).map(({ text }) => text);
    return { texts, exact: whole.length > 0 };
  }

  /** Without `texts`, everything. Other lines of the files stay as they are. */
  forget(user: User, texts?: string[]): void {
    const gone = texts && new Set(texts);
    for (const file of this.own(user).filter((each) => each.stamp())) {
      const kept = entriesIn(file.read()).filter(({ note }) => (gone ? !gone.has(note) : !note));
      file.write(kept.flatMap(({ lines }) => lines).join("\n"));
      this.index.notes(file);
    }
  }

  private async search(files: NoteFile[], query: string, scoreMin: number, byMeaning = true): Promise<Hit[]> {
    return this.opened || files.some((file) => file.stamp())
      ? this.index.search(files, query, scoreMin, byMeaning)
      : [];
  }

  private own(user: User): NoteFile[] {
    return [this.file("notes", user), this.file("tasks", user)];
  }

  private file(sort: "notes" | "tasks", { id }: User): NoteFile {
    const { folder } = this.parts;
    const source = `${sort}/${encodeURIComponent(id)}.md`;
    const file =
      this.files.get(source) ?? (folder ? fileOnDisk(source, join(folder, source)) : fileInMemory(source));
    this.files.set(source, file);
    return file;
  }
}
