/** What can be told of a frame from its loudness, which costs next to nothing. */
import { framesIn } from "./frames.js";

/** The background is the quietest frame of the last four seconds, in which any speaker pauses. */
const floorFrames = 125;
const silentPower = 1e-8;
const speechOverFloorDb = 6;
/** `overFloor` is about twice as much as steady noise varies from frame to frame. */
const gate = { overFloor: 3, holdFrames: framesIn(700) };

/**
 * For when Silero is not installed: whatever stands out from the quietest recent moment. For a whole clip,
 * that moment may be still to come, so the clip's frames are shown beforehand.
 */
export function loudnessDetector(preview: readonly Float32Array[] = []) {
  const recent: number[] = [];
  const clipFloor = Math.min(...preview.map(speechPower));
  return (frame: Float32Array): number => {
    const power = speechPower(frame);
    if (recent.push(power) > floorFrames) recent.shift();
    const floor = Math.max(silentPower, Math.min(clipFloor, ...recent));
    const level = Math.max(floor, Math.max(...recent) / 3_000);
    return Math.max(0, Math.min(1, (10 * Math.log10(power / level)) / (2 * speechOverFloorDb)));
  };
}

/** Says of each frame of a stream whether it stands out from the steady background, or soon follows one that did. */
export function loudnessGate() {
  const recent: number[] = [];
  let openFrames = gate.holdFrames;
  return (frame: Float32Array): boolean => {
    const power = speechPower(frame);
    if (recent.push(power) > floorFrames) recent.shift();
    if (power > gate.overFloor * Math.max(silentPower, Math.min(...recent))) openFrames = gate.holdFrames;
    return openFrames-- > 0;
  };
}

/** Roughly 300 to 2,500 Hz, to leave out the rumble and hiss of machines. */
function speechPower(frame: Float32Array): number {
  let [slow, fast, sum] = [frame[0] as number, 0, 0];
  for (let at = 0; at < frame.length; at++) {
    slow += 0.12 * ((frame[at] as number) - slow);
    fast += 0.6 * ((frame[at] as number) - slow - fast);
    sum += fast * fast;
  }
  return sum / frame.length;
}
