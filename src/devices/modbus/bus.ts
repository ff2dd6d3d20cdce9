/** One Modbus request at a time over one wire, with commands ahead of polls. */
import modbusSerial from "modbus-serial";
import { type Clock, sleep } from "../../core/clock.js";
import type { Wire } from "../serial/wire.js";
import type { ModbusOptions } from "./config.js";
import type { Point, Table } from "./point.js";
import { RtuPort } from "./rtu-port.js";

// The package's types declare a default export, and its code is the class itself.
const Client = modbusSerial as unknown as typeof modbusSerial.default;
type Client = InstanceType<typeof Client>;

export interface Span {
  unit: number;
  table: Table;
  address: number;
  size: number;
}

export type Result =
  | { kind: "done"; words: number[] }
  /** The unit answered that it would not. */
  | { kind: "refused"; reason: string }
  | { kind: "unanswered"; reason: string }
  | { kind: "unsent" };

export type Urgency = "protective" | "command" | "poll";
const urgencies: Urgency[] = ["protective", "command", "poll"];

/** The exceptions that prove that nothing was done. After the others, something may have been. */
const refusals: Record<number, string> = {
  1: "does not support that kind of request",
  2: "has no such address",
  3: "does not accept that value",
  6: "is busy",
  10: "is not known to the gateway",
};

interface Job {
  unit: number;
  urgency: Urgency;
  signal?: AbortSignal;
  call(): Promise<number[]>;
  finish(result: Result): void;
}

export class Bus {
  private readonly queue: Job[] = [];
  private current: Job | undefined;
  private closed = false;
  /** RTU answers carry no request id, so a unit that is late must be given time to be ignored. */
  private readonly lateUntilMs = new Map<number, number>();

  static async over(wire: Wire, options: ModbusOptions, clock: Clock): Promise<Bus> {
    const socket = options.framing === "rtu" ? undefined : wire.socket;
    const client = new Client(socket ? undefined : new RtuPort(wire));
    if (socket) await client.linkTCP(socket, { port: socket.remotePort ?? 0 });
    else client.open();
    // Timeouts are ours: the library's would outlive a closed wire.
    return new Bus(client, wire, options, clock, socket === undefined);
  }

  private constructor(
    private readonly client: Client,
    wire: Wire,
    private readonly options: ModbusOptions,
    private readonly clock: Clock,
    private readonly isRtu: boolean,
  ) {
    void wire.closed.then((cause) => {
      this.closed = true;
      this.current?.finish({ kind: "unanswered", reason: cause });
      for (const job of this.queue.splice(0)) job.finish({ kind: "unsent" });
    });
  }

  /** Whether a read from this unit could be answered by what it owes to an earlier one. */
  mayAnswerLate(unit: number): boolean {
    return this.clock.monotonicMs() < (this.lateUntilMs.get(unit) ?? 0);
  }

  read({ unit, table, address, size }: Span, urgency: Urgency): Promise<Result> {
    const reads = {
      coil: "readCoils",
      discrete: "readDiscreteInputs",
      holding: "readHoldingRegisters",
      input: "readInputRegisters",
    } as const;
    return this.enqueue({ unit, urgency }, async () => {
      const { data } = await this.client[reads[table]](address, size);
      if (data.length < size) throw new Error("short answer");
      return data.slice(0, size).map(Number);
    });
  }

  write(
    { unit, table, address, wiring }: Point,
    words: number[],
    urgency: Urgency,
    signal: AbortSignal,
  ): Promise<Result> {
    const { client } = this;
    const [first = 0] = words;
    const echoesRequest = async () => {
      if (table === "coil") {
        const echo = await client.writeCoil(address, first !== 0);
        return echo.address === address && echo.state === (first !== 0);
      }
      if (words.length > 1 || wiring.write_function === 16)
        return (await client.writeRegisters(address, words)).address === address;
      const echo = await client.writeRegister(address, first);
      return echo.address === address && echo.value === first;
    };
    return this.enqueue({ unit, urgency, signal }, async () => {
      if (await echoesRequest()) return words;
      throw new Error("the answer to another request");
    });
  }

  private enqueue(terms: Pick<Job, "unit" | "urgency" | "signal">, call: Job["call"]): Promise<Result> {
    if (this.closed) return Promise.resolve({ kind: "unsent" });
    return new Promise((finish) => {
      const job = { ...terms, call, finish };
      const rank = ({ urgency }: Job) => urgencies.indexOf(urgency);
      this.queue.splice(this.queue.findLastIndex((other) => rank(other) <= rank(job)) + 1, 0, job);
      if (!this.current) void this.drain();
    });
  }

  private async drain(): Promise<void> {
    for (let job = this.queue.shift(); job; job = this.queue.shift()) {
      if (job.signal?.aborted) {
        job.finish({ kind: "unsent" });
        continue;
      }
      const result = await this.perform(job);
      job.finish(result);
      // RTU marks the end of a frame with three and a half characters of silence.
      if (this.isRtu && !this.closed) await sleep(this.clock, Math.max(40_000 / this.options.baud, 2));
    }
    this.current = undefined;
  }

  private perform(job: Job): Promise<Result> {
    const { clock, options } = this;
    const { unit } = job;
    return new Promise((resolve) => {
      const cancel = clock.after(options.timeout, () => {
        if (this.isRtu) this.lateUntilMs.set(unit, clock.monotonicMs() + options.timeout);
        resolve({ kind: "unanswered", reason: `Modbus unit ${unit} did not answer.` });
      });
      const finish = (result: Result) => {
        cancel();
        resolve(result);
      };
      this.current = { ...job, finish };
      this.client.setID(unit);
      job.call().then(
        (words) => finish({ kind: "done", words }),
        (error: { modbusCode?: number; message?: string }) => {
          const refusal = refusals[error.modbusCode ?? 0];
          if (refusal) finish({ kind: "refused", reason: `Modbus unit ${unit} ${refusal}.` });
          else
            finish({
              kind: "unanswered",
              reason: `Modbus unit ${unit} gave no sound answer (${error.message}).`,
            });
        },
      );
    });
  }
}
