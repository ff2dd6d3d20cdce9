/** Runs one script in QuickJS, compiled to WebAssembly. The script is given no function of the host's. */
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSSyncVariant,
} from "quickjs-emscripten-core";
import { serve } from "../inference/serve.js";

export interface SandboxRequest {
  source: string;
  readings: object;
}

export interface SandboxResult {
  ok: boolean;
  output: string;
}

const cpuMaxMs = 1_000;
/** Of 64 KiB each. QuickJS's own memory limit misses large blocks, so the whole WebAssembly memory is capped. */
const pages = { initial: 256, maximum: 512 };
const outputLengthMax = 1_000;

serve<SandboxRequest>(async ({ source, readings }): Promise<SandboxResult> => {
  const variant = (await import("@jitl/quickjs-wasmfile-release-sync"))
    .default as unknown as QuickJSSyncVariant;
  const engine = await newQuickJSWASMModuleFromVariant(
    newVariant(variant, { wasmMemory: new WebAssembly.Memory(pages) }),
  );
  const context = engine.newContext();
  const started = process.cpuUsage();
  const isOverTime = () => process.cpuUsage(started).user / 1_000 > cpuMaxMs;
  context.runtime.setInterruptHandler(isOverTime);
  context.runtime.setMaxStackSize(128 * 1_024);
  const result = context.evalCode(`(() => {
    const lines = [];
    const show = (value) => (typeof value === "string" ? value : typeof value === "object" ? JSON.stringify(value) : String(value));
    globalThis.readings = JSON.parse(${JSON.stringify(JSON.stringify(readings))}, (_, value) => Object.freeze(value));
    globalThis.console = { log: (...values) => void (lines.length < 100 && lines.push(values.map(show).join(" "))) };
    const last = (0, eval)(${JSON.stringify(source)});
    return [...lines, ...(last === undefined ? [] : [show(last)])].join("\\n").slice(0, ${outputLengthMax + 1});
  })()`);
  if (result.error) {
    const cause = isOverTime()
      ? `it ran for more than ${cpuMaxMs} ms`
      : (context.dump(result.error) ?? "out of memory");
    return { ok: false, output: String(cause.message ?? cause).slice(0, outputLengthMax) };
  }
  const output = context.getString(result.value) || "nothing";
  return {
    ok: true,
    output: output.length > outputLengthMax ? `${output.slice(0, outputLengthMax)} [cut]` : output,
  };
});
