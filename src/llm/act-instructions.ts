/** What a model without Bridle's adapter reads ahead of each prompt. It never changes, so it stays cached. */
import { marks, noAction, topics, verbs } from "../language/action.js";
import { type ActContext, actAnswer, actPrompt } from "./act-prompt.js";

const examples: [utterance: string, line: string, context?: ActContext][] = [
  ["could you get the kiln fan going", "on kiln fan"],
  ["what a lovely evening", noAction],
  ["shut every damper but the north one", "close every damper but north one"],
  ["put the loft lamp at 30 percent", "set loft lamp = 30 percent"],
  ["don't start the auger", noAction],
  ["how humid is the cellar?", "read humid cellar"],
  ["run the bilge pump for a minute", "on bilge pump @ for a minute"],
  ["order me a taxi", noAction],
  ["kill the wheel and lock the studio", "off wheel; lock studio"],
  ["make it warmer in the snug", "up snug ~ temperature"],
  ["i left the hatch open yesterday", noAction],
  ["if the loft gets above 30 open the hatch", "open hatch @ if the loft gets above 30"],
  ["and the west one", "open west one", { kind: "last", text: "open east hatch" }],
  ["take the boiler down by 2 degrees", "down boiler = 2 degrees"],
  ["switch the porch lantern off please", "off porch lantern"],
];

export const actInstructions = [
  ` Each line below is something said to a device controller, then "=>", then the action that it asks for.`,
  `An action is: VERB TARGET ${marks.topic} TOPIC ${marks.value} VALUE ${marks.when} WHEN. Only VERB is required.`,
  `VERB is one of: ${verbs.join(", ")}.`,
  `TOPIC, only when the words name no sort of device, is one of: ${topics.join(", ")}.`,
  `TARGET, VALUE and WHEN are the speaker's own words. Several actions are joined by "${marks.next}".`,
  `Talk, other services, and negated, quoted, past or hypothetical commands are "${noAction}".`,
  "",
  examples.map(([utterance, line, context]) => actPrompt(utterance, context) + actAnswer(line)).join(""),
].join("\n");
