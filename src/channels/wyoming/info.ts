import { voiceModels } from "../../voice/models.js";

/** Home Assistant offers a service only to pipelines whose language it lists. */
const understood = ["en", "de", "zh"];
const spoken = ["en"];

/** The answer to `describe`: a conversation agent, speech to text and text to speech. */
export function serviceInfo(siteName: string) {
  const named = (name: string, description: string) => ({
    ...{ name, description, installed: true, version: null },
    attribution: { name: "Bridle", url: "" },
  });
  const program = named("Bridle", `Bridle at ${siteName}`);
  return {
    handle: [
      {
        ...program,
        models: [{ ...named("bridle", "Bridle"), languages: understood }],
        supports_home_control: true,
      },
    ],
    asr: [{ ...program, models: [{ ...named("moonshine", "Moonshine"), languages: spoken }] }],
    tts: [{ ...program, voices: [{ ...named(voiceModels.voice, "LJ Speech"), languages: spoken }] }],
  };
}
