#!/usr/bin/env node
import { toBridleError } from "../core/errors.js";
import { bridleVersion } from "../core/version.js";

type Command = (args: string[]) => Promise<number>;

/** Each is loaded only when it is run, so that the others cost nothing. */
const commands: Record<string, { usage: string; does: string; load(): Promise<Command> }> = {
  run: {
    usage: "[--model M]",
    does: "Run the runtime, with a chat prompt on a terminal",
    load: async () => (await import("./run.js")).runCommand,
  },
  init: {
    usage: "[--broker URL | --home-assistant URL]",
    does: "Look for serial boards and a broker, or sign in to Home Assistant, and write bridle.yaml",
    load: async () => (await import("./init.js")).initCommand,
  },
  ask: {
    usage: "TEXT [--json] [--area A] [--session S] [--model M]",
    does: "One turn, through the running instance if there is one",
    load: async () => (await import("./ask.js")).askCommand,
  },
  devices: {
    usage: "[--json]",
    does: "List the devices and their states",
    load: async () => (await import("./devices.js")).devicesCommand,
  },
  automations: {
    usage: "[list | export] [--json]",
    does: "List the automations, or print the spoken ones as YAML for the config",
    load: async () => (await import("./automations.js")).automationsCommand,
  },
  stop: {
    usage: "",
    does: "Press the emergency stop",
    load: async () => (await import("./stop.js")).stopCommand,
  },
  resume: {
    usage: "",
    does: "Release the emergency stop",
    load: async () => (await import("./stop.js")).resumeCommand,
  },
  approve: {
    usage: "[ID...] [--deny] [--json]",
    does: "List the requests that wait for a person, or answer them",
    load: async () => (await import("./approve.js")).approveCommand,
  },
  trace: {
    usage: "[RUN] [--json]",
    does: "Show what happened in a run; without RUN, in the latest turn",
    load: async () => (await import("./trace.js")).traceCommand,
  },
  pair: {
    usage: "NAME [--role ROLE]",
    does: "Print a link and a QR code that open the dashboard, as a viewer unless told otherwise",
    load: async () => (await import("./pair.js")).pairCommand,
  },
  doctor: {
    usage: "[--speed] [--json]",
    does: "Check the board, the model and the links, and say how to fix what is wrong; or time this board",
    load: async () => (await import("./doctor/command.js")).doctorCommand,
  },
  clock: {
    usage: "[--trust | TIME] [--json]",
    does: "Show the time of day, vouch for it, or give the right one, on a board with no network",
    load: async () => (await import("./clock.js")).clockCommand,
  },
  reload: {
    usage: "",
    does: "Make the running instance take up its config again",
    load: async () => (await import("./reload.js")).reloadCommand,
  },
  service: {
    usage: "[FILE] [--user NAME]",
    does: "Write a systemd unit",
    load: async () => (await import("./service.js")).serviceCommand,
  },
  safe: {
    usage: "",
    does: "With Bridle not running, send outputs safe without latching the stop",
    load: async () => (await import("./stop.js")).safeCommand,
  },
  backup: {
    usage: "[FILE]",
    does: "Copy the database, also while Bridle runs",
    load: async () => (await import("./backup.js")).backupCommand,
  },
  restore: {
    usage: "FILE",
    does: "Put a backup in place of the database, and start stopped",
    load: async () => (await import("./backup.js")).restoreCommand,
  },
  prompt: {
    usage: "[--mode full|minimal|none] [--json]",
    does: "Show the talking model's prompt, and the tokens that each module costs",
    load: async () => (await import("./prompt.js")).promptCommand,
  },
  mcp: {
    usage: "[--role ROLE]",
    does: "Serve the gated tools to another agent, as an operator unless told otherwise",
    load: async () => (await import("./mcp.js")).mcpCommand,
  },
  models: {
    usage: "list [--json] | pull | verify",
    does: "Manage the model files",
    load: async () => (await import("./models.js")).modelsCommand,
  },
  eval: {
    usage:
      "SUITE... [--homes DIR] [--model M] [--no-matcher] [--audio] [--workspace DIR] [--talk M] [--prompts A,B] [--json]",
    does: "Run test cases on simulated devices",
    load: async () => (await import("./eval.js")).evalCommand,
  },
};

const configHelp = `--config FILE names the config. Without it Bridle uses BRIDLE_CONFIG, then ./bridle.yaml,
then the one running instance, then a simulated greenhouse.`;

function help(names: string[]): string {
  const lines = names.map(
    (name) => `  bridle ${`${name} ${commands[name]?.usage}`.trim()}\n      ${commands[name]?.does}`,
  );
  return `Usage:\n${lines.join("\n")}\n\n${configHelp}`;
}

async function main([name = "--help", ...args]: string[]): Promise<number> {
  const isHelp = (word: string) => word === "--help" || word === "-h";
  const command = Object.hasOwn(commands, name) ? commands[name] : undefined;
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  if (major < 20 || (major === 20 && minor < 19)) {
    console.error(`bridle: Node ${process.versions.node} is too old. Install Node 20.19 or later.`);
    return 2;
  }
  if (name === "--version" || name === "-v") console.log(bridleVersion());
  else if (name === "help" || isHelp(name)) console.log(help(Object.keys(commands)));
  else if (command && args.some(isHelp)) console.log(help([name]));
  else if (command) return (await command.load())(args);
  else {
    const { suggest } = await import("../core/problems.js");
    console.error(`bridle: there is no command "${name}"; ${suggest(name, Object.keys(commands))}`);
    return 2;
  }
  return 0;
}

// A reader such as `head` may leave early, which must not cut a shutdown short.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

process.exitCode = await main(process.argv.slice(2)).catch((cause) => {
  const { code, fault, message } = toBridleError(cause);
  console.error(
    code === "bad_config" ? message : `bridle: ${code === "internal" ? (cause.stack ?? message) : message}`,
  );
  return fault === "user" ? 2 : 1;
});
