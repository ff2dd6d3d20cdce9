/** The site, indexed so that finding a device costs the same among ten or two thousand. */

import type { Area, Site } from "../../devices/device.js";
import { phraseAt } from "../lexicon.js";
import type { Locale } from "../packs.js";
import { Trie } from "../trie.js";
import { toWords, type Word } from "../words.js";
import { buildEntry, type Entry, fitOf, whereaboutsOf } from "./entry.js";
import { Speller } from "./speller.js";
import { areaHandle, hasKin, partsOf, rootOf, sense, type Term, toTerms, withoutWeak } from "./terms.js";

export class Catalogue {
  readonly version: number;
  readonly entries = new Map<string, Entry>();
  /** The handle of each area and floor, under its names. */
  readonly places = new Trie<string>();
  readonly labels = new Trie<Entry>();
  /** Every word of a name, place, class or purpose. */
  readonly vocabulary = new Set<string>();
  /** The words that some name follows with a number. */
  readonly numbered = new Set<string>();
  readonly speller: Speller;
  readonly #byHandle = new Map<string, Entry[]>();
  readonly #areas: Map<string, Area>;

  constructor(
    readonly site: Site,
    readonly locale: Locale,
  ) {
    this.speller = new Speller(this.vocabulary, this.numbered, locale);
    this.version = site.version;
    this.#areas = new Map(site.areas().map((area) => [area.id, area]));
    const floors = this.#addFloors();
    for (const area of this.#areas.values()) {
      for (const name of [area.name, ...area.aliases]) this.#addPlace(name, areaHandle(area.id));
    }
    const whereabouts = new Map(
      [...this.#areas].map(([id, area]) => [
        id,
        whereaboutsOf(area, floors.get(area.floor ?? "") ?? [], locale),
      ]),
    );
    for (const device of site.devices()) {
      if (device.hidden) continue;
      const where = whereabouts.get(device.area ?? "") ?? whereaboutsOf(undefined, [], locale);
      this.#add(buildEntry(device, where, this.places, locale));
    }
  }

  /** The devices that answer to every term. A weak term counts only when there is no other. */
  lookUp(said: readonly Term[]): Entry[] {
    const required = withoutWeak(said);
    const terms = required.length > 0 ? required : said;
    let fewest: Entry[][] | undefined;
    let fewestCount = Number.POSITIVE_INFINITY;
    for (const term of terms) {
      const lists = this.#listsFor(term);
      const count = lists.reduce((sum, list) => sum + list.length, 0);
      if (count < fewestCount) [fewest, fewestCount] = [lists, count];
    }
    const pool = fewest?.length === 1 ? fewest[0] : new Set(fewest?.flat() ?? this.entries.values());
    return [...(pool ?? [])].filter((entry) => terms.every((term) => fitOf(entry, term) > 0));
  }

  /** Whether any device answers to the handle. */
  knows(handle: string): boolean {
    return this.#byHandle.has(handle);
  }

  /** With misspelt and misheard words read as the site's own. */
  wordsOf(text: string): Word[] {
    return this.speller.respell(toWords(text, this.locale));
  }

  entriesOf(ids: readonly string[]): Entry[] {
    return ids.flatMap((id) => this.entries.get(id) ?? []);
  }

  termsOf(words: readonly Word[]): Term[] {
    return toTerms(words, this.places);
  }

  #listsFor(term: Term): Entry[][] {
    const firstPart = term.role === "place" ? toTerms(term.words)[0]?.handles.at(-1) : partsOf(term)[0];
    const lists = new Set(
      [...term.handles, firstPart ?? "", (hasKin(term) && rootOf(term)) || ""].map((handle) =>
        this.#byHandle.get(handle),
      ),
    );
    return [...lists].filter((list) => list !== undefined).sort((a, b) => b.length - a.length);
  }

  #add(entry: Entry): void {
    const { device, labels, named, is, placed, has, maybe } = entry;
    this.entries.set(device.id, entry);
    for (const handle of new Set([...named, ...is, ...placed, ...has, ...maybe])) {
      const list = this.#byHandle.get(handle);
      if (list) list.push(entry);
      else this.#byHandle.set(handle, [entry]);
    }
    for (const { words } of labels) {
      this.labels.add(words, entry);
      this.#learn(words);
    }
    this.#learn(toWords(`${device.class ?? ""}, ${device.purpose ?? ""}`, this.locale));
  }

  #addPlace(name: string, handle: string): void {
    const words = toWords(name, this.locale);
    if (words.length > 0) this.places.add(words, handle);
    this.#learn(words);
  }

  #learn(words: readonly Word[]): void {
    for (const [at, { key, number }] of words.entries()) {
      this.vocabulary.add(key);
      if (number !== undefined && at > 0) this.numbered.add(words[at - 1]?.key ?? "");
    }
  }

  /** Gives each floor its handles: its own, its storey, and upstairs or downstairs by its rank. */
  #addFloors(): Map<string, string[]> {
    const names = new Set([...this.#areas.values()].flatMap((area) => area.floor ?? []));
    const storeys = new Map([...names].map((name) => [name, storeyOf(name, this.locale)]));
    const ranks = [...storeys.values()].map(Number).filter((rank) => !Number.isNaN(rank));
    const said = new Set(storeys.values());
    const handles = new Map<string, string[]>();
    for (const [name, storey] of storeys) {
      const handle = areaHandle(`floor ${name}`);
      // A floor called "First" is the first floor, and "first" alone is not it.
      const isBare = storey !== undefined && storeyOfWords(toWords(name, this.locale)) === undefined;
      this.#addPlace(isBare ? `${name} floor` : name, handle);
      const aliases = [...this.#areas.values()].find(({ floor }) => floor === name)?.floorAliases ?? [];
      for (const alias of aliases)
        if (storeyOf(alias, this.locale) === undefined) this.#addPlace(alias, handle);
      const isLowest = Number(storey) === Math.min(...ranks) && !said.has("downstairs");
      const side = Number.isNaN(Number(storey)) ? [] : [isLowest ? "downstairs" : "upstairs"];
      side.push(...aliases.flatMap((alias) => storeyOf(alias, this.locale) ?? []));
      if (storey === "upstairs" || (Number(storey) === Math.max(...ranks) && !said.has("upstairs")))
        side.push("top floor");
      handles.set(name, [handle, ...[...(storey ? [storey] : []), ...side].map(sense)]);
    }
    return handles;
  }
}

const catalogues = new WeakMap<Site, Catalogue>();

/** Built once for each version of the site. */
export function catalogueOf(site: Site, locale: Locale): Catalogue {
  const known = catalogues.get(site);
  const catalogue =
    known?.version === site.version && known.locale === locale ? known : new Catalogue(site, locale);
  catalogues.set(site, catalogue);
  return catalogue;
}

function storeyOf(floor: string, locale: Locale): string | undefined {
  const spellings = [floor, `${floor} floor`, `floor ${floor}`];
  return spellings.map((text) => storeyOfWords(toWords(text, locale))).find(Boolean);
}

function storeyOfWords(words: Word[]): string | undefined {
  const phrase = phraseAt(words, 0, "storey");
  return phrase?.end === words.length ? phrase.meaning : undefined;
}
