/** Roundabout ways of putting a time, turned into the plain ways that the matcher knows. */
import { plainDurationMs } from "../timing.js";
import { toWords } from "../words.js";

type Rewording = [RegExp, (...groups: string[]) => string | undefined];

const length = String.raw`((?:[\w.-]+ ){1,6}?(?:sec(?:ond)?|min(?:ute)?|hour|hr)s?(?: and a half)?)`;
const thenEnd = `,? (?:and then|then|and|before you) (?:(?:turn|switch|shut) (?:it|them) (?:off|down)|(?:stop|kill|cut|close|shut) (?:it|them)|stop|off)`;
const repeats = /\b(?:every|each|daily|nightly|week(?:day|end)s?|\w+days|when|whenever|if)\b/i;

/** Splits "the fan another two minutes" where its length begins. */
function lengthIn(text: string): { head: string; seconds: number } | undefined {
  const words = text.split(" ");
  for (let at = 1; at < words.length; at++) {
    const durationMs = plainDurationMs(words.slice(at).join(" "));
    if (durationMs) return { head: words.slice(0, at).join(" "), seconds: durationMs / 1_000 };
  }
  return undefined;
}

function prolonged(verb: string, middle: string, isEnded: boolean, isMore: boolean): string | undefined {
  const { head = "", seconds } = lengthIn(middle) ?? {};
  const [, name, state] =
    /^(.+?)(?: (?:(?:stay|keep|carry on|go on) )?(run|running|on|going|go|open|(?:turn|spinn|pump|blow|mix|heat|work|flow|fill)ing))?$/i.exec(
      head,
    ) ?? [];
  const isExtra = isMore || /\b(?:another|more|extra|further)\b/i.test(middle);
  const isClear = name && (state !== undefined || ((isEnded || isExtra) && /^give$/i.test(verb)));
  const another = isExtra && !isEnded ? "another " : "";
  return isClear
    ? `keep ${name} ${state === "open" ? "open" : "on"} for ${another}${seconds} seconds`
    : undefined;
}

/** A repeat that starts at once, as "three times, a minute apart" and "a minute on, five off" do. */
function series(command: string, everyMs: number | undefined, count?: number): string | undefined {
  if (!everyMs || (count !== undefined && !(count >= 2))) return undefined;
  const lastsMs = count && (count - 1) * everyMs + Math.min(everyMs / 2, 60_000);
  return `${command} every ${everyMs / 1_000} seconds starting now${lastsMs ? ` for the next ${lastsMs / 1_000} seconds` : ""}`;
}

const countOf = (said = "") => (/^twice$/i.test(said) ? 2 : (toWords(said)[0]?.number ?? 0));

