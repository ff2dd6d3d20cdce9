/** Full-text and vector search over note files. It holds nothing that cannot be rebuilt from them. */

import { keywords, plain } from "../language/search-words.js";
import type { Store } from "../store/store.js";
import type { Embedder } from "./embedder.js";
import { type NoteFile, notesIn } from "./note-files.js";
import { otherNumberTest } from "./words.js";

const migrations = [
  `CREATE TABLE note_files (source TEXT PRIMARY KEY, stamp TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT, source TEXT NOT NULL, text TEXT NOT NULL, vector BLOB);
  CREATE INDEX notes_by_source ON notes (source);
  CREATE VIRTUAL TABLE note_words USING fts5 (words, tokenize = 'porter unicode61');`,
  // A wrapped note is one note, so every file is read again.
  "UPDATE note_files SET stamp = 'outdated'",
];

/** In one file. Of a longer one, the last are searched. */
export const notesMax = 20_000;
const stemLength = 5;
const prefixMatchWorth = 0.8;
const embedBatch = 16;
/** The cosine at which a note is as good as one that holds every word. */
const cosineFull = 0.7;

interface Note {
  id: number;
  source: string;
  text: string;
  vector: Int8Array | null;
}

export interface Hit {
  source: string;
  text: string;
  /** The share of the query's keywords that the note holds. */
  coverage: number;
  /** From 0 to 1, by words and by meaning. */
  score: number;
}

export class NoteIndex {
  private readonly loaded = new Map<string, { stamp: string; notes: Note[] }>();
  private embedding: Promise<void> | undefined;

  constructor(
    private readonly store: Store,
    private readonly embedder: Embedder,
  ) {
    store.migrate("notes", migrations);
  }

  /** The file's notes, after taking up any change to it. */
  notes(file: NoteFile): Note[] {
    const stamp = file.stamp();
    const known = this.loaded.get(file.source) ?? this.load(file.source);
    const notes = known.stamp === stamp ? known.notes : this.reindex(file, stamp, known.notes);
    this.loaded.set(file.source, { stamp, notes });
    return notes;
  }

  /** Writes a note to the end of its file, and indexes it without going through the others. */
  append(file: NoteFile, text: string): void {
    const notes = this.notes(file);
    const before = file.read();
    file.write(`${before}${before === "" || before.endsWith("\n") ? "" : "\n"}- ${text}\n`);
    // A note that would not read back as written is left for the next reindex.
    if (text.includes("-->") || notesIn(`- ${text}`)[0] !== text) return;
    const [{ source }, stamp] = [file, file.stamp()];
    const note = this.store.transaction(() => {
      this.store.run("INSERT OR REPLACE INTO note_files VALUES (?, ?)", source, stamp);
      return this.insert(source, text);
    });
    this.loaded.set(source, { stamp, notes: [...notes, note] });
  }

  /** Best first, and among equals the newest. */
  async search(files: NoteFile[], query: string, scoreMin: number, byMeaning = true): Promise<Hit[]> {
    const words = keywords(query);
    const notes = files.flatMap((file) => this.notes(file));
    if (words.length === 0 || notes.length === 0) return [];
    const [wanted] = (byMeaning && (await this.embedder.embed([query]))) || [];
    if (wanted) {
      // A few new notes are worth waiting for. A rebuild goes on behind, and full text serves meanwhile.
      const waiting = notes.reduce((count, { vector }) => count + (vector ? 0 : 1), 0);
      if (waiting > embedBatch) void this.embedAll();
      else if (waiting > 0) await this.embedAll();
    }
    const held = new Map<number, number>();
    const withWord = this.store.db.prepare("SELECT rowid FROM note_words WHERE words MATCH ?").pluck();
    for (const word of words) {
      const whole = new Set(withWord.all(`"${word}"`) as number[]);
      // Stemming does not join "allergy" to "allergic", or "supplies" to "supplier".
      const byPrefix =
        word.length > stemLength && !/\d/.test(word)
          ? (withWord.all(`"${word.slice(0, stemLength)}"*`) as number[])
          : [];
      for (const id of whole) held.set(id, (held.get(id) ?? 0) + 1);
      for (const id of byPrefix) if (!whole.has(id)) held.set(id, (held.get(id) ?? 0) + prefixMatchWorth);
    }

    const isOfAnother = otherNumberTest(query);
    const hits: (Hit & { id: number })[] = [];
    for (const { id, source, text, vector } of notes) {
      const coverage = (held.get(id) ?? 0) / words.length;
      const meaning = wanted && vector ? Math.min(1, cosine(wanted, vector) / cosineFull) : coverage;
      const score = 0.8 * Math.max(coverage, meaning) + 0.2 * Math.min(coverage, meaning);
      if (score >= scoreMin && !isOfAnother(text)) hits.push({ id, source, text, coverage, score });
    }
    return hits.sort((a, b) => b.score - a.score || b.id - a.id);
  }

