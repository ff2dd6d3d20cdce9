/** Push-to-talk. Browsers offer the microphone only over HTTPS or on the board itself. */
import { request } from "./api.js";
import { addLine, awaitReply, session } from "./chat.js";
import { attempt, byId } from "./dom.js";

const sampleRate = 16_000;
const recordingMaxMs = 25_000;

export function startTalk(): void {
  const button = byId<HTMLButtonElement>("talk");
  button.hidden = !navigator.mediaDevices;
  let recorder: MediaRecorder | undefined;
  const show = (isRecording: boolean) =>
    Object.assign(button, { ariaPressed: String(isRecording), textContent: isRecording ? "Done" : "Talk" });

  button.onclick = attempt(async () => {
    if (recorder?.state === "recording") return recorder.stop();
    const microphone = await navigator.mediaDevices.getUserMedia({ audio: true });
    const own = new MediaRecorder(microphone);
    recorder = own;
    // A recording that is cut short may have lost the "for two minutes", so it is dropped.
    const limit = window.setTimeout(() => {
      own.ondataavailable = () => addLine("reply", "That was too long, so it was not sent.");
      own.stop();
    }, recordingMaxMs);
    own.ondataavailable = ({ data }) => void awaitReply(send(data, addLine("said", "…")));
    own.onstop = () => {
      window.clearTimeout(limit);
      for (const track of microphone.getTracks()) track.stop();
      show(false);
    };
    own.start();
    show(true);
  });
}

async function send(recording: Blob, said: HTMLElement): Promise<string> {
  const decoded = await new OfflineAudioContext(1, 1, sampleRate).decodeAudioData(
    await recording.arrayBuffer(),
  );
  const response = await request(`/v1/voice?session=${session}`, {
    method: "POST",
    body: wavOf(decoded.getChannelData(0)),
  });
  const { transcript, reply, audio } = await response.json();
  said.textContent = transcript;
  if (audio) new Audio(`data:audio/wav;base64,${audio}`).play().catch(() => {});
  return reply;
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
