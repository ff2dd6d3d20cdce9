/** Questions about the past that code can read whole. They need no model, and none can misread them. */
import { inDigits } from "../language/digits.js";
import type { Scene, Understanding } from "../language/understanding.js";
import type { Services } from "../pipeline/layer.js";

const opening =
  /^(?:(?:please|hey|ok|so|and|can you|could you),? )*(?:what|when|who|where|(?:for |by )?how|did|has|have|was|were|is|are|any|show|give|tell|summari[sz]e|total|average|(?:high|low)est|m(?:ax|in)|peak)|\b(?:trend|history)\b/i;
const pastness =
  /\b(?:was|were|did|has|have|ago|today|yesterday|last|past|since|this|\w{3,}est|history|trend\w*|(?:go|ris|fall|dropp|climb)ing|been|who)\b/i;

export async function pastQuestion(
  said: string,
  scene: Scene,
  { language, site, clock }: Pick<Services, "language" | "site" | "clock">,
): Promise<(Understanding & { kind: "calls" }) | undefined> {
  if (!opening.test(said) || !pastness.test(said)) return undefined;
  // "Have the fan come on at five" gives an order.
  const order = /\?\s*$/.test(said) ? undefined : language.match(said, scene);
  if (order?.kind === "calls" && order.calls.some(({ tool }) => tool === "automate")) return undefined;
  const { readQuestion } = await import("../telemetry/questions/question.js");
  const names = site.devices().flatMap(({ name, aliases }) => [name, ...aliases]);
  const asked = readQuestion(inDigits(said), names, clock.wallMs());
  if (!asked) return undefined;
  const { subjects, ...terms } = asked;
  for (const subject of subjects) {
    const read = language.match(`what is ${subject}`, scene);
    const [call, more] = read?.kind === "calls" ? read.calls : [];
    if (read?.kind !== "calls" || call?.tool !== "read" || more) continue;
    const { devices } = read;
    const calls = [
      terms.statistic === "who"
        ? { tool: "explain", input: { devices } }
        : { tool: "history", input: { ...call.input, ...terms } },
    ];
    return { kind: "calls", calls, devices, actions: [] };
  }
  return undefined;
}
