/** The ways in which people ask for notes. */
const opener = `^(?:(?:please|hey|ok|okay|and|also|oh|just|bridle|(?:can|could|would|will) you|i (?:want|need|would like) you to|请|帮我)[, ]*)*`;
const pattern = (body: string) => new RegExp(`${opener}(?:${body})`, "i");

/** Not as in "my memory usage". */
const notes = String.raw`(?:notes|memory|memories)(?=\W*$| (?:about|for|on|please)\b)`;

const remembering = pattern(
  String.raw`(?:remember|memori[sz]e|(?:make|take|keep|save|add) a note(?: of| saying)?|note down|(?:write|jot) (?:this |that )?down|(?:keep|bear) in mind|note(?= that|:)|(?:don['’]?t|do not|never) forget(?= that)|for (?:the record|future reference))\b(?: this(?=:))?(?: that\b)?[:, ]*|(?:记住|记下|记一下)[:：,， ]*`,
);
const recalling = pattern(
  String.raw`(?:(?:do|did) you (?:remember|recall)|what (?:do|did) you (?:remember|recall|know|note)|what (?:did|have) i (?:tell|told|say|said|ask|asked)(?: you)?(?: to remember)?|what(?:['’]s| is| are) (?:in )?(?:my|your) ${notes}|(?:list|show|read|search|check)(?: me)?(?: all)?(?: of)? (?:my|your) ${notes}|remind me(?= wh| how)|(?:remember|recall)(?= wh| how))\b(?: (?:about|of|for|on)\b)? *|你还?记得`,
);
const forgetting = pattern(
  String.raw`(?:forget(?: about)? (?:that(?= \S+ \S)|what i (?:said|told you)(?= about))|(?:forget|delete|remove|erase) (?:the|my|that|your) (?:note|memory)|(?:forget|delete|erase|clear)(?= (?:all )?(?:of )?(?:my|your) (?:notes|memories|memory)\b| everything (?:i|you|about)\b)|forget(?= everything\W*$))\b(?: (?:about|that|of|on|saying)\b)? *`,
);
const forgettingLoosely = pattern(String.raw`forget\b(?: about\b)? *|忘[记掉]`);

export const everything =
  /^(?:everything(?: (?:i(?: have|['’]ve)? (?:ever )?(?:told you|said)|you (?:know|remember)))?(?: about me)?|(?:all )?(?:of )?(?:my|your) (?:notes|memories|memory))$/i;
/** "Remember to shut the vent" is a job. Kept as a note, it would seem to be in hand. */
export const job = /^(?:not )?to\b/i;

export type MemoryOp = "remember" | "recall" | "forget";

const leads: Record<MemoryOp, RegExp[]> = {
  remember: [remembering],
  recall: [recalling],
  forget: [forgetting, forgettingLoosely],
};

/** What is to be kept, found or forgotten, without the words that ask for it. */
export function subjectOf(op: MemoryOp, said: string): string {
  const lead = leads[op].find((each) => each.test(said));
  return said
    .replace(lead ?? "", "")
    .replace(/(?:,? (?:please|thanks|thank you))?[\s.!?。！？]*$/i, "")
    .trim();
}

/** Only forms that can mean nothing else. */
export function memoryOpOf(said: string): MemoryOp | undefined {
  if (recalling.test(said)) return "recall";
  if (forgetting.test(said)) return "forget";
  return remembering.test(said) && !job.test(subjectOf("remember", said)) ? "remember" : undefined;
}

export const mayBeForgetting = (said: string) => forgettingLoosely.test(said);

export const isQuestion = (said: string) =>
  /[?？]\s*$|^(?:what|where|when|who|whose|which|how|tell me)\b/i.test(said);
