/** English words by their sound. */

/** Soundex and Metaphone drop vowels, and so take "fin" for "fan" and "lake" for "lock". These rules keep them. */
const soundRules: [RegExp, string][] = [
  [/^wr/, "r"],
  [/^kn/, "n"],
  [/wh/g, "w"],
  [/ph/g, "f"],
  [/mb$/, "m"],
  [/ch(?=[lr])/g, "k"],
  [/eigh/g, "A"],
  [/(?<=[tc]r?)ough$/, "of"],
  [/oor/g, "or"],
  [/(?<=k)ey/g, "E"],
  [/igh|ig(?=n$)/g, "I"],
  [/c(?=[eiy])|z/g, "s"],
  [/ck|c(?!h)|q/g, "k"],
  [/ai|ay|a(?=[^aeiou]e(?:r|d)?$)/g, "A"],
  [/[iy](?=[^aeiou]e(?:r|d)?$)/g, "I"],
  [/oa|ow$|o(?=[^aeiou]e(?:r|d)?$)/g, "O"],
  [/ee|ea|ie/g, "E"],
  [/oo|ew|ue/g, "U"],
  [/(?<=[aeiouyAEIOU].*[^aeiouAEIOU])(?:or|ar|re|our)$/, "er"],
  [/(?<=..)e$/, ""],
  [/(.)\1/g, "$1"],
];

export function soundOf(key: string): string {
  return soundRules.reduce((sound, [spelling, said]) => sound.replace(spelling, said), key);
}

/** On top of those, for comparing by distance: one letter for each sound. */
const phoneRules: [RegExp, string][] = [
  [/t?ch/g, "C"],
  [/sh|[ts]i(?=on)/g, "S"],
  [/th/g, "T"],
  [/dg/g, "j"],
  [/x/g, "ks"],
  [/(?:ou|O|o)r|a[uw]/g, "O"],
  [/[eiu]r(?![aeiouyAEIOU])/g, "R"],
  [/(?<=[aA])r(?![aeiouyAEIOU])/g, ""],
  [/(?<=[skpfCS])ed$/, "t"],
  [/(?<=.)ey$|(?<=.)y/g, "i"],
  [/ou/g, "U"],
];

const letterNames = "A bE sE dE E ef jE AC I jA kA el em en O pE kyU a es tE yU vE dublyU eks wI sE".split(
  " ",
);

/** A single letter is said by its name. */
export function phonesOf(word: string): string {
  if (word.length === 1) return spelledOut(word);
  return phoneRules.reduce((sound, [spelling, said]) => sound.replace(spelling, said), soundOf(word));
}

export function spelledOut(word: string): string {
  return [...word].map((letter) => letterNames[letter.charCodeAt(0) - 97] ?? letter).join("");
}

const vowels = "aeiouAEIOUR";
const confused = ["bp", "dt", "gk", "fv", "mn", "gjC", "CS", "Ck", "sS", "Tf", "Tt", "bv", vowels];

function changeCost(a: string, b: string): number {
  if (a === b) return 0;
  return confused.some((group) => group.includes(a) && group.includes(b)) ? 0.5 : 1.3;
}

const gapCost = (phone: string) => (phone === "h" ? 0.4 : `${vowels}rwy`.includes(phone) ? 0.6 : 1);

/** An edit distance in which what a microphone confuses costs about half. */
export function soundDistance(a: string, b: string): number {
  let above = [0];
  for (const phone of b) above.push((above.at(-1) as number) + gapCost(phone));
  for (const heard of a) {
    const row = [(above[0] as number) + gapCost(heard)];
    for (let at = 0; at < b.length; at++) {
      const phone = b.charAt(at);
      row.push(
        Math.min(
          (above[at] as number) + changeCost(heard, phone),
          (above[at + 1] as number) + gapCost(heard),
          (row[at] as number) + gapCost(phone),
        ),
      );
    }
    above = row;
  }
  return above.at(-1) as number;
}
