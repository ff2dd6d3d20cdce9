/** Tests what voice needs of the board, for `bridle doctor`. */
import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { play, record } from "./audio/alsa.js";
import { joinSamples, meanSquare, samplesIn } from "./audio/sound.js";
import { tones } from "./audio/tones.js";
import { pathsIfPresent, voiceModels } from "./models.js";

export interface AudioCheck {
  name: "voice models" | "espeak-ng" | "speaker" | "microphone";
  ok: boolean;
  /** What was found and, if that is bad, what to do. */
  detail: string;
}

const recordingMs = 1_000;
const playingMaxMs = 5_000;

/** Plays a tone and records a second, which it does not keep. Takes ALSA names; `none` skips one. Never rejects. */
export function checkAudio({ microphone = "default", speaker = "default" } = {}): Promise<AudioCheck[]> {
  return Promise.all([
    checkModels(),
    checkEspeak(),
    ...(speaker === "none" ? [] : [checkSpeaker(speaker)]),
    ...(microphone === "none" ? [] : [checkMicrophone(microphone)]),
  ]);
}

function checkModels(): AudioCheck {
  const missing = Object.values(voiceModels).filter((alias) => !pathsIfPresent(alias));
  const detail =
    missing.length > 0 ? `Some are missing. Run "bridle models pull ${missing.join(" ")}".` : "All are here.";
  return { name: "voice models", ok: missing.length === 0, detail };
}

function checkEspeak(): Promise<AudioCheck> {
  return new Promise((resolve) => {
    execFile("espeak-ng", ["--version"], (error) => {
      const detail = error ? 'Speaking needs it. Run "sudo apt install espeak-ng".' : "It is installed.";
      resolve({ name: "espeak-ng", ok: !error, detail });
    });
  });
}

async function checkSpeaker(device: string): Promise<AudioCheck> {
  const player = play(device);
  player.write(joinSamples([tones.listening, tones.done, tones.listening, tones.done]));
  player.finish();
  void sleep(playingMaxMs, undefined, { ref: false }).then(player.kill);
  const problem = await player.ended;
  const detail = problem
    ? `Cannot play on "${device}" (${problem}). "aplay -L" lists the names for voice.speaker.`
    : `Played a tone on "${device}".`;
  return { name: "speaker", ok: !problem, detail };
}

async function checkMicrophone(device: string): Promise<AudioCheck> {
  const failed = (detail: string): AudioCheck => ({ name: "microphone", ok: false, detail });
  let sound: Float32Array = new Float32Array();
  const recording = record(device, (samples) => {
    sound = joinSamples([sound, samples]);
    if (sound.length >= samplesIn(recordingMs)) recording.kill();
  });
  const problem = await recording.ended;
  if (sound.length < samplesIn(recordingMs)) {
    return failed(
      `Cannot record from "${device}" (${problem}). "arecord -L" lists the names for voice.microphone.`,
    );
  }
  if (sound.every((sample) => sample === sound[0])) {
    return failed(`"${device}" gives pure silence. Unmute it, or raise its capture level with alsamixer.`);
  }
  if (sound.filter((sample) => Math.abs(sample) > 0.99).length > sound.length / 20) {
    return failed(`"${device}" is overloaded. Lower its capture level with alsamixer.`);
  }
  const levelDb = Math.round(10 * Math.log10(meanSquare(sound)));
  return { name: "microphone", ok: true, detail: `"${device}" records, at ${levelDb} dB of full scale.` };
}
