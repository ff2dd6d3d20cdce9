/** The parts that a phrase can play. One phrase may play several. */
export type Role =
  // The plainest commands
  /** Means nothing anywhere: please. */
  | "filler"
  /** Opens a request: could you. */
  | "opener"
  /** A verb that needs another or a value: turn, set. */
  | "turn"
  /** Its meaning is a kind of clause. */
  | "verb"
  | "to"
  /** Changes a command so much that losing it is dangerous: not, unless. */
  | "negation"
  // Targets
  | "and"
  /** Between the ends of a run of numbers: bays 1 to 3. */
  | "range"
  /** Picks from a list: second. */
  | "ordinal"
  /** Opens the answer to "which one?": I mean. */
  | "answerLead"
  /** Opens what was really meant: no, I meant. */
  | "meant"
  /** Stands round the subject of a condition: as soon as. */
  | "conditionLead"
  /** Opens what is to be remembered, and is no part of it: that. */
  | "noteLead"
  /** Puts one command after another. */
  | "sequel"
  /** Asks to be woken. */
  | "waking"
  /** Asks to be told. Its meanings are `warn` and `tell`. */
  | "telling"
  /** What an automation is called: rule, schedule, timer. */
  | "ruleSort"
  /** Names the automations of a topic: watering. */
  | "activity"
  /** Tells no automation from another: the one I just made. */
  | "padding"
  | "determiner"
  | "preposition"
  | "all"
  /** One of several is enough: any. */
  | "either"
  | "everything"
  | "everywhere"
  | "here"
  | "except"
  /** Limits a command, so a reading that leaves it out is not trusted: unless. */
  | "proviso"
  /** The same before a verb: do not. */
  | "forbid"
  | "pronoun"
  /** A pronoun for several. */
  | "them"
  | "other"
  /** A sort of device that `sorts.ts` can tell from a kind or class. */
  | "sort"
  /** Any other machine or appliance. Such a word is never taken for a misspelling, or for a mere description. */
  | "thing"
  | "property"
  | "room"
  | "storey"
  /** What a robot cleans: carpet. */
  | "floor"
  | "synonym"
  /** May be left unmatched: smart. */
  | "weak"
  /** A weak word that tells devices apart when it stands before the noun: status. */
  | "aspect"
  /** A name that ends in this is named after what it powers: plug. */
  | "carrier"
  /** A pump, fan or valve that is named after this is all there is to switch: fountain. */
  | "driven"
  /** Locks, and is no door: cabinet. */
  | "container"
  /** Trails a name without being its noun: left. */
  | "side"
  /** In a name or purpose, says which topic the device serves. */
  | "serves"
  /** In an utterance, hints at a topic. */
  | "cue"
  /** In an utterance, names a job that is no topic: hungry. */
  | "need"
  /** In a name, class or purpose, says which of those jobs the device does: feeder. */
  | "meets"
  /** In a name or purpose, does not narrow whom the device serves: plants. */
  | "general"
  /** What a number sounds like: too. */
  | "homophone"
  // Values
  | "unit"
  /** A unit that stands before its number. */
  | "unitBefore"
  | "minus"
  | "level"
  | "freezing"
  /** Adds to a length that is under way: another. */
  | "extra"
  /** Takes a mark in: at least. */
  | "inclusive"
  | "setTo"
  /** A value of a field that a question or a condition may name: playing. */
  | "state"
  /** Makes a number one of a few steps: speed 2. */
  | "step"
  | "color"
  | "white"
  | "mode"
  // Time
  | "for"
  | "roughly"
  /** Names one end of a stretch of time. Its meanings are `start` and `end`. */
  | "edge"
  | "timeUnit"
  | "fraction"
  /** A number of times in one word: twice. */
  | "count"
  /** Stands where a number should: a few. */
  | "vague"
  /** Its meaning is in the symbols of `read/symbols.ts`. */
  | "time";

/**
 * Phrases by role, separated by commas. In a table the key is their meaning. In a plain list, phrases
 * joined by | mean the same as the first of them.
 */
export type Lexicon = Partial<Record<Role, string | Record<string, string>>>;
