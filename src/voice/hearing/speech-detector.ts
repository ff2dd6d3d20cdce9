/** Tells speech from quiet and noise, a frame at a time. */

import { floats, integers, openSession, type Tensors } from "../../inference/onnx.js";
import { hearingRateHz, meanSquare } from "../audio/sound.js";
import { frameSamples } from "./frames.js";

/** Gives the chance that the next frame of one stream of sound is speech. */
export type Detector = (frame: Float32Array) => Promise<number> | number;

/** Silero finds no speech at all without the end of the frame before. */
const contextSamples = 64;

export async function loadSilero(path: string): Promise<() => Detector> {
  const session = await openSession(path, 1);
  const sr = integers([hearingRateHz], []);
  return () => {
    const window = new Float32Array(contextSamples + frameSamples);
    const input = floats(window, [1, window.length]);
    let state: Tensors[string] = floats(new Float32Array(2 * 128), [2, 1, 128]);
    return async (frame) => {
      window.copyWithin(0, frameSamples).set(frame, contextSamples);
      const { output, stateN = state } = await session.run({ input, state, sr });
      state = stateN;
      return Number(output?.data[0]);
    };
  };
}

/** Four seconds, in which any speaker draws breath. */
const floorFrames = 125;
const silentPower = 1e-8;
const speechOverFloorDb = 6;

/**
 * For when Silero is not installed: whatever stands out from the quietest recent moment. For a whole clip,
 * that moment may be still to come, so the clip's frames are shown beforehand.
 */
export function loudnessDetector(preview: readonly Float32Array[] = []): Detector {
  const recent: number[] = [];
  const clipFloor = Math.min(...preview.map(speechPower));
  return (frame) => {
    const power = speechPower(frame);
    if (recent.push(power) > floorFrames) recent.shift();
    const floor = Math.max(silentPower, Math.min(clipFloor, ...recent));
    const level = Math.max(floor, Math.max(...recent) / 3_000);
    return Math.max(0, Math.min(1, (10 * Math.log10(power / level)) / (2 * speechOverFloorDb)));
  };
}

/** Roughly 300 to 2,500 Hz, to leave out the rumble and hiss of machines. */
function speechPower(frame: Float32Array): number {
  let [slow, fast] = [frame[0] as number, 0];
  return meanSquare(
    frame.map((sample) => {
      slow += 0.12 * (sample - slow);
      fast += 0.6 * (sample - slow - fast);
      return fast;
    }),
  );
}
