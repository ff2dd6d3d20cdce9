import { de } from "./de/pack.js";
import { en } from "./en/pack.js";
import type { Pack, Spelling } from "./pack.js";
import { zh } from "./zh/pack.js";

export const packs = { en, zh, de } satisfies Record<string, Pack>;
export type Locale = keyof typeof packs;
export const locales = Object.keys(packs) as Locale[];

export const spellingOf = (locale: Locale): Spelling => packs[locale].spelling;
