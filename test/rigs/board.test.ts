// Needs gcc and the kernel's headers (linux-libc-dev).
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { layout } from "../../src/devices/board/gpio.js";
import { tempFolder } from "../serial/live.js";

const struct = (name: string, call: string, members: Record<string, string>) => ({
  call,
  bytes: `sizeof(struct ${name})`,
  ...Object.fromEntries(
    Object.entries(members).map(([key, member]) => [key, `offsetof(struct ${name}, ${member})`]),
  ),
});
const flag = (name: string) => `GPIO_V2_LINE_FLAG_${name}`;

const inKernelTerms = {
  chipInfo: struct("gpiochip_info", "GPIO_GET_CHIPINFO_IOCTL", { label: "label", lines: "lines" }),
  lineInfo: struct("gpio_v2_line_info", "GPIO_V2_GET_LINEINFO_IOCTL", {
    consumer: "consumer",
    offset: "offset",
    flags: "flags",
  }),
  request: struct("gpio_v2_line_request", "GPIO_V2_GET_LINE_IOCTL", {
    consumer: "consumer",
    config: "config",
    lineCount: "num_lines",
    fd: "fd",
  }),
  config: struct("gpio_v2_line_config", "GPIO_V2_LINE_SET_CONFIG_IOCTL", {
    attributeCount: "num_attrs",
    attributeId: "attrs[0].attr.id",
    values: "attrs[0].attr.values",
    mask: "attrs[0].mask",
  }),
  getValues: struct("gpio_v2_line_values", "GPIO_V2_LINE_GET_VALUES_IOCTL", { mask: "mask" }),
  setValues: struct("gpio_v2_line_values", "GPIO_V2_LINE_SET_VALUES_IOCTL", { mask: "mask" }),
  flags: {
    used: flag("USED"),
    activeLow: flag("ACTIVE_LOW"),
    input: flag("INPUT"),
    output: flag("OUTPUT"),
    up: flag("BIAS_PULL_UP"),
    down: flag("BIAS_PULL_DOWN"),
    none: flag("BIAS_DISABLED"),
  },
  attributes: { outputValues: "GPIO_V2_LINE_ATTR_ID_OUTPUT_VALUES" },
};

test("the GPIO calls and structs are those of linux/gpio.h", () => {
  const expressions = Object.values(inKernelTerms).flatMap(Object.values);
  const source = `#include <linux/gpio.h>\n#include <stddef.h>\n#include <stdio.h>
    int main(void) { ${expressions.map((each) => `printf("%lu\\n", (unsigned long)(${each}));`).join("")} }`;
  const program = join(tempFolder(), "layout");
  execFileSync("gcc", ["-x", "c", "-", "-o", program], { input: source });
  const printed = String(execFileSync(program)).split("\n").map(Number);
  const numbered = JSON.stringify(inKernelTerms, (_, value) =>
    typeof value === "string" ? printed.shift() : value,
  );
  expect(layout).toEqual(JSON.parse(numbered));
});
