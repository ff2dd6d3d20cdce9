/** Turns down steady noise, such as a fan's, with a Wiener filter. */
import FFT from "fft.js";
import { meanSquare } from "../audio/sound.js";

const windowSamples = 512;
const hopSamples = 128;
const binCount = windowSamples / 2 + 1;
/** The noise is learned from this share of the sound, the quietest. */
const quietShare = 0.2;
/** Noise that is this far below the whole sound is left alone. */
const harmlessBelowDb = 25;
/** The models mishear sound that has been scrubbed clean, so some of the noise is kept. */
const gainMin = 0.2;
/** The weight of the window before in a frequency's estimate. Without it the gain flickers, and the noise turns into tones. */
const smoothing = 0.9;

const fft = new FFT(windowSamples);
const taper = Float32Array.from({ length: windowSamples }, (_, at) =>
  Math.sin((Math.PI * at) / windowSamples),
);
/** What the squares of the overlapping tapers add up to. */
const overlap = windowSamples / hopSamples / 2;

/** Undefined if there is too little noise to matter. */
export function denoise(sound: Float32Array): Float32Array | undefined {
  const noise = noiseIn(sound);
  if (!noise) return undefined;
  const result = new Float32Array(sound.length);
  const speechRatios = new Float64Array(binCount);
  const [spectrum, wave] = [new Float64Array(2 * windowSamples), new Float64Array(2 * windowSamples)];
  for (let start = hopSamples - windowSamples; start < sound.length; start += hopSamples) {
    transform(sound, start, spectrum);
    for (let bin = 0; bin < binCount; bin++) {
      const overNoise = powerAt(spectrum, bin) / (noise[bin] as number);
      const ratio = smoothing * (speechRatios[bin] as number) + (1 - smoothing) * Math.max(overNoise - 1, 0);
      const speechShare = ratio / (1 + ratio);
      speechRatios[bin] = speechShare ** 2 * overNoise;
      const gain = gainMin + (1 - gainMin) * speechShare;
      (spectrum[2 * bin] as number) *= gain;
      (spectrum[2 * bin + 1] as number) *= gain;
    }
    fft.completeSpectrum(spectrum);
    fft.inverseTransform(wave, spectrum);
    for (let at = Math.max(0, -start); at < Math.min(windowSamples, sound.length - start); at++)
      (result[start + at] as number) += ((wave[2 * at] as number) * (taper[at] as number)) / overlap;
  }
  return result;
}

/** The power at each frequency. The pure silence that pads the end says nothing of the room. */
function noiseIn(padded: Float32Array): Float64Array | undefined {
  const sound = padded.subarray(0, padded.findLastIndex((sample) => sample !== 0) + 1);
  const windows = [];
  for (let start = 0; start + windowSamples <= sound.length; start += hopSamples)
    windows.push({ start, power: meanSquare(sound.subarray(start, start + windowSamples)) });
  const quietest = windows.sort((a, b) => a.power - b.power).slice(0, windows.length * quietShare);
  const floor = quietest[quietest.length >> 2]?.power ?? 0;
  if (floor <= meanSquare(sound) * 10 ** (-harmlessBelowDb / 10)) return undefined;
  const noise = new Float64Array(binCount).fill(Number.EPSILON);
  const spectrum = new Float64Array(2 * windowSamples);
  for (const { start } of quietest) {
    transform(sound, start, spectrum);
    for (let bin = 0; bin < binCount; bin++)
      (noise[bin] as number) += powerAt(spectrum, bin) / quietest.length;
  }
  return noise;
}

const tapered = new Float64Array(windowSamples);

function transform(sound: Float32Array, start: number, spectrum: Float64Array): void {
  for (let at = 0; at < windowSamples; at++) tapered[at] = (taper[at] as number) * (sound[start + at] ?? 0);
  fft.realTransform(spectrum, tapered);
}

function powerAt(spectrum: Float64Array, bin: number): number {
  return (spectrum[2 * bin] as number) ** 2 + (spectrum[2 * bin + 1] as number) ** 2;
}
