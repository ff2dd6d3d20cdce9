import { join } from "node:path";
import type { Caller } from "../core/caller.js";
import { BridleError } from "../core/errors.js";
import type { Store } from "../store/store.js";
import type { Embedder } from "./embedder.js";
import { fileInMemory, fileOnDisk, linesOf, type NoteFile, noteIn } from "./note-files.js";
import { type Hit, NoteIndex } from "./note-index.js";
import { clip, plain } from "./words.js";

export const noteLengthMax = 500;
const notesMax = 20_000;
const tasksKept = 200;

/** A hit may be offered when notes were asked for; a `sure` one may answer a question by itself. */
export const scores = { likely: 0.45, sure: 0.64 };

type User = Pick<Caller, "id">;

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
  private readonly files = new Map<string, NoteFile>();
  private opened: NoteIndex | undefined;

  constructor(private readonly parts: MemoryParts) {}

  get index(): NoteIndex {
    this.opened ??= new NoteIndex(this.parts.store, this.parts.embedder);
    return this.opened;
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
    if (known.some((note) => note.toLowerCase() === text.toLowerCase())) return false;
    if (known.length >= notesMax)
      throw new BridleError(
        "too_large",
        `You have ${notesMax} notes, which is the limit. Forget some first.`,
      );
    const file = this.file("notes", user);
    file.write(`${file.read().replace(/(?<=[^\n])$/, "\n")}- ${text}\n`);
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
      const kept = linesOf(file.read()).filter((line) => (gone ? !gone.has(noteIn(line)) : !noteIn(line)));
      file.write(kept.join("\n"));
      this.index.notes(file);
    }
  }

  private async search(files: NoteFile[], query: string, scoreMin: number): Promise<Hit[]> {
    return this.opened || files.some((file) => file.stamp()) ? this.index.search(files, query, scoreMin) : [];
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
