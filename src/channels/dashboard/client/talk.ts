/** Push-to-talk. Browsers offer the microphone only over HTTPS or on the board itself. */
const sampleRate = 16_000;
const recordingMaxMs = 25_000;

export interface Recording {
  finish(): void;
  wav: Promise<Blob>;
}

export async function record(): Promise<Recording> {
  const microphone = await navigator.mediaDevices.getUserMedia({ audio: true });
  const recorder = new MediaRecorder(microphone);
  let limit = 0;
  const recorded = new Promise<Blob>((resolve, reject) => {
    recorder.ondataavailable = ({ data }) => resolve(data);
    // A recording that is cut short may have lost the "for two minutes", so it is dropped.
    limit = window.setTimeout(
      () => reject(new Error("That was too long, so it was not sent.")),
      recordingMaxMs,
    );
  }).finally(() => {
    clearTimeout(limit);
    for (const track of microphone.getTracks()) track.stop();
  });
  recorder.start();
  const wav = recorded.then(async (recording) => {
    const decoded = await new OfflineAudioContext(1, 1, sampleRate).decodeAudioData(
      await recording.arrayBuffer(),
    );
    return wavOf(decoded.getChannelData(0));
  });
  return { finish: () => recorder.stop(), wav };
}

/** Mono 32-bit float, which needs no conversion. */
function wavOf(samples: Float32Array<ArrayBuffer>): Blob {
  const { byteLength } = samples;
  const [u16, u32] = [Uint16Array.of.bind(Uint16Array), Uint32Array.of.bind(Uint32Array)];
  const format = ["fmt ", u32(16), u16(3, 1), u32(sampleRate, 4 * sampleRate), u16(4, 32)];
  return new Blob(["RIFF", u32(36 + byteLength), "WAVE", ...format, "data", u32(byteLength), samples], {
    type: "audio/wav",
  });
}
