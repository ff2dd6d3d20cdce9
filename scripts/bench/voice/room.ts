/** A room with no sound card: a PulseAudio null sink, in which the microphone hears everything that is played. */
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fromPcm16, toPcm16 } from "../../../src/voice/audio/sound.js";

const format = ["-q", "-D", "pulse", "-t", "raw", "-f", "S16_LE", "-r", "16000", "-c", "1"];

/** With `env`, ALSA's `pulse` is the room, and `pulse:far` is the same 12 dB down: a speaker further off than the person. */
export async function openRoom() {
  const home = mkdtempSync(join(tmpdir(), "bridle-room-"));
  const socket = join(home, "pulse.sock");
  const script = join(home, "room.pa");
  const commands = [
    "load-module module-null-sink sink_name=room rate=16000 channels=1 norewinds=1",
    "load-module module-remap-sink sink_name=far master=room",
    "set-sink-volume far 41350",
    "set-default-sink room",
    `load-module module-native-protocol-unix socket=${socket} auth-anonymous=1`,
  ];
  writeFileSync(script, `${commands.join("\n")}\n`);
  const env = {
    HOME: home,
    XDG_RUNTIME_DIR: home,
    PULSE_SERVER: `unix:${socket}`,
    PULSE_SOURCE: "room.monitor",
  };
  const run = (program: string, ...args: string[]) =>
    spawn(program, args, { env: { ...process.env, ...env } });
  let server: ChildProcess;

  const plugIn = () =>
    new Promise<void>((resolve, reject) => {
      server = run(
        "pulseaudio",
        ...["-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", "--log-level=info"],
        `--file=${script}`,
      );
      let log = "";
      server.stderr?.on("data", (chunk) => {
        log = (log + chunk).slice(-5_000);
        if (log.includes("Daemon startup complete")) resolve();
      });
      server.on("error", (error) => reject(new Error(`Install Debian's pulseaudio (${error.message}).`)));
      server.on("close", () => reject(new Error(`PulseAudio ended:\n${log}`)));
    });
  const unplug = async () => {
    if (server.kill("SIGKILL")) await once(server, "close");
  };

  await plugIn();
  return {
    env,
    plugIn,
    unplug,
    async play(samples: Float32Array): Promise<void> {
      const player = run("aplay", ...format, "--buffer-time=500000");
      player.stdin.end(toPcm16(samples));
      const [code] = await once(player, "close");
      if (code !== 0) throw new Error(`aplay failed: ${player.stderr.read()}`);
    },
    /** Once it is recording, gives the function that ends that and returns the sound. */
    async record(onSound?: (samples: Float32Array) => void): Promise<() => Float32Array> {
      const recorder = run("arecord", ...format, "--period-time=20000");
      const chunks: Buffer[] = [];
      await once(
        recorder.stdout.on("data", (chunk) => {
          chunks.push(chunk);
          onSound?.(fromPcm16(chunk));
        }),
        "data",
      );
      return () => {
        recorder.kill();
        return fromPcm16(Buffer.concat(chunks));
      };
    },
    async close(): Promise<void> {
      await unplug();
      rmSync(home, { recursive: true, force: true });
    },
  };
}
