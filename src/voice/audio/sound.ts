/** Sound as the models take it, and the arithmetic on it. */

export const recordingRateHz = 16_000;
export const playingRateHz = 22_050;
/** What a recording from elsewhere may have. */
export const rateRangeHz = { min: 8_000, max: 192_000 };
export const clipMaxMs = 30_000;

/** One channel, from -1 to 1. */
export interface Sound {
  samples: Float32Array;
  rateHz: number;
}

export function samplesIn(durationMs: number, rateHz = recordingRateHz): number {
  return Math.round((durationMs * rateHz) / 1_000);
}

export function durationMsOf({ samples, rateHz }: Sound): number {
  return (1_000 * samples.length) / rateHz;
}

export function joinSamples(parts: readonly Float32Array[]): Float32Array {
  const joined = new Float32Array(parts.reduce((sum, part) => sum + part.length, 0));
  let at = 0;
  for (const part of parts) {
    joined.set(part, at);
    at += part.length;
  }
  return joined;
}

export function meanSquare(samples: Float32Array): number {
  let sum = 0;
  for (const sample of samples) sum += sample * sample;
  return sum / Math.max(samples.length, 1);
}

export function fromPcm16(bytes: Buffer): Float32Array {
  const samples = new Float32Array(bytes.length >> 1);
  for (let i = 0; i < samples.length; i++) samples[i] = bytes.readInt16LE(2 * i) / 32_768;
  return samples;
}

export function toPcm16(samples: Float32Array): Buffer {
  const pcm = new Int16Array(samples.length);
  for (let i = 0; i < pcm.length; i++) pcm[i] = Math.max(-1, Math.min(1, samples[i] as number)) * 32_767;
  return Buffer.from(pcm.buffer);
}

const zeroCrossings = 12;
const kernelSteps = 256;
/** Half of a sinc under a Hann window, finely sampled. */
const kernel = Float32Array.from({ length: zeroCrossings * kernelSteps + 2 }, (_, index) => {
  const angle = (Math.PI * index) / kernelSteps;
  return index === 0 ? 1 : (Math.sin(angle) / angle) * (0.5 + 0.5 * Math.cos(angle / zeroCrossings));
});

export function resample({ samples, rateHz }: Sound, toHz: number): Float32Array {
  return createResampler(rateHz, toHz)(samples, true);
}

/** For sound that comes in pieces. It holds back the last few samples of each until the next, or `isLast`. */
export function createResampler(fromHz: number, toHz: number) {
  const cutoff = 0.95 * Math.min(1, toHz / fromHz);
  const reach = zeroCrossings / cutoff;
  let held: Float32Array = new Float32Array();
  let [droppedCount, madeCount] = [0, 0];
  return (piece: Float32Array, isLast = false): Float32Array => {
    if (fromHz === toHz) return piece;
    const samples = held.length > 0 ? joinSamples([held, piece]) : piece;
    const usable = droppedCount + samples.length - (isLast ? 0 : reach);
    const result = new Float32Array(Math.max(0, Math.floor((usable * toHz) / fromHz) - madeCount));
    const centreOf = (index: number) => (index * fromHz) / toHz - droppedCount;
    for (let i = 0; i < result.length; i++) {
      const centre = centreOf(madeCount + i);
      const last = Math.min(samples.length - 1, Math.floor(centre + reach));
      let sum = 0;
      for (let j = Math.max(0, Math.ceil(centre - reach)); j <= last; j++) {
        sum +=
          (samples[j] as number) *
          (kernel[(Math.abs(j - centre) * cutoff * kernelSteps + 0.5) | 0] as number);
      }
      result[i] = sum * cutoff;
    }
    madeCount += result.length;
    const spentCount = Math.max(0, Math.floor(centreOf(madeCount) - reach));
    held = samples.subarray(spentCount);
    droppedCount += spentCount;
    return result;
  };
}
