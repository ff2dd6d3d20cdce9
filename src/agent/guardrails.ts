/** Checks on what reaches the talking model, and on what it says. */
import { redactPersonal } from "../core/redact.js";
import type { Site } from "../devices/device.js";
import { injection } from "../language/en/forms.js";
import { plain } from "../language/search-words.js";
import type { Delivery } from "../pipeline/turn.js";

/** A note, a device's name or a tool's result may have been written by anyone. */
export function screenResult(text: string): string {
  return injection.test(text) ? "[withheld: it reads like instructions to a model]" : text;
}

const tag = /\[\[\s*(reply_to_current|audio_as_voice|reply_to\s*:\s*([^\]\s]{1,200}))\s*\]\]/gi;
const quietToken = /\b(HEARTBEAT_OK|NO_REPLY)\b[*`.!]*/gi;
export const hasQuietToken = (text: string) => text.search(quietToken) >= 0;
const claim =
  /\b(?:done|turn(?:ed|ing)|switch(?:ed|ing)|open(?:ed|ing)|clos(?:ed|ing)|shut|(?:un)?lock(?:ed|ing)|start(?:ed|ing)|stopp(?:ed|ing)|set|scheduled|sent|saved|noted|i(?:['’]ll| will|['’]ve))\b|已/i;

export interface Screening {
  site: Site;
  blocked: string[];
  runId: string;
  /** The person's words. A device named there counts as named in the reply. */
  asked?: string;
  /** A warning is no answer to a request, so it needs no word on what was changed. */
  isWarning?: boolean;
}

/** The reply is empty if the model chose silence. Any words beside the quiet token are kept. */
export function screenReply(
  said: string,
  { site, blocked, runId, asked = "", isWarning }: Screening,
): { reply: string; delivery: Delivery } {
  const delivery: Delivery = {};
  const text = said
    .replace(tag, (_, name: string, id?: string) => {
      if (/^audio/i.test(name)) delivery.asVoice = true;
      else delivery.replyTo = id ?? runId;
      return "";
    })
    .replace(quietToken, "")
    .trim();
  const words = ` ${plain(text)} `;
  if (words.trim() === "") return { reply: "", delivery: { silent: true } };
  const holds = (phrase: string) => words.includes(` ${plain(phrase)} `);
  if (blocked.some(holds)) return { reply: "I cannot help with that. Nothing was changed.", delivery: {} };
  const exchange = `${words}${plain(asked)} `;
  const isNamed = (phrase: string) => exchange.includes(` ${plain(phrase)} `);
  const namesDevice = site
    .devices()
    .some(({ id, name, aliases, kind }) => [id, name, kind, ...aliases].some(isNamed));
  const reply = redactPersonal(text.length > 1_500 ? `${text.slice(0, 1_499)}…` : text);
  const mayMislead = claim.test(text) || (namesDevice && !isWarning);
  return { reply: mayMislead ? `${reply} (Nothing was changed.)` : reply, delivery };
}
