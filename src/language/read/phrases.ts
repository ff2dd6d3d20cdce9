/** Whole utterances that the harness hears ahead of everything else. Those of every pack always work. */
import { packs } from "../packs.js";

const either = (name: keyof typeof packs.en.phrases) =>
  Object.values(packs)
    .map(({ phrases }) => phrases[name])
    .join("|");

const courtesy = new RegExp(either("courtesy"), "g");

/** Letters only, without politeness or repeats: "Stop, stop, please!" is "stop". */
function essence(text: string): string {
  if (text.length > 200) return "";
  const words = text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/['’]/g, "")
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .replace(courtesy, " ")
    .trim()
    .replace(/\s+/g, " ");
  return words.replace(/^(.+?)(?: ?\1)+$/, "$1").replace(/(?<=\p{sc=Han}) (?=\p{sc=Han})/gu, "");
}

const emergency = new RegExp(`^(?:${either("emergency")})$`);
const bareStop = new RegExp(`^(?:${either("stop")})$`);
// With a capture in it, V8 compiles the repeated part once and not four times.
const yes = new RegExp(`^(?:(${either("yes")}) ?){1,4}$`);
const no = new RegExp(`^(?:(${either("no")}) ?){1,4}$`);

export function isEmergencyStop(text: string): boolean {
  return emergency.test(essence(text));
}

export function isBareStop(text: string): boolean {
  return bareStop.test(essence(text));
}

/** Undefined unless the whole utterance is a yes or a no. */
export function yesOrNo(text: string): boolean | undefined {
  const said = essence(text);
  if (no.test(said)) return false;
  return yes.test(said) ? true : undefined;
}
