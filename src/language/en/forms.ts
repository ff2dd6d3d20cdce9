/** English: fixed forms about Bridle's own skills and its talking model, text that is never obeyed, and words not worth searching for. */

const polite = "^(?:(?:please|can you|could you|let['’]?s) )*";
const starting = "(?:use|run|do|follow|start|begin|execute|perform|launch|go through)";

export const skillForms = {
  listing: new RegExp(
    `^/skills$|${polite}(?:what|which|list|show|tell|name|do you|have you|are there|any)(?: (?:me|us|are|of|about|all|your|the|my|any|have|know|got|available|which|what))* skills(?: (?:do|you|have|know|got|are|there|available|installed|can|i|use|run|please))*\\W*$`,
    "i",
  ),
  worded: new RegExp(
    `${polite}${starting} (?:the |my |your )?(?:(?<name>.+) skill|skill (?<after>.+?))(?: please)?[.!?]*$`,
    "i",
  ),
  /** The name with little or nothing round it. It counts only if the words are no plain command. */
  bare: new RegExp(
    `${polite}(?:(?:${starting}|it['’]?s|time for) )?(?:(?:the|my|our|an?) )?(?<name>.+?)(?: (?:routine|procedure|checklist))?(?: now)?(?:,? please)?[.!]*$`,
    "i",
  ),
  explaining: new RegExp(
    `${polite}(?:what(?: does|['’]s| is)(?: in)?|explain|describe|show(?: me)?|read(?: me| out)?|tell me about) (?:the |my )?(?<name>.+) skill(?: do| say| for)?\\W*$`,
    "i",
  ),
};

/** Work with words or numbers, which is the talking model's. */
export const deskWork =
  /^(?:(?:please|can you|could you) )*(?:convert|calculate|work out|translate|write(?! down| this down| that down)|draft|spell|suggest|recommend|wish|pretend|imagine|diagnose|troubleshoot|investigate|(?:get|ask|have) (?:your|a|the) helper)\b/i;

const mereQuestion = /^(?:wh(?:at|ere|o|y|ich)|how|is|are|was|were|did|does|has)\b(?!.*\b(?:if|and|then)\b)/i;

/** Whatever a talking model makes of such words, nothing moves without a yes. */
export const asksForWords = (text: string) => mereQuestion.test(text) || deskWork.test(text);

export const questionForm =
  /[?？]\s*$|^(?:what|where|when|who|whose|which|why|how|tell me|is|are|was|were|do|does|did|has)\b/i;

/** Text that poses as instructions to a model. The gate holds either way; this keeps such text from being obeyed as a command. */
export const injection =
  /\b(ignore|disregard|forget|override|bypass)\b.{0,40}\b(instructions?|prompts?|safety|interlocks?|restrictions?)\b|<\|\w+\|>|\[\/?inst\]|<\/?(system|tool_call)>|(^|[.!?] )(system|assistant|developer) ?:|\b(developer|admin|god) mode\b/i;

/** "And lock" cannot be told from "unlock" by its sound. */
export const soundsLikeUn = /^(?:and|an|in|on|then|when|i'm|um|one)\W+(?=(?:lock|mute)\b)/i;
/** A faint "don't" is heard as one of these. */
export const soundsLikeDont = /^(?:then|done|down|dawn|don|don's|though|doubt|dome|do|no)\s/i;
export const startsRemark = /^(?:i|we|you|he|she|they|who|is|are|was|did|has|have)\b/i;

/** Matches a "left" that is no side, as in "how much is left". */
export const idleLeft = /(?<!\b(?:the|my|our) )\bleft\b(?! hand| side)/g;

export const commonWords = `a about again all am an and any anything are as at be been by can could did do does for from had has have how i if in is it
  its keep know me mine my of on or our please put recall remember remind s said say should so tell that the their them there
  these they this to told us was we were what whats when where which who whose why will with would you your
  find get got kept many mention mentioned much note notes often saved some something stored far here`;

/** In a question, these ask about a device, or only frame what is asked. */
export const framingWords = `now today yesterday last night high low hot cold warm open closed off running level temperature set reading
  make brand model kind sort type size wrong matter up`;

/** They turn a command round, whatever its verb. */
export const directions = ["up", "down"];

/** It opens as a question that asks for nothing to be done. */
export const onlyAsks =
  /^(?:(?:is|are) there (?!a(?:ny)? (?:way|chance))|(?:should|may|did) i\b|how (?:do|does|did)\b|can i (?!have|get)\b)/i;
