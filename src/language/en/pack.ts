import type { Pack } from "../pack.js";
import { needs } from "./needs.js";
import { nouns } from "./nouns.js";
import { replies } from "./replies.js";
import { spelling } from "./spelling.js";
import { times } from "./times.js";
import { values } from "./values.js";
import { words } from "./words.js";

export const en: Pack = {
  spelling,
  lexicons: [words, nouns, needs, values, times],
  timeOrder: [
    [/\bhalf (?=\d)/g, "half past "],
    [/\bbut (?=(?:every )?[wm]\d)/g, "except "],
    [/\bbut /g, ""],
  ],
  phrases: {
    courtesy: String.raw`\b(?:please|pls|plz|thanks|thank you|hey|bridle|right now|now|immediately|at once|quick|quickly|just|oh|um|uh|er|well)\b`,
    emergency:
      "(?:(?:can|could|would|will) you )?(?:(?:(?:press|hit|do|trigger|activate|engage) )?(?:the |an )?(?:emergency (?:stop|shutdown|shut down|shutoff|shut off|off)|e ?stop)|(?:stop )*(?:stop|halt) (?:everything|it all|all|all devices)|(?:everything|all) stop)",
    stop: "(?:(?:no|ok|okay|wait|whoa) )*(?:stop|halt)(?: it| that)?",
    yes: "yes|yeah|yep|yup|y|aye|sure|ok|okay|alright|all right|fine|correct|thats right|thats correct|confirm|confirmed|i confirm|approve|approved|i approve|affirmative|go ahead|go on|go for it|do it|do that|do|proceed|of course|absolutely|certainly|definitely|sounds good",
    no: "(?:actually )?(?:no|nope|nah|n|negative|dont|do not|dont do it|dont do that|do not do it|do not do that|cancel|cancel it|cancel that|never mind|nevermind|forget it|leave it|no way|not|not yet|deny|denied|reject|abort|wrong|thats wrong|neither|neither of them|neither one|none|none of them)",
  },
  replies,
};
