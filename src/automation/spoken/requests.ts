/** Whole utterances about automations. These patterns give the form; the tool decides whether anything answers to the words. */
import { dayMs } from "../../core/duration.js";
import { plainDurationMs } from "../../language/timing.js";
import { textOf, toWords } from "../../language/words.js";

export const managingOps = ["next", "explain", "cancel", "pause", "resume", "skip"] as const;
export type ManagingOp = (typeof managingOps)[number];

export interface Request {
  op: ManagingOp | "change";
  about: string;
  /** For how long, or which days. */
  when?: string;
  /** The same words could be a command to a device, so they must name an automation as such. */
  needsSort?: boolean;
  /** It can only call off something that was to happen once. */
  isOfPending?: boolean;
}

const opening =
  /^(?:(?:please|ok|okay|actually|oh|no|wait|sorry|right|well|hey|bridle|and|so|just|hmm|um|now|on second thoughts?|i changed my mind|i have changed my mind|change of plans?|can you|could you|would you|you can|let's|i want to|i would like to) )+/;
const closing = /(?: (?:please|thanks|thank you|now|then|after all|instead|for me|actually))+$/;
const day =
  "(?:today|tonight|tomorrow|(?:on |this |next )?(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:this|the) weekend)";
const days = `${day}(?: and ${day})*`;
const length = "(?:for|until|till) .+";

const forms: [Request["op"], string, needs?: boolean | "pending"][] = [
  [
    "next",
    "what (?:is |will |does )?(?:due to |going to |set to |scheduled to )?(?:runs?|happens?|happening|due|comes?|coming|up|scheduled)(?: up)? next",
  ],
  ["next", "what is (?:the )?next(?: (?:on the )?(?:schedule|automation|run|timer|scheduled \\w+))"],
  ["next", "when is the next (?<about>.+)"],
  [
    "next",
    "when (?:does|do|will|is|are) (?<about>.+?) (?:next )?(?:due|run|running|start|come on|go off|happen|scheduled)(?: next| again)?",
  ],
  ["explain", "(?:explain|describe|tell me about) (?<about>.+)", true],
  ["explain", "what does (?<about>.+) do", true],
  [
    "explain",
    "(?:why )?did (?:not )?(?<about>.+?) (?:not )?(?:run|fire|work)(?: today| last night| this morning)?",
    true,
  ],
  ["skip", `skip (?<when>${days})(?:'s)?(?: (?<about>.+))?`],
  ["skip", `(?:skip|no|cancel) (?<about>.+?) (?:just )?(?:for )?(?<when>${days}) only`],
  ["skip", `(?:skip|no|do not(?: run)?) (?<about>.+?) (?:just )?(?:for )?(?<when>${days})`],
  ["skip", `cancel (?:just )?(?<when>${days})'s (?<about>.+)`],
  ["skip", "skip (?:the )?next (?<about>.+)"],
  ["skip", "skip (?<about>.+?) (?:once|this time|this once|next time)"],
  ["pause", `(?:skip|no|do not(?: run)?) (?<about>.+?) (?<when>${length})`],
  [
    "pause",
    `(?:pause|suspend|disable|snooze|hold off(?: on)?|deactivate|turn off|switch off|stop) (?<about>.+?)(?: (?<when>${length}))`,
    true,
  ],
  ["pause", "(?:pause|suspend|disable|snooze|deactivate|turn off|switch off) (?<about>.+)", true],
  ["pause", `(?:put|turn|switch) (?<about>.+?) (?:on hold|off)(?: (?<when>${length}))?`, true],
  [
    "resume",
    "(?:resume|unpause|re ?enable|enable|reactivate|restart|turn(?: back)? on|switch(?: back)? on) (?<about>.+?)(?: again)?",
    true,
  ],
  ["resume", "(?:turn|switch|put) (?<about>.+?) (?:back )?on(?: again)?", true],
  [
    "cancel",
    "(?:cancel|delete|remove|scrap|scratch|bin|ditch|abort|undo|erase|disregard|ignore|forget(?: about)?|get rid of|call off|never ?mind(?: about)?|do not bother(?: with)?|do not worry about|no need (?:to|for)) (?<about>.+)",
  ],
  [
    "cancel",
    "(?:cancel|never ?mind|do not bother|do not do (?:that|it)(?: any ?more)?|stop doing that|call (?:it|that) off|undo)",
  ],
  [
    "cancel",
    "(?:do not|no more|stop) (?<about>.+?) (?:any ?more|any longer|automatically|every (?:day|morning|evening|night))",
  ],
  [
    "cancel",
    "(?:stop|kill|drop|clear|end|wipe|i do not (?:need|want)|we do not (?:need|want)) (?<about>.+?)(?: any ?more)?",
    true,
  ],
  [
    "change",
    "(?:make (?:that|it)|(?:change|move|push) (?:that|it)(?: back)? to|better make (?:that|it)|i meant?|do (?:that|it)|let's say) (?<when>.+)",
  ],
  ["change", "(?:change|move|push|shift|reschedule) (?<about>.+?)(?: back)? to (?<when>.+)"],
  [
    "cancel",
    "stop (?:turning|switching|running|opening|closing) (?<about>.+? (?:at|every|each|in the|when|if) .+)",
  ],
  [
    "cancel",
    "do not(?: (?:turn|switch|start|run|open|close|shut|put|stop|lock|unlock) (?<about>.+))?",
    "pending",
  ],
];
const patterns = forms.map(([op, source, needs]) => ({ op, pattern: new RegExp(`^${source}$`), needs }));

export function isDaysLong(when = ""): boolean {
  return /^(until|till) /.test(when) || (plainDurationMs(when) ?? 0) >= dayMs;
}

/** In lower case, without punctuation or courtesies. */
export function plainly(utterance: string): string {
  return textOf(toWords(utterance)).replaceAll(" 's", "'s").replace(opening, "").replace(closing, "");
}

const remark =
  /^(?:i (?:will|am|have)|we (?:will|are|have)|it (?:is|has|will)|they (?:are|have)|there is|that is)\b(?!.*\b(?:want|need|like|instead|if|when|unless)\b)/;

/** The same, without a reason that stands apart from it: "we are away, skip tomorrow". */
export function withoutRemarks(utterance: string): string {
  const clauses = utterance.split(/[,;.!—–] /).filter((clause) => !remark.test(plainly(clause)));
  return plainly(clauses.join(", "));
}

/** Every way to read it, likeliest first. */
export function requestsIn(said: string): Request[] {
  return patterns.flatMap(({ op, pattern, needs }) => {
    const found = pattern.exec(said);
    return found
      ? [
          {
            op,
            about: found.groups?.about ?? "",
            when: found.groups?.when,
            needsSort: needs === true,
            isOfPending: needs === "pending",
          },
        ]
      : [];
  });
}
