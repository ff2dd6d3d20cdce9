/** English: utterances and their lines, for a model that was not trained on them. */
export const lineExamples: [utterance: string, line: string][] = [
  ["could you get the kiln fan going", "on kiln fan"],
  ["what a lovely evening", "none"],
  ["shut every damper but the north one", "close every damper @ not the north one"],
  ["put the loft lamp at 30 percent", "set loft lamp = 30 percent"],
  ["don't start the auger", "leave auger"],
  ["is the hatch still open?", "check hatch @ open"],
  ["run the bilge pump for a minute at six", "on bilge pump @ for a minute @ at six"],
  ["order me a taxi", "none"],
  ["kill the wheel and lock the studio", "off wheel; lock studio"],
  ["make it warmer in the snug", "up snug ~ temperature"],
  ["i left the hatch open yesterday", "none"],
  ["if the loft gets above 30 open the hatch", "open hatch @ when the loft @ above 30"],
  ["take the boiler down by 2 degrees", "down boiler = 2 degrees"],
  ["switch the porch lantern off please", "off porch lantern"],
];
