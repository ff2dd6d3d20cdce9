import { BridleError } from "../../core/errors.js";
import { flag } from "../../core/schemas.js";
import type { Runtime } from "../../harness/runtime.js";
import { askSchema } from "../../harness/turns.js";
import { voiceFeature } from "../voice/feature.js";
import { readBody } from "./body.js";
import { defineRoute, type Route } from "./route.js";

export const voiceRoutes: Route[] = [
  defineRoute({
    method: "POST",
    path: "/v1/voice",
    summary: "One spoken turn: a WAV file in; the transcript, the reply and its sound out",
    query: askSchema.omit({ text: true }).extend({ speak: flag.default(true) }),
    async handle({ runtime, request, response, caller, key, query: { speak, ...place } }) {
      const voice = voiceOf(runtime);
      const { tooLong, wavBytesMax } = await import("../../voice/audio/wav.js");
      const wav = await readBody(request, response, wavBytesMax).catch((error: BridleError) => {
        throw error.code === "too_large" ? new BridleError("too_large", tooLong) : error;
      });
      return voice.answerClip(wav, { ...place, caller, key }, speak);
    },
  }),
];

function voiceOf(runtime: Runtime) {
  const voice = runtime.feature(voiceFeature);
  if (voice) return voice;
  throw new BridleError(
    "not_found",
    'Voice is off. To take recordings, add "voice: { microphone: none }" to the config.',
  );
}