const rewordings: Rewording[] = [
  [
    /^((?:the|my|our) .+?) (?:mustn'?t|shouldn'?t|can'?t|(?:must|should) (?:not|never)) (.+ it does\b.*)/i,
    (subject, rest) => `do not let ${subject} ${rest}`,
  ],
  [
    /^(.*\b(?:in|for|at|every|after)) ([\w:.-]+)((?: ?[ap]m| (?:sec|second|min|minute|hour)s?)?),? (?:(?:no|sorry|wait|actually|i mean|make (?:that|it)|rather),? )+(?:(?:in|for|at|every|after) )?([\w:.-]+)((?: ?[ap]m| (?:sec|second|min|minute|hour)s?)?)$/i,
    (command, first, unit = "", second = "", ownUnit) =>
      countOf(first) && countOf(second.replace(/:.*/, ""))
        ? `${command} ${second}${ownUnit || (/[ap]m$/i.test(second) ? "" : unit)}`
        : undefined,
  ],
  [
    /^(.*?)\b(?:in (?:the )?(?:case|event) of|at the first sign of) ((?:an? |any )?\w+)(.*)/i,
    (before, what, rest) => `${before}when there is ${what}${rest}`,
  ],
  [
    /^(?:do not|don'?t|never) let (.+?) (go|get|drop|fall|rise|climb|run|dip) ([^,;:]+?)(?:[,;:.]| -) (?:(?:if it does),? (.+)|(.+?),? (?:if|when) it does)$/i,
    (subject, verb, bound, after, before) =>
      `if ${subject} ${verb === "go" ? "goes" : `${verb}s`} ${bound}, ${after ?? before}`,
  ],
  [
    /^(?!.*\b(?:if|when|whenever|while|until|unless|once|as)\b)(.*\b(?:on|off|open|closed?|shut|again) (?:above|below|over|under) -?\d.*)/i,
    (whole = "") =>
      whole.replace(
        /\b(on|off|open|closed?|shut|again) (?=(?:above|below|over|under) -?\d)/gi,
        "$1 when it goes ",
      ),
  ],
  [
    new RegExp(
      `^(.+?),? (twice|\\w+ times),? (?:(?:with )?${length} (?:apart|between(?: each)?)|every ${length})$`,
      "i",
    ),
    (command = "", count, apart, every) =>
      series(command, plainDurationMs(apart ?? every ?? ""), countOf(count)),
  ],
  [
    new RegExp(`^(?:cycle|run|pulse) (.+?)[,:]? ${length} on,? (?:and |then )?${length} off$`, "i"),
    (name, on = "", off = "") =>
      series(
        `run ${name} for ${on}`,
        (plainDurationMs(on) ?? Number.NaN) + (plainDurationMs(off) ?? Number.NaN),
      ),
  ],
  [
    /^(.+?) (?:right )?now,? and (?:then )?(?:again |once more )?((?:every|each|in|at) [^,]+?)(?: after that)?$/i,
    (command, later) => `${command} ${later} starting now`,
  ],
  [
    new RegExp(
      `^(?:give it|hang on|hold on|hold off|leave it|wait)(?: for)? ${length},? (?:and then|then|and|before you) (.+)`,
      "i",
    ),
    (wait = "", rest) => (plainDurationMs(wait) ? `in ${wait}, ${rest}` : undefined),
  ],
  [
    new RegExp(`^(let|leave|keep|give) (.+?)( more| longer)?(${thenEnd})?$`, "i"),
    (verb = "", middle = "", more, end) => prolonged(verb, middle, end !== undefined, more !== undefined),
  ],
  [
    /^(.+?),? (?:starting|beginning) ((?:in|at|tomorrow|tonight)\b.*)/i,
    (command, start) => (repeats.test(command ?? "") ? undefined : `${command} ${start}`),
  ],
  [
    /^(?:from now on|going forward|in future),? (.+)/i,
    (rest = "") => (repeats.test(rest) ? rest : /\bat\b/i.test(rest) ? `${rest} every day` : undefined),
  ],
  [
    /^(?:set(?: up)?|create|add|make) an? (?:new )?(?:timer|rule|schedule|automation)(?: to|:|,) (.*\b(?:in|at|after|every|each|when|whenever|if)\b.*)/i,
    (rest) => rest,
  ],
  [
    /^(?:schedule|set|program|have|make|get) (?!.*\b(?:alarm|timer|siren|buzzer)\b)(.+?) (?:to )?(?:(?:come|go|turn|switch|kick|shut) (on|off)|(start|run|stop|open|close)) (.*\b(?:in|at|after|every|each|when|whenever|if)\b.*)/i,
    (name, particle, verb, rest) =>
      particle ? `turn ${name} ${particle} ${rest}` : `${verb} ${name} ${rest}`,
  ],
  [
    /^((?:[^,]+, )?)((?:the|my|our) [^,]+?) (?:should|must|needs to|has to|is to|can) (?:(?:come|go|turn|switch|kick|shut|be) (on|off)|(start|run|stop|open|close|shut))(.*?)(?: too| as well)?$/i,
    (before, name, particle, verb, rest) =>
      /\b(?:at|every|each|when|whenever|if|while)\b|\b(?:in|after) \S+ \w+s\b/i.test(`${before} ${rest}`)
        ? `${before}${particle ? `turn ${name} ${particle}` : `${verb} ${name}`}${rest}`
        : undefined,
  ],
  [
    /^(.*\bat) (?:\w+ ?time|close|closing|opening)[,:]? (?:that'?s |which is |say )?(\d[\d:.]*(?: ?[ap]m)?)(.*)/i,
    (before, time, rest) => `${before} ${time}${rest}`,
  ],
  [
    /^(?:do not|don'?t) ((?:start|open|close|shut|stop|turn|switch|lock) .+?) (?:until|till|before) (\S+(?: ?[ap]m| o'?clock)?(?: tonight| tomorrow)?|(?:the|it) .+)$/i,
    (command, start = "") => `${command} ${/^(?:the|it) /i.test(start) ? "once" : "at"} ${start}`,
  ],
  [
    new RegExp(
      `^rest (.+?) for ${length}(?:,? (?:and then|then|and) (?:bring|turn|switch|put) (?:it|them) back(?: on)?)?$`,
      "i",
    ),
    (name, pause) => `turn off ${name} for ${pause}`,
  ],
  [
    /^(.*\bfor\b.+?),? (?:and |then )*(?:when|once|after|as soon as) (?:that|it)(?:'s| is| has)? (?:done|finished|finishes|over|ends),? (.+)/i,
    (first, second) => `${first}, then ${second}`,
  ],
  [
    /^(.+?),? (?:but|and) (?:stop|cut out|shut off|quit|(?:stop|kill|cut) it)(?: early| sooner)? ((?:if|when|once|as soon as) .+)/i,
    (run, condition) => `${run}, and stop it ${condition}`,
  ],
  [/^(.*)\bhalf an? (lit(?:re|er)|gallon)\b(.*)/i, (before, unit, rest) => `${before}0.5 ${unit}s${rest}`],
  [
    /^((?:[^,]+, )?)(?:flood|heat|warm|cool|chill|water|fill|air|stir|mix|spray|mist|dry|drain|flush|rinse) (?:the|my|our) [\w ]{1,30}? (?:with|using) (the .+ (?:for|until|till) .+)/i,
    (before, rest) => `${before}run ${rest}`,
  ],
  [/^should ((?:the|my|our) [^,?]+,[^?]+)$/i, (rest) => `if ${rest}`],
  [
    /^(.*?)\bthe (?:moment|minute|second|instant) ((?:the|my|our|it) .+)/i,
    (before, rest) => `${before}as soon as ${rest}`,
  ],
  [/^(?:the )?next time ((?:the|my|our|it) .+)/i, (rest) => `once ${rest}`],
  [
    /^give (.+?) ([\w.]+(?:(?<=\d)| )(?:l|lit(?:re|er)s?|gallons?))(?: of water)?((?: .+)?)$/i,
    (name, amount, rest) => `water ${name} ${amount}${rest}`,
  ],
  [
    /^((?:[^,]+, )?)give (?!it |them |me |us )(.+?)( of water)?((?: (?:at|every|each|when|whenever|if) .+)?)$/i,
    (before, middle = "", water, rest) => {
      const run = lengthIn(middle);
      return run && (water || before || rest)
        ? `${before}${water ? "water" : "run"} ${run.head} for ${run.seconds} seconds${rest}`
        : undefined;
    },
  ],
];

/** Undefined if it is already plain. */
export function reworded(utterance: string): string | undefined {
  if (utterance.length > 200) return undefined;
  const said = utterance
    .trim()
    .replace(/[.!]+$/, "")
    .replace(/^(?:(?:please|ok|okay|right|just|can you|could you),? )+|,? please$/gi, "");
  const plain = rewordings.reduce((text, [pattern, reword]) => {
    const found = pattern.exec(text);
    return (found && reword(...found.slice(1))) ?? text;
  }, said);
  return plain === said ? undefined : plain;
}
