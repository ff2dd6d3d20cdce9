/** The listener's control flow, with recogniser that read each frame's words off its samples. */
import { expect, test } from "vitest";
import { Listener } from "../../src/voice/listener.js";
import { frameSamples, framesIn } from "../../src/voice/recognition/frames.js";
import { guesses, startBarn } from "./site.js";

async function startListener() {
  const { runtime } = await startBarn();
  const phrases: string[] = [];
  const happened: string[] = [];
  const transcripts: string[] = [];
  const recogniser = {
    hasSpeechModel: true,
    async transcribe(speech: Float32Array) {
      const said = new Set<string>();
      for (let at = 0; at < speech.length; at += frameSamples) {
        if (speech[at]) said.add(phrases[Math.round((100 * speech[at + 1]) / speech[at])]);
      }
      transcripts.push([...said].join(" "));
      return guesses({ [[...said].join(" ")]: -0.1 });
    },
  };
  const note = (what: string) => () => happened.push(what);
  const listener = new Listener({
    ...{ recogniser, silenceMs: 600, pauseMs: 2_000 },
    context: () => ({ ...runtime.parts, scene: {}, wakePhrases: ["computer"] }),
    on: {
      nearlySaid() {},
      wake: note("wake"),
      hush: note("hush"),
      tooLong: note("too long"),
      gaveUp: note("gave up"),
      said: ({ text }) => happened.push(text),
    },
  });
  const push = async (durationMs: number, frame) => {
    for (let count = framesIn(durationMs); count > 0; count--) {
      await listener.push(frame);
    }
  };
  return {
    ...{ listener, happened, transcripts },
    quiet: (durationMs: number) => push(durationMs, { samples: new Float32Array(frameSamples), speech: 0 }),
    say(text: string, durationMs = 1_000, own?: string) {
      const samples = new Float32Array(frameSamples);
      samples.set([1, (phrases.push(text) - 1) / 100]);
      return push(durationMs, { samples, speech: 1, own });
    },
  };
}

test("a command is transcribed during the wait for silence, and handed over when that ends", async () => {
  const { say, quiet, happened, transcripts } = await startListener();
  await say("Computer, turn on the lantern");
  await quiet(500);
  expect([happened, transcripts.length]).toEqual([[], 1]);
  await quiet(100);
  expect([happened, transcripts.length]).toEqual([["turn on the lantern"], 1]);
});

test("a command after the wake phrase and a breath needs no second hearing of the phrase", async () => {
  const { say, quiet, happened, transcripts } = await startListener();
  await say("Computer");
  await quiet(400);
  await say("open the skylight");
  await quiet(600);
  expect([happened, transcripts]).toEqual([["open the skylight"], ["Computer", "open the skylight"]]);
});

test("an untimed run waits longer, for the duration that may follow", async () => {
  const { say, quiet, happened } = await startListener();
  await say("Computer, run the sprinkler");
  await quiet(1_800);
  await say("for two minutes");
  await quiet(600);
  await say("Computer, run the sprinkler");
  await quiet(2_000);
  expect(happened).toEqual(["run the sprinkler for two minutes", "run the sprinkler"]);
});

test("without the wake phrase only a stop is heard", async () => {
  const { say, quiet, happened } = await startListener();
  for (const text of ["Turn on the lantern", "Yes", "Stop", "Stop everything"]) {
    await say(text);
    await quiet(700);
  }
  expect(happened).toEqual(["Stop", "Stop everything"]);
});

test("the wake phrase or a stop at the end of other talk is part of that talk", async () => {
  const { say, quiet, happened } = await startListener();
  for (const ending of ["computer", "stop"]) {
    await say("I will wait by the");
    await quiet(300);
    await say(ending);
    await quiet(3_000);
  }
  expect(happened).toEqual([]);
});

test("an invitation serves once, and runs out", async () => {
  const { listener, say, quiet, happened } = await startListener();
  await say("Computer");
  await quiet(700);
  listener.listen();
  for (const text of ["Open the skylight", "Close the skylight"]) {
    await say(text);
    await quiet(700);
  }
  listener.listen();
  await quiet(9_000);
  await say("Close the skylight");
  await quiet(700);
  expect(happened).toEqual(["wake", "Open the skylight", "gave up"]);
});

test("its own voice is never obeyed, even when it is invited and its echo outlasts it", async () => {
  const { listener, say, quiet, happened } = await startListener();
  listener.listen();
  await say("Computer, open the skylight", 1_000, "Computer, open the skylight. Yes");
  await say("Yes", 500);
  await quiet(3_000);
  expect(happened).toEqual([]);
});

test("a stop over its own voice hushes it, and then counts", async () => {
  const { say, quiet, happened } = await startListener();
  await say("The lantern is", 1_000, "The lantern is on.");
  await say("stop", 300, "The lantern is on.");
  await quiet(300);
  expect(happened).toEqual(["hush", "stop"]);
});

test("long talk is transcribed once, and an endless command is refused", async () => {
  const { say, quiet, happened, transcripts } = await startListener();
  await say("The news goes on", 60_000);
  await quiet(700);
  expect(transcripts).toHaveLength(1);
  await say("Computer, open the skylight", 25_000);
  await quiet(3_000);
  expect(happened).toEqual(["too long"]);
});

test("a command that a gap in the sound may have cut is dropped", async () => {
  const { listener, say, quiet, happened } = await startListener();
  await say("Computer, run the sprinkler");
  listener.reset();
  await quiet(3_000);
  expect(happened).toEqual([]);
});
