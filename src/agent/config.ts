import { z } from "zod";
import { dayMs, minuteMs, secondMs } from "../core/duration.js";
import { duration, flag, identifier, listOf, numeric, text } from "../core/schemas.js";
import { listModels } from "../inference/manifest.js";

const isTalkAlias = (use: string) => listModels().some(({ alias, role }) => role === "talk" && alias === use);
export const isServer = (use: string) => /^https?:\/\//.test(use);

const model = z.preprocess(
  (input) => (typeof input === "string" ? { use: input } : input),
  z.strictObject({
    use: text(4_096).refine(
      (use) => (isServer(use) ? URL.canParse(use) : /\.gguf$/i.test(use) || isTalkAlias(use)),
      "expected a talking model from bridle models list, a .gguf file, hf:OWNER/REPO/FILE.gguf, or a server's address such as http://127.0.0.1:8080/v1",
    ),
    /** Its actions go ahead without a read-back. */
    trusted: flag.default(false),
    name: text().optional(),
    token: text(4_096).optional(),
    timeout: duration.default(20 * secondMs),
    json_schema: flag.default(true),
    threads: numeric(z.int().min(1).max(64)).optional(),
    unload_after: duration.default(30 * minuteMs),
  }),
);

const steps = (usual: number) => numeric(z.int().min(1).max(20)).default(usual);
const temperature = (usual: number) => numeric(z.number().min(0).max(2)).default(usual);

const profile = z.strictObject({
  job: text(500),
  tools: listOf(text()),
  steps: steps(4),
  /** Without it, the sub-agent can only read. */
  acts: flag.default(false),
});

export type Profile = z.output<typeof profile>;

const shippedProfiles: Record<string, z.input<typeof profile>> = {
  diagnosis: {
    job: "Find the cause of a fault. Guess, check the guess against readings, history and notes, and report the evidence.",
    tools: ["devices", "recall"],
    steps: 6,
  },
  memory: {
    job: "Find or keep facts in the person's notes.",
    tools: ["recall", "remember", "earlier"],
    acts: true,
  },
  code: { job: "Work out a sum or a conversion by running JavaScript.", tools: ["code", "devices"] },
};

const talk = z.strictObject({
  /** By alias. The first is the usual one. */
  models: z
    .record(identifier, model)
    .refine((all) => Object.keys(all).length > 0, "expected at least one model"),
  context: numeric(z.int().min(2_048).max(1e6)).default(4_096),
  steps: steps(6),
  temperature: z
    .strictObject({ chat: temperature(0.3), subagent: temperature(0), heartbeat: temperature(0) })
    .prefault({}),
  prompt: text(4_096).optional(),
  reasoning: flag.default(false),
  reply_tags: flag.default(false),
  messaging: flag.default(false),
  shared_sessions: listOf(text(128)).default([]),
  blocked: listOf(text()).default([]),
  code: z.enum(["off", "ask", "on"]).default("off"),
  heartbeat: duration
    .refine((periodMs) => periodMs >= secondMs && periodMs <= 366 * dayMs, "expected 1s to 366d")
    .optional(),
  subagents: z
    .preprocess(
      (input) => (Array.isArray(input) ? Object.fromEntries(input.flatMap(withProfile)) : input),
      z.record(identifier, profile),
    )
    .default({}),
});

/** A list may hold the names of shipped profiles, and maps of the owner's own. */
function withProfile(item: unknown): [string, unknown][] {
  return item instanceof Object
    ? Object.entries(item)
    : [[String(item), shippedProfiles[String(item)] ?? {}]];
}

/** `talk: MODEL` stands for one model with the alias `main`. */
export const talkSchema = z.preprocess(
  (input) => (input === "none" ? undefined : typeof input === "string" ? { models: { main: input } } : input),
  talk.optional(),
);

export type TalkConfig = z.output<typeof talk>;
