import { joinSamples, playingRateHz, samplesIn } from "./sound.js";

const noteMs = 50;

function note(pitchHz: number): Float32Array {
  const length = samplesIn(noteMs, playingRateHz);
  return Float32Array.from(
    { length },
    (_, index) =>
      0.2 * Math.sin((Math.PI * index) / length) * Math.sin((2 * Math.PI * pitchHz * index) / playingRateHz),
  );
}

/** Rising when Bridle starts to listen, and falling when it is done. */
export const tones = {
  listening: joinSamples([note(660), note(990)]),
  done: joinSamples([note(990), note(660)]),
};
