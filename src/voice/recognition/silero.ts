/** Tells speech from quiet and noise, a frame at a time. */
import { floats, integers, openSession, type Tensors } from "../../inference/onnx.js";
import { recordingRateHz } from "../audio/sound.js";
import { frameSamples } from "./frames.js";

/** Gives the chance that the next frame of one stream of sound is speech. */
export type Detector = (frame: Float32Array) => Promise<number>;

/** Silero finds no speech at all without the end of the frame before. */
const contextSamples = 64;

export async function loadSilero(path: string): Promise<() => Detector> {
  const session = await openSession(path, 1);
  const sr = integers([recordingRateHz], []);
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