  /** Gives every loaded note its vector, if the model is here. Never rejects. */
  embedAll(): Promise<void> {
    this.embedding ??= this.embedWaiting().finally(() => {
      this.embedding = undefined;
    });
    return this.embedding;
  }

  private async embedWaiting(): Promise<void> {
    const waiting = [...this.loaded.values()].flatMap(({ notes }) => notes.filter(({ vector }) => !vector));
    while (waiting.length > 0) {
      const batch = waiting.splice(-embedBatch);
      const vectors = await this.embedder.embed(batch.map(({ text }) => text));
      if (!vectors) return;
      for (const [at, note] of batch.entries()) note.vector = vectors[at] ?? null;
      this.store.defer(() => {
        for (const { id, vector } of batch)
          this.store.run("UPDATE notes SET vector = ? WHERE id = ?", vector, id);
      });
    }
  }

  private load(source: string) {
    const { store } = this;
    const stamp = store.get<{ stamp: string }>(
      "SELECT stamp FROM note_files WHERE source = ?",
      source,
    )?.stamp;
    const rows = store.all<Note>("SELECT * FROM notes WHERE source = ? ORDER BY id", source);
    const notes = rows.map((row) => ({ ...row, vector: row.vector && new Int8Array(row.vector) }));
    return { stamp: stamp ?? "", notes };
  }

  private reindex(file: NoteFile, stamp: string, before: Note[]): Note[] {
    const { store } = this;
    const { source } = file;
    const texts = new Set(notesIn(file.read()).slice(-notesMax));
    const known = new Map(before.map((note) => [note.text, note]));
    return store.transaction(() => {
      for (const { id } of before.filter(({ text }) => !texts.has(text))) {
        store.run("DELETE FROM notes WHERE id = ?", id);
        store.run("DELETE FROM note_words WHERE rowid = ?", id);
      }
      store.run("INSERT OR REPLACE INTO note_files VALUES (?, ?)", source, stamp);
      return [...texts].map((text) => known.get(text) ?? this.insert(source, text));
    });
  }

  private insert(source: string, text: string): Note {
    const { lastInsertRowid } = this.store.run("INSERT INTO notes VALUES (NULL, ?, ?, NULL)", source, text);
    this.store.run(
      "INSERT INTO note_words (rowid, words) VALUES (?, ?)",
      BigInt(lastInsertRowid),
      plain(text),
    );
    return { id: Number(lastInsertRowid), source, text, vector: null };
  }
}

/** Both are unit vectors, times 256, of a length that divides by four. */
function cosine(a: Int8Array, b: Int8Array): number {
  let sum = 0;
  for (let at = 0; at < a.length; at += 4) {
    const near =
      Math.imul(a[at] as number, b[at] as number) + Math.imul(a[at + 1] as number, b[at + 1] as number);
    const far =
      Math.imul(a[at + 2] as number, b[at + 2] as number) +
      Math.imul(a[at + 3] as number, b[at + 3] as number);
    sum = (sum + near + far) | 0;
  }
  return sum / 256 ** 2;
}
