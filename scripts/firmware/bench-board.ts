import { type ChildProcess, fork } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { fileURLToPath } from "node:url";
import type { Edge, News, Order, Status } from "./uno-process.js";

/** An emulated Uno behind a pty, whose pins are watched from outside. It needs socat. */
export class BenchBoard extends EventEmitter<{ edge: [Edge] }> {
  readonly edges: Edge[] = [];
  private readonly child: ChildProcess;
  private readonly waiting: ((status: Status) => void)[] = [];

  constructor(hexPath: string) {
    super();
    const script = fileURLToPath(new URL("uno-process.ts", import.meta.url));
    this.child = fork(script, [hexPath], { execArgv: ["--import", "tsx"] });
    this.child.on("message", (news: News) => {
      if ("status" in news) return this.waiting.shift()?.(news.status);
      this.edges.push(news.edge);
      this.emit("edge", news.edge);
    });
  }

  /** Once this resolves, `edges` holds every edge up to that moment. */
  order(order: Order): Promise<Status> {
    this.child.send(order);
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  /** Undefined until the pin has been made an output. */
  isHigh(pin: number): boolean | undefined {
    return this.edges.findLast((edge) => edge.pin === pin)?.high;
  }

  rises(pin: number): number {
    return this.edges.filter((edge) => edge.pin === pin && edge.high).length;
  }

  async remove(): Promise<void> {
    this.child.disconnect();
    await once(this.child, "exit");
  }
}
