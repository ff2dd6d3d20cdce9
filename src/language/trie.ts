import type { Word } from "./words.js";

interface Branch<T> {
  values: T[];
  next?: Map<string, Branch<T>>;
}

export interface Found<T> {
  values: readonly T[];
  /** The index after the phrase's last word. */
  end: number;
}

/** Phrases by their words. A look-up costs the same however many there are. */
export class Trie<T> {
  readonly #root: Branch<T> = { values: [] };

  add(words: readonly Word[], value: T): void {
    let branch = this.#root;
    for (const { key } of words) {
      branch.next ??= new Map();
      const child = branch.next.get(key) ?? { values: [] };
      branch.next.set(key, child);
      branch = child;
    }
    branch.values.push(value);
  }

  /** Every phrase that begins at `start`, longest first. */
  at(words: readonly Word[], start: number): Found<T>[] {
    const found: Found<T>[] = [];
    let branch: Branch<T> | undefined = this.#root;
    for (let at = start; branch && at < words.length; at++) {
      branch = branch.next?.get(words[at]?.key ?? "");
      if (branch?.values.length) found.unshift({ values: branch.values, end: at + 1 });
    }
    return found;
  }
}
