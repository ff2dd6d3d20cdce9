/** Turns from Wyoming clients. A client asks for a transcript and then hands it back as text, often on a new connection. */
import { z } from "zod";
import type { Caller } from "../../core/caller.js";
import { secondMs } from "../../core/duration.js";
import type { Runtime } from "../../harness/runtime.js";
import { plainWords } from "../../voice/recognition/words.js";
import type { Place } from "../voice/context.js";
import type { Speech } from "../voice/speech.js";
import { type WyomingConfig, wyomingCallerId } from "./config.js";

const name = z.string().max(128).nullish();
export const contextSchema = z
  .object({ conversation_id: name, area: name, area_id: name, satellite_id: name, device_id: name })
  .nullish();
type RequestContext = z.output<typeof contextSchema>;

const doubtKeptMs = 60 * secondMs;
const doubtsMax = 1_000;
/** For this long after a question, a recording that names no conversation is heard as its answer might be. */
const answerExpectedMs = 30 * secondMs;

/** Transcripts that were doubtful and have not come back yet. They outlast a reload, which may fall between the two requests. */
let doubts: { words: string; atMs: number }[] = [];

export class Conversations {
  private readonly caller: Caller;
  private lastQuestion: { place: Place; address: string; atMs: number } | undefined;

  constructor(
    private readonly config: WyomingConfig,
    private readonly runtime: Runtime,
    private readonly speech: Pick<Speech, "transcribe">,
  ) {
    this.caller = { id: wyomingCallerId, role: config.role, channel: "voice", isListed: true };
  }

  async transcribe(samples: Float32Array, context: RequestContext, address: string): Promise<string> {
    const { lastQuestion: asked, caller } = this;
    const mayAnswer =
      !context?.conversation_id &&
      asked?.address === address &&
      performance.now() - asked.atMs < answerExpectedMs;
    const place = mayAnswer ? asked.place : this.placeOf(context, address);
    const { text, unsure } = await this.speech.transcribe(samples, { ...place, caller });
    const words = plainWords(text).join(" ");
    if (!unsure) doubts = doubts.filter((doubt) => doubt.words !== words);
    else if (words) doubts = [...doubts, { words, atMs: performance.now() }].slice(-doubtsMax);
    return text;
  }

  /** Rejects with `busy` or `bad_input`. */
  async answer(text: string, context: RequestContext, address: string) {
    const place = this.placeOf(context, address, await this.runtime.parts.links.speakerArea());
    const result = await this.runtime.ask({ ...place, text, unsure: takeDoubt(text), caller: this.caller });
    if (result.asks) this.lastQuestion = { place, address, atMs: performance.now() };
    else if (this.lastQuestion?.place.session === place.session) this.lastQuestion = undefined;
    return result;
  }

  /** A room that Bridle does not know counts as none, so that it asks which device is meant. */
  private placeOf(context: RequestContext, address: string, satelliteArea?: string): Place {
    const { areas, area: fallback } = this.config;
    const ids = [context?.satellite_id, context?.device_id];
    const listed = Object.entries(areas).find(([id]) => ids.includes(id))?.[1];
    const room = listed ?? (context?.area_id || context?.area || satelliteArea || fallback);
    return {
      session: context?.conversation_id || context?.satellite_id || context?.device_id || address,
      area: room ? this.runtime.parts.registry.findArea(room)?.id : undefined,
    };
  }
}

function takeDoubt(text: string): boolean {
  const words = plainWords(text).join(" ");
  doubts = doubts.filter(({ atMs }) => performance.now() - atMs < doubtKeptMs);
  const index = doubts.findIndex((doubt) => doubt.words === words);
  if (index >= 0) doubts.splice(index, 1);
  return index >= 0;
}
