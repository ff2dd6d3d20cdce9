import { de } from "./de/pack.js";
import { en } from "./en/pack.js";
import type { Pack, Spelling } from "./pack.js";
import { zh } from "./zh/pack.js";

export const packs = { en, zh, de } satisfies Record<string, Pack>;
export type Tongue = keyof typeof packs;
export const tongues = Object.keys(packs) as Tongue[];

export const spellingOf = (tongue: Tongue): Spelling => packs[tongue].spelling;
