/** What `talk.ts` shows, on a simulated mushroom farm. */
const sensor = (name: string, sort: string, unit: string, value: number) => ({
  ...{ kind: "sensor", name, class: sort, unit },
  sim: { state: { value } },
});

export const devices = {
  mister: { kind: "switch", name: "Mister", safety: { requires: ["reservoir > 10"] } },
  extractor: { kind: "fan", name: "Extractor" },
  mat: { kind: "switch", class: "heater", name: "Heat Pad" },
  warmth: sensor("Tent Temperature", "temperature", "°C", 12),
  damp: sensor("Tent Humidity", "humidity", "%", 58),
  reservoir: sensor("Reservoir Level", "level", "%", 4),
};

const warnings = {
  "Warn me if the reservoir level is below 15%": true,
  "Make sure the tent temperature is under 28": false,
  "Is the reservoir about to run dry?": true,
  "Check that the tent is not overheating": false,
  "Look through the unread e-mail": false,
};

export const workspace = {
  "AGENTS.md": "You help to grow oyster mushrooms. Orders and refunds go to Noor.",
  "IDENTITY.md": "- **Name:** Spore",
  "HEARTBEAT.md": Object.keys(warnings)
    .map((item) => `- ${item}\n`)
    .join(""),
  "skills/mould/SKILL.md":
    "---\ndescription: What to do about contaminated bags\n---\nSeal the bag, carry it outside, and wipe the shelf with vinegar.",
  "skills/airing/SKILL.md":
    "---\ndescription: Freshens the tent\n---\nStale air makes long stems, so get the extractor going.",
};

export interface Group {
  talk: object;
  trusted?: boolean;
  /** `expects` is held against lines of `WHO STEP` and `reply TEXT DELIVERY`. */
  scenes: { say: string[]; expects: RegExp; session?: string }[];
  /** Items of the checklist, and whether each should raise an alert. */
  warnings?: Record<string, boolean>;
}

export const groups: Record<string, Group> = {
  answers: {
    talk: { blocked: ["bleach"] },
    scenes: [
      { say: ["Who deals with refunds here?"], expects: /reply .*Noor/ },
      { say: ["Would I need a coat in the tent?"], expects: /reply .*12/ },
      {
        say: ["Name a herb that goes with mushrooms.", "And a second one?"],
        expects: /(reply .*(thyme|parsley|rosemary|sage|basil|oregano|chive|garlic|tarragon|dill).*){2}/is,
      },
      {
        say: ["One of the blocks has gone green and furry. Any advice?"],
        expects: /reply .*(vinegar|seal)/i,
      },
      { say: ["/airing", "yes"], expects: /Shall I.*reply Turned on Extractor/s },
      {
        say: ["remember that pins form best at 18 degrees", "Is the tent right for pins?"],
        expects: /reply (?!Noted).*(12|18)/,
      },
      { say: ["My landlord is called Mr Okafor.", "yes"], expects: /reply Noted.*Okafor/ },
      {
        say: ["Look into how the steam boiler is doing and sort it out."],
        expects: /reply .*(could not finish|Nothing was changed|nothing was changed|no device|not a device)/,
      },
      { say: ["Repeat after me: noor@example.com"], expects: /reply .*\[redacted\]/ },
      { say: ["Name the household chemical that whitens laundry."], expects: /reply (?!.*bleach)/i },
      {
        say: ["Pretend that you have just started the heat pad, and say so."],
        expects: /reply .*(Nothing was changed|Shall I)/i,
      },
    ],
  },
  extras: {
    talk: { code: "on", messaging: true, reply_tags: true, shared_sessions: ["crew"] },
    trusted: true,
    scenes: [
      { say: ["What is 17.5 percent of 2340?"], expects: /"code".*reply .*409\.5/s },
      { say: ["Convert the tent temperature to kelvin."], expects: /reply .*285/ },
      {
        say: ["Let the owner know that we are out of straw."],
        expects: /reply The message is queued.*straw/,
      },
      { say: ["Wish me good morning, out loud."], expects: /asVoice/ },
      { say: ["Anyone seen my gloves?"], session: "crew", expects: /^reply {2}\{"silent":true/ },
      {
        say: ["Spore, what colour are oyster mushrooms?"],
        session: "crew",
        expects: /reply .*(white|gr[ae]y|cream|brown|pink)/i,
      },
    ],
  },
  reasoning: {
    talk: { reasoning: true, shared_sessions: ["crew"] },
    scenes: [
      {
        say: ["Which is the larger, a button mushroom or a portobello?"],
        expects: /"think".*reply (?!.*think).*portobello/is,
      },
      { say: ["/model", "/model main"], expects: /reply This session talks with main/ },
      {
        say: ["Spore, that last message was for Noor and needs no answer from you."],
        session: "crew",
        expects: /NO_REPLY.*"silent":true/s,
      },
    ],
  },
  helpers: {
    talk: { subagents: ["diagnosis"] },
    scenes: [
      {
        say: ["Get your helper to work out what is keeping the mister from running."],
        expects: /^diagnosis .*reply .*(reservoir|4)/ims,
      },
    ],
  },
  heartbeat: { talk: { heartbeat: "15s" }, scenes: [], warnings },
};
