/** Sound in frames, each with the chance that it is speech. */
import { joinSamples, recordingRateHz, samplesIn } from "../audio/sound.js";

export const frameSamples = 512;
const frameMs = (1_000 * frameSamples) / recordingRateHz;

export interface Frame {
  samples: Float32Array;
  speech: number;
}

/** Speech starts above the first, and goes on until it falls below the second. */
export const speechChance = { starts: 0.5, holds: 0.3 };
/** Kept on each side of the speech. In noise its start is found late, so more is kept before it. */
export const marginFrames = { before: 10, after: 6 };
const closingSilenceMs = 300;
const standardPeak = 0.5;

export function framesIn(durationMs: number): number {
  return Math.round(durationMs / frameMs);
}

/** The last is filled up with silence. */
export function splitIntoFrames(samples: Float32Array): Float32Array[] {
  const padded = joinSamples([samples, new Float32Array(frameSamples - 1)]);
  return Array.from({ length: Math.ceil(samples.length / frameSamples) }, (_, index) =>
    padded.subarray(index * frameSamples, (index + 1) * frameSamples),
  );
}

/**
 * The speech with a short margin, at a standard level; empty if there is none. Moonshine mishears after
 * leading silence, and may drop whatever follows a long pause, so pauses are shortened too.
 */
export function speechOnly(frames: readonly Frame[]): Float32Array {
  if (!frames.some(({ speech }) => speech >= speechChance.starts)) return new Float32Array();
  const kept = frames.filter((_, index) =>
    frames
      .slice(Math.max(0, index - marginFrames.after), index + marginFrames.before + 1)
      .some(({ speech }) => speech >= speechChance.holds),
  );
  const sound = joinSamples([
    ...kept.map(({ samples }) => samples),
    new Float32Array(samplesIn(closingSilenceMs)),
  ]);
  let peak = 1e-4;
  for (const sample of sound) peak = Math.max(peak, Math.abs(sample));
  const gain = standardPeak / peak;
  return sound.map((sample) => sample * gain);
}
