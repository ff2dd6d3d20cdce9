/** An ATmega328P that runs a real .hex file, under avr8js. */
import { readFileSync } from "node:fs";
import * as avr from "avr8js";

export const cyclesPerMs = 16_000;
/** avr8js treats it as doing nothing. Here it naps, for less than a byte takes at 115,200 baud. */
const sleepInstruction = 0x9588;
const napCycles = 1_200;

export interface UnoWires {
  onByte(byte: number): void;
  onPin(pin: number, high: boolean, boardMs: number): void;
}

function loadHex(path: string): Uint16Array {
  const flash = new Uint8Array(32 * 1024);
  for (const line of readFileSync(path, "utf8").split("\n")) {
    const record = Buffer.from(line.trim().slice(1), "hex");
    if (record[3] === 0) flash.set(record.subarray(4, -1), record.readUInt16BE(1));
  }
  return new Uint16Array(flash.buffer);
}

/** avr8js drops a received byte if the sketch, while sending, writes to a control register. The chip does not. */
function keepReceivedBytes(cpu: avr.CPU): void {
  const { UCSRA, UCSRB, rxCompleteInterrupt } = avr.usart0Config;
  const received = {
    ...{ address: rxCompleteInterrupt, constant: true },
    ...{ flagRegister: UCSRA, flagMask: 0x80, enableRegister: UCSRB, enableMask: 0x80 },
  };
  for (const register of [UCSRA, UCSRB]) {
    const hook = cpu.writeHooks[register];
    cpu.writeHooks[register] = (...write) => {
      const isWaiting = (cpu.data[UCSRA] ?? 0) & received.flagMask;
      const handled = hook?.(...write);
      if (isWaiting) cpu.setInterruptFlag(received);
      return handled;
    };
  }
}

export class Uno {
  private readonly cpu: avr.CPU;
  private readonly usart: avr.AVRUSART;
  private readonly adc: avr.AVRADC;
  /** Pins 0 to 7, then 8 to 13. */
  private readonly ports: avr.AVRIOPort[];
  private readonly inbox: number[] = [];

  constructor(hexPath: string, wires: UnoWires) {
    const cpu = new avr.CPU(loadHex(hexPath), 2_048);
    this.cpu = cpu;
    for (const timer of [avr.timer0Config, avr.timer1Config]) new avr.AVRTimer(cpu, timer);
    this.adc = new avr.AVRADC(cpu, avr.adcConfig);
    this.usart = new avr.AVRUSART(cpu, avr.usart0Config, cyclesPerMs * 1_000);
    keepReceivedBytes(cpu);
    this.usart.onByteTransmit = wires.onByte;
    this.usart.onRxComplete = () => this.feed();
    this.ports = [avr.portDConfig, avr.portBConfig].map((config, index) => {
      const port = new avr.AVRIOPort(cpu, config);
      const levels: (boolean | undefined)[] = [];
      port.addListener(() => {
        for (let bit = 0; bit < 8; bit++) {
          const state = port.pinState(bit);
          const high = state === avr.PinState.High;
          if ((high || state === avr.PinState.Low) && high !== levels[bit]) {
            levels[bit] = high;
            wires.onPin(index * 8 + bit, high, this.nowMs);
          }
        }
      });
      return port;
    });
  }

  get nowMs(): number {
    return this.cpu.cycles / cyclesPerMs;
  }

  /** The bytes reach the chip at its baud rate, and are lost if it is not listening. */
  receive(bytes: Uint8Array): void {
    if (!this.usart.rxEnable) return;
    this.inbox.push(...bytes);
    this.feed();
  }

  setVolts(channel: number, volts: number): void {
    this.adc.channelValues[channel] = volts;
  }

  setInput(pin: number, high: boolean): void {
    this.ports[pin >> 3]?.setPin(pin & 7, high);
  }

  run(forMs: number): void {
    const { cpu } = this;
    for (const until = cpu.cycles + forMs * cyclesPerMs; cpu.cycles < until; cpu.tick()) {
      if (cpu.progMem[cpu.pc] === sleepInstruction) cpu.cycles += napCycles;
      avr.avrInstruction(cpu);
    }
  }

  private feed(): void {
    const byte = this.usart.rxBusy ? undefined : this.inbox.shift();
    if (byte !== undefined) this.usart.writeByte(byte);
  }
}
