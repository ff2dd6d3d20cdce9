/** Builds the firmware with Debian's gcc-avr, avr-libc, arduino-core-avr and arduino-builder. */
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";

export const libraryFolder = fileURLToPath(new URL("../../firmware-bridge", import.meta.url));

export interface Firmware {
  hexPath: string;
  flashBytes: number;
  ramBytes: number;
  /** Those of the library and the sketch. The Arduino core has its own. */
  warnings: string[];
}

export function exampleNames(): string[] {
  return readdirSync(join(libraryFolder, "examples"));
}

/** A folder in which sketches are built for an Uno. */
export class Workshop {
  readonly folder = mkdtempSync(join(tmpdir(), "bridle-firmware-"));

  constructor() {
    mkdirSync(join(this.folder, "libraries"));
    symlinkSync(libraryFolder, join(this.folder, "libraries", "Bridle"));
  }

  /** `sketch` is a folder inside the library, such as `examples/Greenhouse`. Throws the compiler's errors. */
  build(sketch: string): Firmware {
    return this.compile(join(libraryFolder, sketch));
  }

  buildSource(name: string, source: string): Firmware {
    mkdirSync(join(this.folder, name), { recursive: true });
    writeFileSync(join(this.folder, name, `${name}.ino`), source);
    return this.compile(join(this.folder, name));
  }

  /** What a sketch costs beyond one that only echoes its serial port. */
  baseline(): Firmware {
    const loop = "if (Serial.available()) Serial.write(Serial.read());";
    return this.buildSource("Echo", `void setup() { Serial.begin(115200); }\nvoid loop() { ${loop} }\n`);
  }

  remove(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }

  private compile(sketchFolder: string): Firmware {
    const name = basename(sketchFolder);
    const output = join(this.folder, "build", name);
    mkdirSync(output, { recursive: true });
    const { status, stdout, stderr, error } = spawnSync(
      "arduino-builder",
      [
        ...["-compile", "-fqbn", "arduino:avr:uno", "-warnings", "all", "-tools", "/usr/bin"],
        ...["-hardware", "/usr/share/arduino/hardware", "-hardware", "/usr/share/arduino-builder"],
        // Debian's core needs this macro, and its compiler's headers lack it.
        ...["-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"],
        ...["-libraries", join(this.folder, "libraries"), "-build-path", output],
        join(sketchFolder, `${name}.ino`),
      ],
      { encoding: "utf8" },
    );
    if (status !== 0) throw error ?? new Error(stderr);
    return {
      hexPath: join(output, `${name}.ino.hex`),
      flashBytes: Number(/Sketch uses (\d+)/.exec(stdout)?.[1]),
      ramBytes: Number(/Global variables use (\d+)/.exec(stdout)?.[1]),
      warnings: stderr
        .split("\n")
        .filter((line) => /warning:/i.test(line) && !line.startsWith("/usr/share/")),
    };
  }
}
