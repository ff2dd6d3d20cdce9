/** One model's guesses at a segment of speech. */
import { recordingRateHz, samplesIn } from "../audio/sound.js";
import type { Bias } from "./bias.js";
import { denoise } from "./denoise.js";
import type { Moonshine } from "./moonshine.js";
import { bestFit, type Guess, search, widths } from "./search.js";
import { afterWakePhrase, forcedStartOf, wakeTrailMax } from "./wake.js";

export type Effort = "quick" | "careful";

/** Nobody speaks faster, and the model can otherwise repeat itself without end. */
const tokensPerSecondMax = 7;
/** In noise the right words trail further behind. The wide search that finds them takes too much memory on long speech. */
const wideSamplesMax = samplesIn(10_000);

/** Best first. After them come guesses that were made to start with a wake phrase, if it is at all plausible. */
export async function transcribe(
  { encode, pieces }: Moonshine,
  speech: Float32Array,
  bias: Bias,
  wakePhrases: readonly string[],
): Promise<Guess[]> {
  const denoised = denoise(speech);
  const decode = await encode(denoised ?? speech);
  const tokensMax = 5 + (tokensPerSecondMax * speech.length) / recordingRateHz;
  const width = denoised && speech.length <= wideSamplesMax ? widths.wide : widths.narrow;
  const guesses = await search(decode, pieces, bias, tokensMax, undefined, width);
  if (!guesses[0] || afterWakePhrase(guesses[0].text, wakePhrases) !== undefined) return guesses;
  const acousticMin = bestFit(guesses) - wakeTrailMax;
  for (const phrase of wakePhrases) {
    const forcedStart = { ...forcedStartOf(phrase, pieces), acousticMin };
    const forced = await search(decode, pieces, bias, tokensMax, forcedStart);
    guesses.push(...forced.filter(({ text }) => !guesses.some((guess) => guess.text === text)));
  }
  return guesses;
}
