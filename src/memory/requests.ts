/** The ways in which people ask for notes. */
const opener = `^(?:(?:please|hey|ok|okay|and|also|oh|just|bridle|(?:can|could|would|will) you|i (?:want|need|would like) you to|请|帮我)[, ]*)*`;
const pattern = (body: string) => new RegExp(`${opener}(?:${body})`, "i");

/** Not as in "my memory usage". */
const notes = String.raw`(?:notes|memory|memories)(?=\W*$| (?:about|for|on|please)\b)`;

const remembering = pattern(
  String.raw`(?:remember|memori[sz]e|(?:make|take|keep|save|add) a note(?: of| saying)?|note down|(?:write|jot) (?:this |that )?down|(?:take|get|put) (?:this|that) down(?=:)|(?:a )?(?:quick|new|another) note(?=:)|(?:keep|bear) in mind|note(?= that|:)|(?:don['’]?t|do not|never)(?: let me)? forget(?= that)|for (?:the record|future reference|your information)|fyi|just so you know|heads[ -]up|(?:you should )?know(?= that)|log(?= that)|(?:save|store|record|keep)(?: this| that)(?: for later)?(?=:)|(?:add|put|save)(?: this)? (?:to|in) (?:my|your) (?:notes|memory))\b(?: this(?=:))?(?: that\b)?[:, ]*|(?:记住|记下|记一下)[:：,， ]*`,
);
const rememberingAfter =
  /(?<=\w)[,.;]+ (?:(?:please|so) )?(?:remember (?:that|this|it)|don['’]?t forget(?: that| it)?|make a note of (?:that|it)|note (?:that|it) down|write (?:that|it) down)(?: please)?[.!]*$/i;
const recalling = pattern(
  String.raw`(?:(?:do|did) you (?:remember|recall)|what (?:do|did) you (?:remember|recall|know|note)|what (?:did|have) i (?:tell|told|say|said|ask|asked)(?: you)?(?: to (?:remember|note|keep track of|keep))?|what(?:['’]s| is| are) (?:in )?(?:my|your) ${notes}|(?:what|which|any|(?:do you have|have you got|are there) any) (?:notes|memories)(?: (?:do you have|have you got|are there))?(?=\W*$| (?:about|for|on)\b)|what have you (?:saved|noted|stored|remembered|written down|got(?= on (?:the|my)\b| about))(?: so far)?|(?:have|did) i (?:ever )?(?:mention(?:ed)?|(?:tell|told) you)(?: anything)?|look up(?=.* in (?:my|your) notes)|(?:list|show|read|search|check)(?: me| back| out)*(?: all)?(?: of)? (?:my|your) ${notes}|remind me(?= wh| how)|(?:remember|recall)(?= wh| how))\b(?: (?:about|of|for|on)\b)? *|你还?记得`,
);
const drop = `(?:you can )?(?:forget|delete|remove|erase|scrap|drop|bin|discard|get rid of|throw away)`;
const forgetting = pattern(
  String.raw`(?:you (?:no longer|don['’]?t) (?:need|have) to remember|${drop}(?= (?:the|my|that) [^,]{1,60} note\W*$)|forget(?: about)? (?:that(?= \S+ \S)|what i (?:said|told you)(?= about))|${drop} (?:the|my|that|your) (?:note|memory)|(?:forget|delete|erase|clear)(?= (?:all )?(?:of )?(?:my|your) (?:notes|memories|memory)\b| everything (?:i|you|about)\b)|forget(?= everything\W*$))\b(?: (?:about|that|of|on|saying)\b)? *`,
);
const forgettingLoosely = pattern(String.raw`forget\b(?: about\b)? *|忘[记掉]`);

export const latest = /^(?:the|my|that) (?:last|latest|newest) note$/i;
export const everything =
  /^(?:everything(?: (?:i(?: have|['’]ve)? (?:ever )?(?:told you|said)|you (?:know|remember)))?(?: about me)?|(?:all )?(?:of )?(?:my|your) (?:notes|memories|memory))$/i;
/** "Remember to shut the vent" is a job. Kept as a note, it would seem to be in hand. */
export const job = /^(?:not )?to\b/i;

export type MemoryOp = "remember" | "recall" | "forget";

const leads: Record<MemoryOp, RegExp[]> = {
  remember: [remembering, rememberingAfter],
  recall: [recalling],
  forget: [forgetting, forgettingLoosely],
};

/** What is to be kept, found or forgotten, without the words that ask for it. */
export function subjectOf(op: MemoryOp, said: string): string {
  const lead = leads[op].find((each) => each.test(said));
  return said
    .replace(lead ?? "", "")
    .replace(op === "forget" ? / any ?(?:more|longer)\W*$/i : "", "")
    .replace(/(?:,? (?:please|thanks|thank you))?[\s.!?。！？]*$/i, "")
    .trim();
}

/** Only forms that can mean nothing else. */
export function memoryOpOf(said: string): MemoryOp | undefined {
  if (recalling.test(said)) return "recall";
  if (forgetting.test(said)) return "forget";
  return leads.remember.some((lead) => lead.test(said)) && !job.test(subjectOf("remember", said))
    ? "remember"
    : undefined;
}

export const mayBeForgetting = (said: string) => forgettingLoosely.test(said);

export const isQuestion = (said: string) =>
  /[?？]\s*$|^(?:what|where|when|who|whose|which|how|tell me|is|are|do|does|did)\b/i.test(said);
