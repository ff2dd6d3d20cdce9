import { createInterface } from "node:readline";
import { Writable } from "node:stream";
import { wyomingSchema } from "../channels/wyoming/config.js";
import { systemClock, within } from "../core/clock.js";
import { BridleError } from "../core/errors.js";
import { check, describeProblems } from "../core/problems.js";
import { type HomeAssistantOptions, homeAssistantOptions } from "../devices/home-assistant/config.js";
import { fetchExposed } from "../devices/home-assistant/directory.js";
import { describeProblem, Socket } from "../devices/home-assistant/socket.js";

const answerWithinMs = 15_000;

/** The config's lines for a Home Assistant that has accepted the token. */
export async function setUpHomeAssistant(address: string): Promise<{ lines: string[]; summary: string }> {
  const url = checked(check(homeAssistantOptions.shape.url, address, ["--home-assistant"]));
  const given = process.env.HOME_ASSISTANT_TOKEN ?? (await askForToken(url));
  const token = checked(check(homeAssistantOptions.shape.token, given, ["token"]));
  const { exposedCount, theirs, ours } = await visit({ url, token });
  const allow = theirs === ours ? "" : `, allow: [${JSON.stringify(theirs)}]`;
  const port = wyomingSchema.parse({})?.port;
  return {
    summary: [
      `Found Home Assistant, with ${exposedCount} ${exposedCount === 1 ? "entity" : "entities"} exposed to Assist.`,
      `To speak to Bridle through it, add its Wyoming Protocol integration with host ${ours} and port ${port}.`,
    ].join("\n"),
    lines: [
      "links:",
      "  # It brings the entities that are exposed to Assist.",
      "  house:",
      "    type: home_assistant",
      `    url: ${JSON.stringify(url)}`,
      `    token: ${JSON.stringify(token)}`,
      "",
      "# Bridle as a conversation agent for Assist. Only this machine and those under allow may connect.",
      `wyoming: { port: ${port}, role: operator${allow} }`,
      "",
      "# Give an entity limits or another name, add one that is not exposed, or leave one out.",
      "devices:",
      "  # switch.garden_pump: { safety: { max_on: 10m } }",
      "  # switch.freezer: { exclude: true }",
      "",
    ],
  };
}

function checked<T>(result: ReturnType<typeof check<T>>): T {
  if (!result.ok) throw new BridleError("bad_input", describeProblems(result.problems));
  return result.value;
}

/** Not an option, which would leave it in the shell's history, and not echoed. */
async function askForToken(url: string): Promise<string> {
  console.error(`Make a long-lived access token at ${url}/profile/security, and paste it here:`);
  const silence = new Writable({ write: (_chunk, _encoding, done) => done() });
  const lines = createInterface({ input: process.stdin, output: silence, terminal: process.stdin.isTTY });
  try {
    for await (const line of lines) if (line.trim()) return line;
    return "";
  } finally {
    lines.close();
  }
}

async function visit(options: HomeAssistantOptions) {
  const socket = new Socket(options);
  const addresses = { theirs: "", ours: "" };
  socket.on("upgrade", ({ socket: { remoteAddress = "", localAddress = "" } }) =>
    Object.assign(addresses, { theirs: remoteAddress.replace(/%.*/, ""), ours: localAddress }),
  );
  try {
    const exposed = await within(
      systemClock(),
      answerWithinMs,
      socket.signIn(options.token).then(fetchExposed),
    );
    if (!exposed) throw new Error("it does not answer. Check the address and the network");
    return { exposedCount: exposed.size, ...addresses };
  } catch (error) {
    throw new BridleError("unreachable", describeProblem(options, socket.failure ?? error));
  } finally {
    socket.terminate();
  }
}
