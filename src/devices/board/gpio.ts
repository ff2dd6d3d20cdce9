/** The kernel's GPIO character device, as linux/gpio.h defines its second version (Linux 5.10 and later). */
import { closeSync, openSync, readdirSync } from "node:fs";
import { constants } from "node:os";
import { systemCodeOf } from "../../core/errors.js";

export interface LineRequest {
  /** A label or a name such as gpiochip0. Absent: the chip behind a Raspberry Pi's header. */
  chip?: string;
  offset: number;
  direction: "input" | "output";
  activeLow: boolean;
  pull: "up" | "down" | "none";
}

/** Levels are logical: with `activeLow`, true is a low pin. Its methods throw when the chip has gone. */
export interface Line {
  read(): boolean;
  write(active: boolean): void;
  release(): void;
}

/** Rejects with the cause and the fix. An output that is already driven keeps its level; any other starts off. */
export type Gpio = (request: LineRequest) => Promise<Line>;

/** By label, because the Pi 5's header has been both gpiochip4 and gpiochip0. */
const headerLabels = ["pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835"];
const nameBytes = 32;

/** Each call's number and the size of its struct, then the offsets of the members that are used. */
export const layout = {
  chipInfo: { call: 0x8044b401, bytes: 68, label: 32, lines: 64 },
  lineInfo: { call: 0xc100b405, bytes: 256, consumer: 32, offset: 64, flags: 72 },
  request: { call: 0xc250b407, bytes: 592, consumer: 256, config: 288, lineCount: 560, fd: 588 },
  config: { call: 0xc110b40d, bytes: 272, attributeCount: 8, attributeId: 32, values: 40, mask: 48 },
  getValues: { call: 0xc010b40e, bytes: 16, mask: 8 },
  setValues: { call: 0xc010b40f, bytes: 16, mask: 8 },
  flags: { used: 1, activeLow: 2, input: 4, output: 8, up: 256, down: 512, none: 1024 },
  attributes: { outputValues: 2 },
} as const;

type Ioctl = (fd: number, call: number, struct: Buffer) => Buffer;

let loading: Promise<Ioctl> | undefined;

async function loadIoctl(): Promise<Ioctl> {
  const { default: koffi } = await import("koffi");
  const ioctl = koffi.load(null).func("int ioctl(int fd, unsigned long call, ...)");
  return (fd, call, struct) => {
    if (ioctl(fd, call, "void *", struct) >= 0) return struct;
    const errno = koffi.errno();
    const code = Object.entries(constants.errno).find(([, number]) => number === errno)?.[0] ?? errno;
    throw new Error(`The kernel refused a GPIO call (${code}).`);
  };
}

function textAt(struct: Buffer, offset: number): string {
  return struct.toString("utf8", offset, offset + nameBytes).split("\0")[0] ?? "";
}

function openChip(name: string): number {
  try {
    return openSync(`/dev/${name}`, "r+");
  } catch (error) {
    if (systemCodeOf(error) !== "EACCES") throw error;
    throw new Error(
      `This user may not open /dev/${name}. Run "sudo usermod -aG gpio $USER", then log in again.`,
    );
  }
}

function withChip<T>(name: string, use: (fd: number) => T): T {
  const fd = openChip(name);
  try {
    return use(fd);
  } finally {
    closeSync(fd);
  }
}

export interface ChipInfo {
  name: string;
  label: string;
  lines: number;
}

/** Never guesses: a pin number on the wrong chip may be a power rail. */
export function chooseChip(chips: ChipInfo[], wanted: string | undefined): ChipInfo {
  const [chip, twin] = chips.filter(({ name, label }) =>
    wanted ? label === wanted || name === wanted : headerLabels.includes(label),
  );
  if (chip && !twin) return chip;
  if (chips.length === 0) throw new Error("This machine has no GPIO chip: there is no /dev/gpiochip*.");
  const cause = twin ? "Several GPIO chips fit" : `There is no GPIO chip ${wanted ?? "of a Raspberry Pi"}`;
  throw new Error(
    `${cause}. Set chip to one of: ${chips.map(({ name, label }) => `${label} (${name})`).join(", ")}.`,
  );
}

function listChips(ioctl: Ioctl): ChipInfo[] {
  const { call, bytes, label, lines } = layout.chipInfo;
  // Raspberry Pi OS keeps gpiochip4 as a symbolic link to gpiochip0, which is not a second chip.
  return readdirSync("/dev", { withFileTypes: true })
    .filter((entry) => entry.name.startsWith("gpiochip") && entry.isCharacterDevice())
    .map(({ name }) => {
      const info = withChip(name, (fd) => ioctl(fd, call, Buffer.alloc(bytes)));
      return { name, label: textAt(info, label), lines: info.readUInt32LE(lines) };
    });
}

function configOf(flags: number, active: boolean): Buffer {
  const { bytes, attributeCount, attributeId, values, mask } = layout.config;
  const config = Buffer.alloc(bytes);
  config.writeUInt32LE(flags);
  config.writeUInt32LE(1, attributeCount);
  config.writeUInt32LE(layout.attributes.outputValues, attributeId);
  config.writeUInt8(Number(active), values);
  config.writeUInt8(1, mask);
  return config;
}

function lineOver(ioctl: Ioctl, fd: number): Line {
  const values = Buffer.alloc(layout.getValues.bytes);
  values.writeUInt8(1, layout.getValues.mask);
  return {
    read: () => (ioctl(fd, layout.getValues.call, values).readUInt8(0) & 1) === 1,
    write(active) {
      values.writeUInt8(Number(active));
      ioctl(fd, layout.setValues.call, values);
    },
    release: () => closeSync(fd),
  };
}

function claim(ioctl: Ioctl, chipFd: number, { offset, direction, activeLow, pull }: LineRequest): Line {
  const { flags, lineInfo, request } = layout;
  const info = Buffer.alloc(lineInfo.bytes);
  info.writeUInt32LE(offset, lineInfo.offset);
  const found = ioctl(chipFd, lineInfo.call, info).readUInt32LE(lineInfo.flags);
  if (found & flags.used) {
    const holder = textAt(info, lineInfo.consumer) || "the kernel";
    throw new Error(`Pin ${offset} is in use by ${holder}. Choose another pin, or stop what holds it.`);
  }
  const polarity = activeLow ? flags.activeLow : 0;
  const wanted = polarity | (direction === "output" ? flags.output : flags.input | flags[pull]);
  // Claimed with no direction, a pin stays as it is, so that restarting Bridle does not click a relay.
  const isDriven = direction === "output" && (found & flags.output) !== 0;

  const struct = Buffer.alloc(request.bytes);
  struct.writeUInt32LE(offset);
  struct.write("bridle", request.consumer);
  configOf(isDriven ? polarity : wanted, false).copy(struct, request.config);
  struct.writeUInt32LE(1, request.lineCount);
  const fd = ioctl(chipFd, request.call, struct).readInt32LE(request.fd);
  const line = lineOver(ioctl, fd);
  try {
    if (isDriven) ioctl(fd, layout.config.call, configOf(wanted, line.read()));
    return line;
  } catch (error) {
    line.release();
    throw error;
  }
}

export const kernelGpio: Gpio = async (request) => {
  loading ??= loadIoctl();
  const ioctl = await loading;
  const chip = chooseChip(listChips(ioctl), request.chip);
  if (request.offset >= chip.lines) throw new Error(`${chip.label} has only pins 0 to ${chip.lines - 1}.`);
  return withChip(chip.name, (fd) => claim(ioctl, fd, request));
};
