/** The built command, a real broker, and a disk that is really full. Needs root, e2fsprogs and mount. */
import { appendFileSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { connectPeer, freePort, startBroker } from "../support/broker.js";
import { bridleIn } from "../support/cli.js";
import { scratchFolder } from "../support/folder.js";
import { createDisk } from "../support/power-cut.js";

const token = "rig-owner-token";

async function startSite() {
  const [disk, broker, folder] = [createDisk({ megabytes: 16 }), await startBroker(), scratchFolder()];
  const relay = await connectPeer(broker.url, ["pump/set"]);
  relay.client.on("message", (_topic, payload) => relay.client.publish("pump/state", payload));
  onTestFinished(async () => {
    await relay.stop();
    await broker.stop();
    disk.remove();
  });
  const config = {
    data: join(disk.folder, "data"),
    model: "none",
    http: { port: await freePort() },
    links: { house: { type: "mqtt", url: broker.url } },
    devices: { pump: { kind: "switch", mqtt: { command_topic: "pump/set", state_topic: "pump/state" } } },
  };
  writeFileSync(join(folder, "bridle.yaml"), JSON.stringify(config));
  const bridle = bridleIn(folder, { BRIDLE_TOKEN: token });
  const filler = join(disk.folder, "filler");
  const api = async (path: string, body?: object) => {
    const response = await fetch(`http://127.0.0.1:${config.http.port}/v1/${path}`, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body: JSON.stringify(body),
    });
    return response.json();
  };
  const setPump = (on: boolean) => api("devices/pump", { set: { on } });
  return {
    disk,
    bridle,
    setPump,
    lastOnWire: () => relay.payloads("pump/set").at(-1),
    async serve() {
      const running = await bridle.serve();
      await vi.waitFor(async () => expect(await api("devices")).toMatchObject([{ available: true }]), 60_000);
      return running;
    },
    fill() {
      for (let blocks = 256; statfsSync(disk.folder).bavail > 0; ) {
        try {
          appendFileSync(filler, Buffer.alloc(blocks * 4_096), { flush: true });
        } catch (error) {
          if (error.code !== "ENOSPC") throw error;
          if (blocks === 1) break;
          blocks = 1;
        }
      }
    },
    free: () => rmSync(filler),
  };
}

const stopped = { status: "refused", reason: expect.stringContaining("emergency stop") };

test("on a full disk nothing starts, the stop works, and it is still latched after a power cut", async () => {
  const site = await startSite();
  const first = await site.serve();
  expect((await site.setPump(true)).status).toBe("confirmed");
  site.fill();
  expect(await site.setPump(true)).toMatchObject({
    status: "refused",
    reason: expect.stringContaining("disk"),
  });

  expect(await site.bridle.run("stop")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Sent safe: pump"),
  });
  expect(site.lastOnWire()).toBe("OFF");
  await site.disk.cutPower(first.child);
  site.fill();
  await site.serve();
  expect(await site.setPump(true)).toMatchObject(stopped);

  site.free();
  await site.bridle.run("resume");
  expect((await site.setPump(true)).status).toBe("confirmed");
});

test("Bridle starts on a disk that filled up while it was down, and can switch things off", async () => {
  const site = await startSite();
  const first = await site.serve();
  await site.setPump(true);
  first.child.kill("SIGTERM");
  await first.exited;
  site.fill();
  await site.serve();
  expect((await site.setPump(false)).status).toBe("confirmed");
});

test("bridle stop sends outputs safe while the runtime is frozen, and the runtime wakes up stopped", async () => {
  const site = await startSite();
  const { child, logged } = await site.serve();
  await site.setPump(true);
  child.kill("SIGSTOP");
  expect(await site.bridle.run("stop")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("does not answer"),
  });
  await vi.waitFor(() => expect(site.lastOnWire()).toBe("OFF"), 30_000);
  child.kill("SIGCONT");
  await logged(({ type, key }) => type === "alert" && key === "stop");
  expect(await site.setPump(true)).toMatchObject(stopped);
});

test("a backup that would not fit is refused before it fills the disk", async () => {
  const site = await startSite();
  await site.serve();
  site.fill();
  expect(await site.bridle.run("backup", join(site.disk.folder, "copy.db"))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("the disk has less free"),
  });
});
