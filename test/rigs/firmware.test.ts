// Needs gcc-avr, avr-libc, arduino-core-avr, arduino-builder, gcc-arm-none-eabi, clang and libclang-rt-dev.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { exampleNames, libraryFolder, Workshop } from "../../scripts/firmware/toolchain.js";
import { vectors, vectorsText } from "../serial/vectors.js";

const fuzzRuns = process.env.BRIDLE_FUZZ_RUNS ?? "30000";
const workshop = new Workshop();
afterAll(() => workshop.remove());

const inLibrary = (...parts: string[]) => join(libraryFolder, ...parts);
const sources = readdirSync(inLibrary("src"))
  .filter((file) => file.endsWith(".c"))
  .map((file) => inLibrary("src", file));
const strict = "-std=c99 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wcast-qual -Werror".split(" ");

function buildForHost(file: string, sanitizers: string): string {
  const program = join(workshop.folder, `${file}.out`);
  const flags = [
    "-g",
    "-O1",
    `-fsanitize=${sanitizers}`,
    "-fno-sanitize-recover=all",
    "-I",
    inLibrary("src"),
  ];
  execFileSync("clang", [...flags, inLibrary("test", file), ...sources, "-o", program]);
  return program;
}

test.each([
  ["avr-gcc", "-mmcu=atmega328p", "-Os"],
  ["arm-none-eabi-gcc", "-mcpu=cortex-m0plus", "-mthumb", "-ffreestanding", "-Os"],
  ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb", "-ffreestanding", "-O2"],
  ["gcc", "-O2", "-fno-stack-protector"],
  ["clang", "-O2"],
])("the C library compiles without warnings, and needs no heap or libc: %s %s", (compiler, ...flags) => {
  const object = join(workshop.folder, "library.o");
  const { status, stderr } = spawnSync(compiler, [
    ...strict,
    ...flags,
    "-nostdlib",
    "-r",
    ...sources,
    "-o",
    object,
  ]);
  expect({ status, stderr: String(stderr) }).toEqual({ status: 0, stderr: "" });
  const needed = execFileSync(compiler.replace(/gcc|clang/, "nm"), ["-u", object], { encoding: "utf8" });
  // The compiler may call its own helpers, and the two functions that every freestanding C must supply.
  expect(needed.split("\n").filter((line) => !/^$| (_\w+|memcpy|memset)$/.test(line))).toEqual([]);
});

test("C passes the shared vectors", () => {
  const program = buildForHost("vectors_test.c", "address,undefined");
  expect(Number(execFileSync(program, { input: vectorsText }))).toBe(vectors.length);
});

test("the board keeps its promises", () => {
  expect(String(execFileSync(buildForHost("board_test.c", "address,undefined")))).toBe("ok\n");
});

test("the wrapper keeps its timers while the host does not read, and clicks no relay at boot", () => {
  const program = join(workshop.folder, "wrapper.out");
  const includes = ["-I", inLibrary("src"), "-I", inLibrary("test", "core")];
  execFileSync("clang", [
    ...includes,
    inLibrary("test", "wrapper_test.cpp"),
    ...sources,
    "-fno-rtti",
    "-fno-exceptions",
    "-o",
    program,
  ]);
  expect(String(execFileSync(program, { timeout: 20_000 }))).toBe("ok\n");
});

test("no input corrupts memory or breaks a limit", () => {
  const program = buildForHost("fuzz.c", "fuzzer,address,undefined");
  const found = join(workshop.folder, "corpus");
  mkdirSync(found);
  const { status, stderr } = spawnSync(
    program,
    [`-runs=${fuzzRuns}`, "-seed=1", "-max_len=400", found, inLibrary("test", "corpus")],
    { cwd: workshop.folder, encoding: "utf8", maxBuffer: 2 ** 26 },
  );
  expect(status, stderr.slice(-3_000)).toBe(0);
  expect(stderr).toContain(`Done ${fuzzRuns} runs`);
}, 3_600_000);

test("each example builds without warnings, and adds at most 6 KB of flash and 300 bytes of RAM", () => {
  const baseline = workshop.baseline();
  expect(exampleNames()).toHaveLength(3);
  for (const name of exampleNames()) {
    const { warnings, flashBytes, ramBytes } = workshop.build(`examples/${name}`);
    expect(warnings, name).toEqual([]);
    expect(flashBytes - baseline.flashBytes, name).toBeLessThanOrEqual(6 * 1_024);
    expect(ramBytes - baseline.ramBytes, name).toBeLessThanOrEqual(300);
  }
});

test("the sketch in the library's README builds", () => {
  const [, source] = /```cpp\n(.*?)```/s.exec(readFileSync(inLibrary("README.md"), "utf8"));
  expect(workshop.buildSource("Readme", source).warnings).toEqual([]);
});

test.each([
  ['Switch("water pump").pin(7)', "an_id_is_1_to_20"],
  ['Switch("a").pin(7), Light("a").pin(8)', "same id"],
  ['Switch("a").pin(7), Light("b").pin(7)', "same pin"],
  ['Switch("a")', "an_output_needs"],
  ['Switch("a").pwm(9)', "takes_pwm_or_percent"],
  ['Switch("a").pin(7).maxOn(hours(300))', "a_time_is_at_most"],
  ['Switch("a").pin(7).maxOn(10).essential()', "must_be_safe_when_off"],
  ['Cover("a").pwm(9).safe(120)', "the_safe_level_is_out_of_range"],
])("%s does not compile, and the error says why", (declaration, cause) => {
  const source = `#include <Bridle.h>\nBRIDLE_BOARD(b, ${declaration});\nvoid setup() { b.begin(Serial); }\nvoid loop() {}\n`;
  expect(() => workshop.buildSource("Mistake", source)).toThrow(cause);
});
