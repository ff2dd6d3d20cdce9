/** Sound as Wyoming's `audio-chunk` events carry it: signed little-endian samples, with the channels interleaved. */
import type { Writable } from "node:stream";
import { z } from "zod";
import { createResampler, rateRangeHz, recordingRateHz, type Sound, toPcm16 } from "../audio/sound.js";
import { dataOf, type WyomingEvent, writeEvent } from "./events.js";

const formatSchema = z.object({
  rate: z.int().min(rateRangeHz.min).max(rateRangeHz.max),
  width: z.int().min(2).max(4),
  channels: z.int().min(1).max(16),
});
type Format = z.output<typeof formatSchema>;

/** Another channel is used once it has had this many times the energy, so that near equals do not take turns. */
const louderRatio = 2;
const energyMemoryS = 5;

/** Turns one stream's chunks into one channel at the recording rate. Throws `bad_input` for a format it cannot use. */
export function createChunkReader(): (chunk: WyomingEvent) => Float32Array {
  let current: { key: string; decode(bytes: Buffer): Float32Array } | undefined;
  return (chunk) => {
    const format = dataOf(formatSchema, chunk);
    const key = JSON.stringify(format);
    if (current?.key !== key) current = { key, decode: createDecoder(format) };
    return current.decode(chunk.payload);
  };
}

export function formatOf(rateHz: number): Format {
  return { rate: rateHz, width: 2, channels: 1 };
}

export function writeChunk(socket: Writable, { samples, rateHz }: Sound): void {
  writeEvent(socket, "audio-chunk", formatOf(rateHz), toPcm16(samples));
}

/** It follows the loudest channel, as the mean of channels wired in opposite phase is silence. */
function createDecoder({ rate, width, channels }: Format): (bytes: Buffer) => Float32Array {
  const resample = createResampler(rate, recordingRateHz);
  const [stride, fullScale] = [width * channels, 2 ** (8 * width - 1)];
  let energies: number[] = Array(channels).fill(0);
  let chosen = 0;
  let partial: Buffer = Buffer.alloc(0);
  return (payload) => {
    const bytes = partial.length > 0 ? Buffer.concat([partial, payload]) : payload;
    const count = Math.floor(bytes.length / stride);
    partial = bytes.subarray(count * stride);
    const sampleAt = (index: number, channel: number) =>
      bytes.readIntLE(index * stride + channel * width, width) / fullScale;
    if (channels > 1) {
      energies = energies.map((before, channel) => {
        let energy = before * Math.exp(-count / rate / energyMemoryS);
        for (let index = 0; index < count; index++) energy += sampleAt(index, channel) ** 2;
        return energy;
      });
      const most = Math.max(...energies);
      if (most > louderRatio * (energies[chosen] as number)) chosen = energies.indexOf(most);
    }
    const samples = new Float32Array(count);
    for (let index = 0; index < count; index++) samples[index] = sampleAt(index, chosen);
    return resample(samples);
  };
}
