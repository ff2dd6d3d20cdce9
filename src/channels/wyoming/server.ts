/** Listens for Wyoming clients, such as Home Assistant. The protocol has no authentication, so only the address decides who is let in. */
import { once } from "node:events";
import { type AddressInfo, BlockList, createServer, isIPv6, type Socket } from "node:net";
import { setImmediate as nextLoop } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { minuteMs } from "../../core/duration.js";
import { messageOf, systemCodeOf } from "../../core/errors.js";
import { newId } from "../../core/ids.js";
import { Admission } from "../../harness/admission.js";
import type { Runtime } from "../../harness/runtime.js";
import { Speech } from "../voice/speech.js";
import type { WyomingConfig } from "./config.js";
import { Connection, type Services } from "./connection.js";
import { Conversations } from "./conversations.js";
import { serviceInfo } from "./info.js";

const connectionsMax = 32;
const speechRequestsAtOnceMax = 8;
const loggedPerMinuteMax = 20;

export class WyomingServer {
  /** Known once it listens. */
  port = 0;
  private readonly server = createServer({ noDelay: true, allowHalfOpen: true }, (socket) =>
    this.accept(socket),
  );
  private readonly sockets = new Set<Socket>();
  private readonly allowed = new BlockList();
  private readonly logged = new LRUCache<string, true>({ max: loggedPerMinuteMax, ttl: minuteMs });
  private readonly speech: Speech;
  private readonly services: Services;

  /** `sharedSpeech` is the voice channel's, so that the models are in memory once. */
  constructor(
    private readonly config: WyomingConfig,
    private readonly runtime: Runtime,
    private readonly sharedSpeech?: Speech,
  ) {
    this.allowed.addSubnet("127.0.0.1", 32);
    this.allowed.addAddress("::1", "ipv6");
    for (const { address, bits, family } of config.allow) this.allowed.addSubnet(address, bits, family);
    this.speech = sharedSpeech ?? new Speech(runtime);
    const limits = { ...runtime.config.admission, queue: speechRequestsAtOnceMax };
    const admission = new Admission(limits, runtime.parts.clock);
    this.services = {
      info: serviceInfo(runtime.config.name),
      conversations: new Conversations(config, runtime, this.speech),
      speak: async (text, onSound) => {
        for await (const sound of (await this.speech.synthesiser()).speak(text)) onSound(sound);
      },
      admit: (address, work) => {
        const id = newId("run");
        return admission.admit(address, id, id, work);
      },
      onProblem: (address, problem) => this.logProblem(address, problem),
    };
  }

  async start(): Promise<void> {
    const { port, allow } = this.config;
    try {
      await once(this.server.listen({ port, host: allow.length > 0 ? undefined : "127.0.0.1" }), "listening");
    } catch (error) {
      const cause = systemCodeOf(error) === "EADDRINUSE" ? "another program is using it" : messageOf(error);
      const message = `cannot listen on port ${port}: ${cause}. Choose another port, or stop that program`;
      throw this.runtime.config.error([{ path: ["wyoming", "port"], message }]);
    }
    this.server.on("error", (error) => this.logProblem("", messageOf(error)));
    this.port = (this.server.address() as AddressInfo).port;
  }

  async stop(): Promise<void> {
    this.server.close();
    // The answers of cancelled turns leave first.
    await nextLoop();
    for (const socket of this.sockets) socket.destroy();
    if (!this.sharedSpeech) await this.speech.close();
  }

  private accept(socket: Socket): void {
    // A connection's error reaches whoever reads from it.
    socket.on("error", () => {});
    const address = socket.remoteAddress?.replace(/^::ffff:(?=\d+\.)/, "") ?? "";
    const refusal = !this.allowed.check(address, isIPv6(address) ? "ipv6" : "ipv4")
      ? `It was turned away. To let it in, add ${address} to wyoming.allow.`
      : this.sockets.size >= connectionsMax &&
        `It was turned away, as ${connectionsMax} clients are connected.`;
    if (refusal) {
      socket.destroy();
      this.logProblem(address, refusal);
      return;
    }
    this.sockets.add(socket.once("close", () => this.sockets.delete(socket)));
    void new Connection(socket, address, this.services).serve();
  }

  /** A client must not be able to fill the log. */
  private logProblem(address: string, problem: string): void {
    const key = `${address} ${problem}`;
    this.logged.purgeStale();
    if (this.logged.has(key) || this.logged.size >= loggedPerMinuteMax) return;
    this.logged.set(key, true);
    this.runtime.parts.log("warn", "wyoming", { address, problem });
  }
}
