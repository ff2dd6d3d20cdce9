/** The parts that a phrase can play. One phrase may play several. */
export type Role =
  // Around a request
  /** Means nothing anywhere: please. */
  | "filler"
  /** Opens a request: could you. */
  | "opener"
  /** Opens a request that may name the end state: make sure. */
  | "wish"
  /** Closes a request that an opener began, or makes a question: 吗. */
  | "tag"
  /** A whole utterance. Its meaning is a verb, or `none`. */
  | "utterance"
  // Commands
  /** A verb that needs a particle or a value: turn, set. */
  | "turn"
  /** Its meaning is an action line, such as `down ~ light`. So are those of the next two. */
  | "verb"
  | "particle"
  /** An end state, after a wish: closed. */
  | "participle"
  /** Ends motion or sound, so never closes a door: stop. */
  | "halt"
  /** With "up", starts a device that has no dial: fire. */
  | "startsUp"
  /** Moves a thing bodily, as well as a level: drop. */
  | "hoist"
  | "be"
  | "to"
  | "by"
  | "slightly"
  | "fully"
  | "more"
  | "and"
  | "sequel"
  /** Carries the last turn's verb over: what about, too. */
  | "likewise"
  | "cancel"
  | "schedule"
  // Targets
  | "determiner"
  | "preposition"
  | "all"
  | "everything"
  | "everywhere"
  | "here"
  | "except"
  | "pronoun"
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
  /** A value that only says which way: soft. Its meaning is an action line. */
  | "degree"
  | "color"
  | "white"
  | "mode"
  // Questions
  | "ask"
  /** Asks about a property: how warm. */
  | "askAbout"
  | "askFiller"
  | "state"
  // Time and conditions
  | "for"
  | "roughly"
  | "timeUnit"
  | "fraction"
  /** May begin a phrase of time: at, every. */
  | "timeLead"
  | "timeGlue"
  /** Tells the time by itself: tomorrow. */
  | "time"
  /** Tells the time after a lead or a number: morning, pm. */
  | "timePart"
  /** Turns the duration before it into a delay: later. */
  | "later"
  | "condition"
  | "conditionEnd"
  | "predicate"
  // What a model must not overlook
  | "negation"
  /** May stand between a negation and its verb: ever. */
  | "bridge"
  /** Gives an order that only the model can read: give. */
  | "urge"
  /** Asks for something to be done without saying what: deal with it. */
  | "plea"
  /** Says what there is too much or too little of. Its meaning is the action line that would help. */
  | "complaint"
  /** A verb that tells what someone did. */
  | "past"
  | "retraction"
  | "correction"
  /** Marks speech that is reported, past, imagined or asks how. */
  | "unreal"
  /** Looks like a condition, a negation or a time, and is none: if you would. */
  | "idiom";

/**
 * Phrases by role, separated by commas. In a table the key is their meaning. In a plain list, phrases
 * joined by | mean the same as the first of them.
 */
export type Lexicon = Partial<Record<Role, string | Record<string, string>>>;
