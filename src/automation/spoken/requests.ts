/** Whole utterances about automations. These patterns give the form; the tool decides whether anything answers to the words. */
import { dayMs } from "../../core/duration.js";
import { plainDurationMs } from "../../language/timing.js";
import { textOf, toWords } from "../../language/words.js";

export const managingOps = ["next", "explain", "cancel", "pause", "resume", "skip"] as const;
export type ManagingOp = (typeof managingOps)[number];

export interface Request {
  op: ManagingOp | "change" | "list";
  about: string;
  /** For how long, or which days. */
  when?: string;
  /** The same words could be a command to a device, so they must name an automation as such. */
  needsSort?: boolean;
  /** It can only call off something that was to happen once. */
  isOfPending?: boolean;
}

const opening =
  /^(?:(?:please|ok|okay|actually|oh|no|wait|sorry|right|well|hey|bridle|and|so|just|hmm|um|now|on second thoughts?|i changed my mind|i have changed my mind|change of plans?|can you|could you|would you|you can|let's|i want to|i would like to|hang on|hold on|(?<!.)from now on|in future|oops|better|you know what|in fact|thinking about it|come to think of it|we can|we should|you should|alright|all right|yeah|er|uh) )+/;
const closing =
  /(?: (?:please|thanks|thank you|now|then|after all|instead|for me|actually|though|mate|cheers))+$/;
const day =
  "(?:today|tonight|tomorrow|(?:on |this |next )?(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:this|the|at the|over the) weekend|this (?:morning|afternoon|evening))(?: morning| evening| night)?";
const days = `${day}(?: and ${day})*`;
const length = "(?:for|until|till|over|this|all) .+";
const it = "(?:it|that|them|this|those)";

const forms: [Request["op"], string, needs?: boolean | "pending"][] = [
  [
    "list",
    `how (?:long|much (?:longer|time))(?: (?:is|has|have|does|do|will|${it}|there|got|left|to go|run|remains?|remaining))*(?: (?:on|for|until|till|before) .+)?`,
  ],
  [
    "list",
    "(?:what|which|any|list|show(?: me)?|are there any)(?: the| my| all)* timers(?: (?:are|do|i|we|have|got|running|set|active|there))*",
  ],
  [
    "list",
    "what (?:is|have (?:i|we)(?: got)?|do (?:i|we) have) (?:set up|scheduled|planned|programmed)(?: (?:for|on) (?!to(?:day|night|morrow))(?<about>.+))?",
  ],
  ["list", "(?:查看|列出)?(?:现在)?(?:有哪些|有什么|所有的?)(?:定时任务|定时|规则|自动化)"],
  ["next", "(?:接下来|下一个|下次)(?:要|会)?(?:执行|运行|做)?(?:的?是)?(?:什么|哪个)"],
  ["skip", "跳过(?<when>今天|明天|后天|今晚)?的?(?<about>.*)"],
  ["pause", "暂停(?<about>.*(?:定时|规则|自动化)(?:任务)?)(?<when>.+)?"],
  ["resume", "恢复(?<about>.*(?:定时|规则|自动化)(?:任务)?)"],
  ["cancel", "(?:取消|删除|删掉)(?<about>.*)"],
  ["cancel", "把(?<about>.+)(?:取消|删除|删)掉?了?"],
  ["change", "改(?:成|到|为)(?<when>.+)"],
  [
    "next",
    "what (?:is |will |does )?(?:due to |going to |set to |scheduled to )?(?:runs?|happens?|happening|due|comes?|coming|up|scheduled)(?: up)? next",
  ],
  ["next", "what is (?:the )?next(?: (?:on the )?(?:schedule|automation|run|timer|scheduled \\w+))"],
  ["next", "when is the next (?<about>.+)"],
  [
    "next",
    "(?:when|what time) (?:does|do|will|is|are) (?<about>.+?) (?:next )?(?:(?:due|going|set) to )?(?:due|run|running|start(?:ing)?|stop(?:ping)?|open(?:ing)?|clos(?:e|ing)|(?:come|coming|go|going|turn|turning|switch|switching) (?:on|off)|happen|scheduled)(?: next| again)?",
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
  ["skip", `not (?<when>${days})(?: though)?`],
  [
    "skip",
    `(?:leave out|miss(?: out)?|do not bother with|do not do|no need for) (?<when>${days})(?:'s)?(?: (?<about>.+))?`,
  ],
  [
    "skip",
    `(?:do not (?:do|bother with)|give|cancel) (?<about>.+?) (?:a miss )?(?:just )?(?:for )?(?<when>${days})`,
    true,
  ],
  ["skip", "skip (?:the )?next (?<about>.+)"],
  ["skip", "skip (?<about>.+?) (?:once|this time|this once|next time)"],
  ["skip", `skip (?<about>${it})`],
  ["pause", `(?:skip|no|do not(?: run)?) (?<about>.+?) (?<when>${length})`],
  [
    "pause",
    `(?:pause|suspend|disable|snooze|hold off(?: on)?|deactivate|turn off|switch off|stop) (?<about>.+?)(?: (?<when>${length}))`,
    true,
  ],
  ["pause", "(?:pause|suspend|disable|snooze|deactivate|turn off|switch off) (?<about>.+)", true],
  ["pause", `(?:suspend|put) (?<about>${it})(?: on hold)(?: (?<when>${length}))?`],
  ["pause", `(?:put|turn|switch) (?<about>.+?) (?:on hold|off)(?: (?<when>${length}))?`, true],
  [
    "resume",
    "(?:resume|unpause|re ?enable|enable|reactivate|restart|reinstate|restore|bring back|(?:carry on|go back to|continue)(?: with)?|start|turn(?: back)? on|switch(?: back)? on) (?<about>.+?)(?: back)?(?: up)?(?: again)?",
    true,
  ],
  ["resume", "(?:turn|switch|put) (?<about>.+?) (?:back )?on(?: again)?", true],
  [
    "cancel",
    "(?:cancel|delete|remove|scrap|scratch|bin|ditch|abort|undo|erase|disregard|ignore|forget(?: about)?|get rid of|call off|never ?mind(?: about| with)?|do not bother(?: with| about)?|do not worry about|no need (?:to|for)|take (?:off|out|away)|axe|nix|belay|dump|lose|stop doing|quit doing) (?<about>.+)",
  ],
  [
    "cancel",
    "(?:cancel|never ?mind|do not bother|do not do (?:that|it)(?: any ?more)?|stop doing that|call (?:it|that) off|undo|no need|i take (?:it|that) back|(?:leave|keep) (?:it|them)(?: (?:as|how) (?:it is|they are)| alone| be)?|not any ?more|forget i (?:said|asked)(?: that| anything)?)",
  ],
  [
    "cancel",
    "(?:(?:i|we) (?:do not|no longer) (?:want|need)|do not|no more|stop) (?<about>.+?) (?:any ?more|any longer|automatically|every (?:day|morning|evening|night))",
  ],
  [
    "cancel",
    "(?:stop|kill|drop|clear|end|wipe|i do not (?:need|want)|we do not (?:need|want)) (?<about>.+?)(?: any ?more)?",
    true,
  ],
  ["cancel", "(?:take|get) (?<about>.+?) off the (?:schedule|timer|list)"],
  ["cancel", "(?<about>.+?) (?:can go|is (?:no longer|not) needed(?: any ?more)?)", true],
  [
    "change",
    `(?:make ${it}|(?:change|move|push|set|switch|extend|cut|shorten|reduce|bump|raise|lower|put) ${it}(?: back| up| down)? to|i (?:meant?|said)|do ${it}|(?:let's )?say|rather|more like|${it} should be) (?<when>.+?)(?: not .+| in (?:all|total))?`,
  ],
  [
    "change",
    "(?:change|move|push|shift|reschedule|switch|bump|raise|lower|extend|shorten|cut|update|set) (?<about>.+?)(?: back| up| down)?(?: from \\S+(?: [ap]m)?)? to (?<when>.+)",
  ],
  ["change", `(?:bring|pull|move) ${it} (?<when>forward .+)`],
  ["change", "make (?<about>.+? (?:rule|schedule|timer|one|run|watering)) (?<when>.+)"],
  [
    "change",
    "(?:move|make|shift|start|do) (?<about>.+?) (?<when>(?:half an|an?|\\S+) \\S+ (?:later|earlier|sooner))",
  ],
  [
    "cancel",
    "stop (?:turning|switching|running|opening|closing) (?<about>.+? (?:at|every|each|in the|when|if) .+)",
  ],
  [
    "cancel",
    "do not(?: (?:turn|switch|start|run|open|close|shut|put|stop|lock|unlock) (?<about>.+))?",
    "pending",
  ],
  [
    "cancel",
    "(?:leave|keep) (?<about>.+?) (?:on|off|running|going|open|shut|closed|locked|unlocked|alone)",
    "pending",
  ],
];

/** Each gives a length that is added to what is under way, or by which what is to come is put off. */
const extras = [
  `(?:(?:i|we) (?:need|want) |give (?:me|us) |make it |(?:give|leave|keep|let|run) ${it}(?: (?:run|go|on|off|running|going|open|stay on|stay off))? )?(?:for )?(?:(?:another|an extra|a further) (?<a>.+?)|(?<b>.+? more \\w+)|(?<c>.+?) (?:more|longer|extra))`,
  `(?:add(?: on)?(?: another)?|(?:extend|delay|postpone|snooze) ${it}(?: by| for)?(?: another)?|(?:push|put|move) ${it} back(?: by)?(?: another)?) (?<a>.+?)(?: more)?(?: (?:on )?to ${it}| on)?`,
  "再(?:加|开|来|延长)?(?<a>.+)",
].map((source) => new RegExp(`^${source}$`));

export function extraIn(whole: string): string | undefined {
  const said = whole.replace(/\banother (?=(?:second|minute|hour)$)/, "another 1 ");
  const lengths = extras.flatMap((pattern) => Object.values(pattern.exec(said)?.groups ?? {}));
  return lengths.find(
    (length) => length && (plainDurationMs(length) || toWords(length).every(({ number }) => number)),
  );
}
const patterns = forms.map(([op, source, needs]) => ({ op, pattern: new RegExp(`^${source}$`), needs }));

export function isDaysLong(when = ""): boolean {
  return (
    /^(until|till|over|this|all) |\b(?:week|weekend|today)$/.test(when) ||
    (plainDurationMs(when) ?? 0) >= dayMs
  );
}

/** In lower case, without punctuation or courtesies. */
export function plainly(utterance: string): string {
  return textOf(toWords(utterance)).replaceAll(" 's", "'s").replace(opening, "").replace(closing, "");
}

const remark =
  /^(?:i (?:will|am|have)|we (?:will|are|have)|it (?:is|has|will)|they (?:are|have)|there is|that is)\b(?!.*\b(?:want|need|like|instead|if|when|unless)\b)/;

/** The same, without a reason that stands apart from it: "we are away, skip tomorrow". */
export function withoutRemarks(utterance: string): string {
  const clauses = utterance
    .split(/[,;.!—–] | (?:so|because|as|since) (?=(?:skip|cancel|pause|no|do|i|we|it)\b)/i)
    .filter((clause) => !remark.test(plainly(clause)));
  // In "we are shut tomorrow, so skip it", the reason holds the day.
  const named = new RegExp(`\\b${days}\\b`).exec(plainly(utterance))?.[0];
  const said = plainly(clauses.join(", "));
  return named && /^skip\b/.test(said) && !said.includes(named) ? `${said} ${named}` : said;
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
