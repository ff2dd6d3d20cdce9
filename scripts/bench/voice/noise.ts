/** Made-up machine noise, the same on every run. */
import { meanSquare, recordingRateHz } from "../../../src/voice/audio/sound.js";

export type Machine = "fan" | "pump";

/** A fan is pink noise with a blade tone. A pump is duller noise that throbs, over mains hum. */
export function machineNoise(machine: Machine, length: number, seed = 1): Float32Array {
  let state = seed;
  const random = () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 31 - 1;
  };
  let [low, middle, high] = [0, 0, 0];
  return Float32Array.from({ length }, (_, index) => {
    const wave = (hz: number) => Math.sin((2 * Math.PI * hz * index) / recordingRateHz);
    const white = random();
    low = 0.9935 * low + 0.2 * white;
    middle = 0.9 * middle + 0.45 * white;
    high = 0.3 * high + 0.9 * white;
    if (machine === "fan") return 0.01 * (low + middle + high + 0.4 * wave(180) + 0.2 * wave(360));
    return (
      0.01 *
      ((low + middle + 0.3 * high) * (1 + 0.4 * wave(8)) + wave(100) + 0.6 * wave(200) + 0.4 * wave(300))
    );
  });
}

/** The speech's level is that of the whole clip. */
export function withNoise(
  speech: Float32Array,
  machine: Machine,
  belowDb: number,
  seed?: number,
): Float32Array {
  const noise = machineNoise(machine, speech.length, seed);
  const gain = Math.sqrt(meanSquare(speech) / meanSquare(noise)) * 10 ** (-belowDb / 20);
  return speech.map((sample, index) => 0.8 * (sample + gain * (noise[index] as number)));
}
