/** The MQTT link against Debian's mosquitto. Certificates come from openssl. */
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startBridle, startSite, stoppedAtEnd, until } from "../mqtt/site.js";
import { connectPeer, freePort, startMosquitto } from "../support/broker.js";

const pump = { kind: "switch", mqtt: { command_topic: "pump/set", state_topic: "pump/state" } };

async function playPump(url: string) {
  const device = stoppedAtEnd(await connectPeer(url, ["pump/set"]));
  device.client.on("message", (_topic, payload) => device.client.publish("pump/state", payload));
  return device;
}

test.each(["3.1.1", "5"])(
  "MQTT %s: a run that ends in an outage is stopped after it, and no ON is replayed",
  async (version) => {
    const broker = stoppedAtEnd(await startMosquitto());
    await playPump(broker.url);
    const bridle = await startBridle({
      links: { house: { type: "mqtt", url: broker.url, protocol_version: version } },
      devices: { pump },
      commands: { confirm_within: "3s" },
    });
    await until(() => bridle.registry.presence("pump") === "assumed");
    expect(await bridle.set("pump", { on: true }, { for: "2s" })).toMatchObject({ status: "confirmed" });
    await broker.kill();
    await until(() => bridle.registry.presence("pump") === "unavailable");
    expect(await bridle.set("pump", { on: true })).toMatchObject({ status: "refused" });
    await until(() => bridle.runtime.parts.alerts.active().length > 0);
    await broker.start();
    const device = await playPump(broker.url);
    await until(() => bridle.state("pump").on === false);
    expect(new Set(device.payloads("pump/set"))).toEqual(new Set(["OFF"]));
  },
);

test("a broker that hangs gives an unknown outcome, not a sent one", async () => {
  const broker = stoppedAtEnd(await startMosquitto());
  const site = await startSite({
    broker,
    devices: { lamp: { kind: "light", mqtt: { command_topic: "lamp" } } },
  });
  process.kill(broker.pid(), "SIGSTOP");
  const outcome = await site.set("lamp", { on: true });
  process.kill(broker.pid(), "SIGCONT");
  expect(outcome).toMatchObject({ status: "unknown" });
  await site.settled();
  expect(await site.set("lamp", { on: false })).toMatchObject({ status: "sent" });
});

test("2,000 retained announcements and their states all arrive from a broker at its defaults", async () => {
  const broker = stoppedAtEnd(await startMosquitto());
  const peer = stoppedAtEnd(await connectPeer(broker.url));
  for (let n = 0; n < 2_000; n++) {
    await peer.publish(
      `homeassistant/sensor/n${n}/config`,
      { stat_t: `n/${n}`, padding: "x".repeat(800) },
      true,
    );
    await peer.publish(`n/${n}`, String(n), true);
  }
  const { registry, state } = await startBridle({
    links: { house: { type: "mqtt", url: broker.url, discovery: true } },
  });
  await until(
    () => registry.devices().filter(({ id }) => `sensor.n${state(id).value}` === id).length === 2_000,
  );
});

test("commands are confirmed during a flood", async () => {
  const broker = stoppedAtEnd(await startMosquitto({ config: ["max_queued_messages 0"] }));
  await playPump(broker.url);
  const noise = {
    kind: "sensor",
    unit: "W",
    mqtt: { state_topic: "noise", value_template: "{{ value_json.w }}" },
  };
  const bridle = await startBridle({
    links: { house: { type: "mqtt", url: broker.url } },
    devices: { pump, noise },
  });
  await until(() => bridle.registry.presence("pump") === "assumed");
  const flooder = stoppedAtEnd(await connectPeer(broker.url));
  let sent = 0;
  for (const on of [true, false, true, false]) {
    for (let n = 0; n < 25_000; n++)
      flooder.client.publish("noise", n % 100 === 1 ? "{broken" : `{"w":${++sent}}`);
    flooder.client.publish("noise", "x".repeat(2_000_000));
    expect(await bridle.set("pump", { on })).toMatchObject({ status: "confirmed" });
  }
  await until(() => bridle.state("noise").value === sent);
  await until(() =>
    ["malformed", "oversized"].every((cause) =>
      bridle.logged("mqtt_dropped").some((one) => one.cause === cause),
    ),
  );
});

test("TLS, client certificates and passwords work, and each fault is named", async () => {
  const tlsPort = await freePort();
  const broker = stoppedAtEnd(
    await startMosquitto({
      config(folder) {
        const run = (line: string) =>
          execFileSync(line.split(" ")[0], line.split(" ").slice(1), { cwd: folder, stdio: "pipe" });
        const make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
        run(`${make} -subj /CN=authority -keyout ca.key -out ca.pem`);
        for (const name of ["broker", "board"]) {
          run(
            `${make} -subj /CN=${name} -addext subjectAltName=IP:127.0.0.1 -CA ca.pem -CAkey ca.key -keyout ${name}.key -out ${name}.pem`,
          );
        }
        writeFileSync(join(folder, "passwords"), "board:open sesame\n");
        run("mosquitto_passwd -U passwords");
        return [
          ...["allow_anonymous false", `password_file ${folder}/passwords`, `listener ${tlsPort} 127.0.0.1`],
          ...[`cafile ${folder}/ca.pem`, `certfile ${folder}/broker.pem`, `keyfile ${folder}/broker.key`],
          "require_certificate true",
        ];
      },
    }),
  );
  const [ca, cert, key] = ["ca.pem", "board.pem", "board.key"].map((name) => join(broker.folder, name));
  const good = {
    type: "mqtt",
    url: `mqtts://127.0.0.1:${tlsPort}`,
    username: "board",
    password: "open sesame",
    ca,
    cert,
    key,
  };
  const faults = {
    untrusted: [{ ca: undefined }, /not trusted/],
    anonymous: [{ cert: undefined, key: undefined }, /client certificate/],
    password: [{ password: "not this one" }, /user name and password/],
    password5: [{ password: "not this one", protocol_version: 5 }, /user name and password/],
    plain_port: [{ url: `mqtts://127.0.0.1:${broker.port}` }, /TLS|mqtts/],
    missing_file: [{ ca: `${ca}.gone` }, /ca\.pem\.gone/],
    wrong_key: [{ key: join(broker.folder, "ca.key") }, /TLS files/],
  };
  const faulty = Object.entries(faults).map(([name, [change]]) => [name, { ...good, ...change }]);
  const { links } = (await startBridle({ links: { good, ...Object.fromEntries(faulty) } })).runtime.parts;
  await until(() => links.status()[0].connected);
  for (const [name, [, message]] of Object.entries(faults)) {
    await expect.poll(() => links.problem(name), { timeout: 30_000, message: name }).toMatch(message);
  }
});
