/** The makers' wyoming-satellite, with a microphone, a speaker and a wake word that the test works. */
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { defaultModelsFolder } from "../../src/inference/manifest.js";
import { fromPcm16, joinSamples, resample, toPcm16 } from "../../src/voice/audio/sound.js";
import { readEvents, writeEvent } from "../../src/voice/wyoming/events.js";

/** The environment in which python3 finds these packages. Each set has its own folder, as the satellite pins an old client. */
export function pythonWith(...packages: string[]) {
  const folder = join(defaultModelsFolder(), "..", packages.join("+"));
  if (!existsSync(folder))
    execFileSync("python3", ["-m", "pip", "install", "-q", "--no-deps", "--target", folder, ...packages]);
  return { ...process.env, PYTHONPATH: folder };
}

async function listen(onSocket: (socket: Socket) => void = () => {}) {
  const server = createServer((socket) => onSocket(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { server, port: server.address().port, uri: `tcp://127.0.0.1:${server.address().port}` };
}

export async function openRoom({ rate = 16_000, hasWakeWord = false }) {
  const env = pythonWith("wyoming-satellite==1.0.0", "wyoming==1.4.1", "pyring-buffer==1.0.0");
  const played: Float32Array[] = [];
  let [microphone, wakeService, satellite]: [Socket?, Socket?, ChildProcess?] = [];
  const services = await Promise.all([
    listen((socket) => {
      microphone = socket;
    }),
    listen(async (socket) => {
      try {
        for await (const { type, payload } of readEvents(socket))
          if (type === "audio-chunk") played.push(fromPcm16(payload));
      } catch {}
    }),
    listen((socket) => {
      wakeService = socket.resume();
    }),
    listen(),
  ]);
  const [mic, snd, wake, own] = services;
  own.server.close();

  let unsent: Float32Array = new Float32Array();
  let sentUntilMs = performance.now();
  const streaming = setInterval(() => {
    for (; sentUntilMs < performance.now(); sentUntilMs += 40) {
      const chunk = new Float32Array(rate / 25);
      chunk.set(unsent.subarray(0, chunk.length));
      unsent = unsent.subarray(chunk.length);
      if (microphone) writeEvent(microphone, "audio-chunk", { rate, width: 2, channels: 1 }, toPcm16(chunk));
    }
  }, 20);

  const switchOn = () => {
    const options = ["--uri", own.uri, "--no-zeroconf", "--mic-uri", mic.uri, "--snd-uri", snd.uri];
    if (hasWakeWord) options.push("--wake-uri", wake.uri);
    satellite = spawn("python3", ["-m", "wyoming_satellite", ...options], { env, stdio: "ignore" });
  };
  const switchOff = () => satellite?.kill("SIGKILL");
  switchOn();
  return {
    ...{ switchOn, switchOff },
    address: { host: "127.0.0.1", port: own.port },
    wake: () => writeEvent(wakeService, "detection", { name: "rig" }),
    say(samples: Float32Array, gain = 1) {
      unsent = resample({ samples: samples.map((sample) => sample * gain), rateHz: 16_000 }, rate);
    },
    /** What its speaker has played since the last call. */
    takePlayed: () => resample({ samples: joinSamples(played.splice(0)), rateHz: 22_050 }, 16_000),
    playedSeconds: () => played.reduce((sum, { length }) => sum + length, 0) / 22_050,
    close() {
      clearInterval(streaming);
      switchOff();
      for (const { server } of services) server.close();
    },
  };
}
