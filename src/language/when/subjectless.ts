/** Conditions that are said with no subject, or with a person for one, put so that the thing watched comes first. */
const someone = "(?:someone|somebody|anyone|anybody|a customer|people|i|we)";
const nobody = "(?:nobody|no one|noone)(?: 's|'s| is| has)?(?: been)?";

const rewrites: [RegExp, string][] = [
  [/^there is a power (?:cut|outage|failure)$/, "power is lost"],
  [/^there (?:is|are|has been|'s been|is been) no (.+?)( for .+)?$/, "$1 is not detected$2"],
  [/^there (?:has|have) not been any (.+?)( for .+)?$/, "$1 is not detected$2"],
  [/^no (.+?)(?: (?:is |has been )?(?:detected|seen))?( for .+)?$/, "$1 is not detected$2"],
  [/^there (?:is|are) (?:ever )?((?:less|more) than .+?) (?:left )?in (.+)$/, "$2 goes $1"],
  [
    /^(?:there (?:is|are)|(?:we|i|you) (?:get|have|detect|see|spring)) (?:ever )?(?:an? |any |some )?(.+?)( for .+)?$/,
    "$1 gets detected$2",
  ],
  [/^(?:anything|something) leaks/, "leak gets detected"],
  [
    /^(?:it (?:rains|(?:starts|begins) (?:raining|to rain)|comes on to rain)|(?:the )?rain (?:starts|comes))/,
    "rain gets detected",
  ],
  [/^it (?:is|'s) (not |already |still )?raining/, "rain is $1detected"],
  [/^(?:it stops raining|(?:the )?rain (?:stops|ends|clears|has stopped))/, "rain clears"],
  [
    new RegExp(`^${someone} (?:enters?|(?:walks?|comes?|go|goes|steps?) (?:in|into)|moves? in|is in) (.+)$`),
    "motion in $1 gets detected",
  ],
  [
    new RegExp(`^(?:${someone}|something|anything) (?:moves?|(?:walks?|comes?) (?:in|by|past)|enters?)$`),
    "motion gets detected",
  ],
  [
    new RegExp(`^(?:${nobody}|nothing(?: has)?) (?:moves |moved |moving )?(in .+?) (for .+)$`),
    "motion $1 is not detected $2",
  ],
  [
    new RegExp(`^(?:${nobody}|nothing(?: has)?) (?:moves|moved|around|about|there) (for .+)$`),
    "motion is not detected $1",
  ],
  [/^(?:we|i|you|it) loses? (.+)$/, "$1 is lost"],
  [/^(?:the )?(?:power|mains) (?:goes (?:out|down|off)|cuts out|drops out)$/, "power is lost"],
  [/^it (?:freezes|starts to freeze|is freezing)/, "it drops below freezing"],
  [new RegExp(`^${someone} (open|close|shut|unlock|lock|start|stop)s? (.+)$`), "$2 $1s"],
  [
    new RegExp(
      `^(?:${someone}|something|anything) (?:breaks?|cross(?:es)?|press(?:es)?|push(?:es)?|rings?|trips?|triggers?|sets? off) (.+)$`,
    ),
    "$1 trips",
  ],
  [new RegExp(`^${someone} leaves? (.+) (open|on|running|unlocked)\\b(.*)$`), "$1 stays $2$3"],
  [new RegExp(`^${someone} (?:turn|switch|put)(?:e?s)? (on|off) (.+)$`), "$2 turns $1"],
  [new RegExp(`^${someone} (?:turn|switch|put)(?:e?s)? (.+) (on|off)$`), "$1 turns $2"],
  [/^it (.+?) (?:in here|out there|out)$/, "it $1"],
  [
    /^it (.+?) ((?:in|inside|at|on) (?!least|most|or |\d)\D+?|outside|inside|indoors|outdoors)( for .+)?$/,
    "$2 $1$3",
  ],
  [/^(.+?) ((?:is|gets) detected) ((?:in|at|on|by|under) .+)$/, "$1 $3 $2"],
  [
    /^(.+?) ((?:goes|gets|is|drops|falls|rises|climbs|hits|reaches) .*\d.*?) (in the \D+|outside)$/,
    "$1 $3 $2",
  ],
];

export function withSubject(text: string): string | undefined {
  const rewrite = rewrites.find(([pattern]) => pattern.test(text));
  return rewrite && text.replace(...rewrite);
}
