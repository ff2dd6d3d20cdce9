import { readFileSync, statSync } from "node:fs";
import decode from "@audio/decode-wav";
import { BridleError, messageOf } from "../../core/errors.js";
import {
  clipMaxMs,
  durationMsOf,
  meanSquare,
  rateRangeHz,
  recordingRateHz,
  resample,
  type Sound,
  toPcm16,
} from "./sound.js";

/** Half a minute of 96 kHz stereo in 32 bits. */
export const wavBytesMax = 24 * 2 ** 20;
export const tooLong = `That recording is too long: it may be at most ${clipMaxMs / 1_000} seconds and ${wavBytesMax / 2 ** 20} MB.`;

/** A recorder that writes to a pipe cannot know the length, and declares one near 2 or 4 GB. */
const unknownLengthMin = 0x7fff_0000;
/** Some recorders count the header twice. */
const lengthSlackBytes = 128;

/** Gives one channel at the recording rate. Throws `bad_input` or `too_large`, with the cause. */
export function readWav(bytes: Buffer): Float32Array {
  const refuse = (cause: string) => new BridleError("bad_input", `That recording cannot be used: ${cause}.`);
  if (bytes.length === 0) throw refuse("it is empty");
  if (bytes.length > wavBytesMax) throw new BridleError("too_large", tooLong);
  let decoded: ReturnType<typeof decode>;
  try {
    decoded = decode(new Uint8Array(bytes));
  } catch (error) {
    throw refuse(`it is damaged, or not a WAV file (${messageOf(error)})`);
  }
  const { channelData, sampleRate: rateHz } = decoded;
  if (!channelData[0]?.length) throw refuse("it holds no sound");
  // A file that is cut short is refused, as its missing end may change its meaning.
  const declared = bytes.readUInt32LE(4);
  if (declared < unknownLengthMin && declared > bytes.length + lengthSlackBytes) {
    throw refuse(`it is cut short, at ${bytes.length} of ${declared + 8} bytes`);
  }
  if (rateHz < rateRangeHz.min || rateHz > rateRangeHz.max) {
    throw refuse(`its rate is ${rateHz} Hz, and must be from ${rateRangeHz.min} to ${rateRangeHz.max}`);
  }
  if (durationMsOf({ samples: channelData[0], rateHz }) > clipMaxMs)
    throw new BridleError("too_large", tooLong);
  // The loudest channel and not the mean, in which channels wired in opposite phase would cancel.
  const powers = channelData.map(meanSquare);
  const samples = channelData[powers.indexOf(Math.max(...powers))];
  if (!samples || !powers.every(Number.isFinite)) throw refuse("its samples are damaged");
  return resample({ samples, rateHz }, recordingRateHz);
}

export function readWavFile(path: string): Float32Array {
  try {
    if (statSync(path).size > wavBytesMax) throw new Error(tooLong);
    return readWav(readFileSync(path));
  } catch (error) {
    throw new BridleError("bad_input", `${path}: ${messageOf(error)}`, { cause: error });
  }
}

export function writeWav({ samples, rateHz }: Sound): Buffer {
  const pcm = toPcm16(samples);
  const header = Buffer.alloc(44);
  header.write("RIFF....WAVEfmt ");
  header.writeUInt32LE(36 + pcm.length, 4);
  header.writeUInt32LE(16, 16);
  header.writeUInt16LE(1, 20); // PCM
  header.writeUInt16LE(1, 22); // One channel
  header.writeUInt32LE(rateHz, 24);
  header.writeUInt32LE(rateHz * 2, 28);
  header.writeUInt16LE(2, 32);
  header.writeUInt16LE(16, 34);
  header.write("data", 36);
  header.writeUInt32LE(pcm.length, 40);
  return Buffer.concat([header, pcm]);
}
