import { BridleError } from "../../../core/errors.js";
import { featuresOf } from "../../translation.js";
import { type Call, type Domain, flagIn, numberIn, powerCall, supports } from "./domain.js";

const can = { pause: 1, volume: 4, mute: 8, skip: 16 | 32, power: 128 | 256, stop: 4_096, play: 16_384 };
const playbackServices: Record<string, string> = {
  playing: "media_play",
  paused: "media_pause",
  idle: "media_stop",
};
/** Few players number their tracks, so `track` may only count the skips, in either direction. */
const skipsMax = 1_000;

export const mediaPlayer: Domain = {
  spec: (entity) => ({
    features: featuresOf({
      on: supports(entity, can.power),
      playback: supports(entity, can.play | can.pause | can.stop),
      volume: supports(entity, can.volume),
      muted: supports(entity, can.mute),
      track: supports(entity, can.skip),
    }),
    fields: supports(entity, can.skip) ? { track: { min: -skipsMax } } : undefined,
  }),
  read({ state, attributes }) {
    const level = numberIn(attributes.volume_level);
    return {
      on: state !== "off" && state !== "standby",
      playback:
        state === "playing" || state === "buffering" ? "playing" : state === "paused" ? state : "idle",
      volume: level === undefined ? undefined : Math.round(level * 100),
      muted: flagIn(attributes.is_volume_muted),
      track: numberIn(attributes.media_track) ?? 0,
    };
  },
  plan({ set, last }, entity) {
    const { on, playback, volume, muted, track } = set;
    if (on === false) return { calls: [powerCall(on)], expect: { on } };
    const calls: Call[] = on ? [powerCall(on)] : [];
    const pausesInstead = playback === "idle" && !supports(entity, can.stop);
    const reached = pausesInstead ? "paused" : playback;
    if (reached) calls.push([String(playbackServices[String(reached)])]);
    if (volume !== undefined) calls.push(["volume_set", { volume_level: Number(volume) / 100 }]);
    if (muted !== undefined) calls.push(["volume_mute", { is_volume_muted: muted }]);
    const skips = track === undefined ? 0 : Number(track) - Number(last.track ?? 0);
    if (Math.abs(skips) > 1)
      throw new BridleError("bad_input", "It can only go to the next track or the one before.");
    if (skips !== 0) calls.push([skips > 0 ? "media_next_track" : "media_previous_track"]);
    return { calls, expect: { on, playback: reached, volume, muted } };
  },
};
