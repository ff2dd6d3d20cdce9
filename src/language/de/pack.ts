import type { Pack } from "../pack.js";
import { replies } from "./replies.js";
import { spelling } from "./spelling.js";
import { times } from "./times.js";
import { words } from "./words.js";

export const de: Pack = {
  spelling,
  lexicons: [words, times],
  timeOrder: [
    // "Halb sieben" is half past six.
    [/\bhalf (?=\d)/g, "half to "],
    [/\b(\d\d?) (m\d+)/g, "$1th $2"],
    [/\bbefore (#\d+)$/, "$1 ago"],
  ],
  phrases: {
    courtesy: String.raw`\b(?:bitte|danke|sofort|jetzt|schnell|mal)\b`,
    emergency: "not ?(?:aus|halt|stopp?)|alles (?:stoppen|anhalten|stopp)|stopp(?:e)? alles",
    stop: "stopp|anhalten|aufhören|hör auf",
    yes: "ja|jawohl|jo|genau|richtig|klar|gerne?|einverstanden|in ordnung|mach das|bestätigen",
    no: "nein|nee|nö|abbrechen|lieber nicht|doch nicht|lass es|keins",
  },
  replies,
};
