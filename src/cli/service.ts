import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { dirname, resolve } from "node:path";
import { BridleError } from "../core/errors.js";
import { defaultModelsFolder } from "../inference/manifest.js";
import { packagePath } from "../inference/package-root.js";
import { readOptions, stringOption } from "./options.js";
import { configFrom, namedConfig } from "./target.js";

/** Those of them that exist give access to serial ports, pins, sensors and sound. */
const deviceGroups = ["dialout", "gpio", "i2c", "spi", "audio"];

export async function serviceCommand(args: string[]): Promise<number> {
  const { values, positionals } = readOptions(args, { user: stringOption }, 1);
  const config = await configFrom(namedConfig(values.config));
  const file = config.file ?? "";
  const target = resolve(positionals[0] ?? "bridle.service");
  if (existsSync(target))
    throw new BridleError("bad_input", `${target} already exists. Remove it, or name another file.`);
  const { user = userInfo().username } = values;
  if (!/^[\w.-]+$/.test(user)) throw new BridleError("bad_input", `"${user}" is not a user name.`);

  const models = defaultModelsFolder();
  const writable = [config.data, models];
  // systemd refuses to start a unit whose writable folders do not exist.
  for (const folder of writable) mkdirSync(folder, { recursive: true, mode: 0o700 });
  const groups = existsSync("/etc/group") ? readFileSync("/etc/group", "utf8") : "";
  const inCommand = (path: string) => quoted(path).replaceAll("$", "$$$$");
  const fillings: Record<string, string> = {
    NAME: config.name,
    USER: user,
    GROUPS: deviceGroups.filter((group) => new RegExp(`^${group}:`, "m").test(groups)).join(" "),
    FOLDER: dirname(file).replaceAll("%", "%%"),
    MODELS_VARIABLE: quoted(`BRIDLE_MODELS=${models}`),
    BRIDLE: [process.execPath, packagePath("dist/cli/main.js")].map(inCommand).join(" "),
    CONFIG: inCommand(file),
    WRITABLE: writable.map(quoted).join(" "),
  };
  const template = readFileSync(packagePath("config/bridle.service"), "utf8").replace(/^#.*\n/, "");
  writeFileSync(
    target,
    template.replace(/@([A-Z_]+)@/g, (_whole, name: string) => fillings[name] ?? ""),
  );
  console.log(`Wrote ${target}, which runs Bridle as ${user}. To install it:

  sudo cp ${JSON.stringify(target)} /etc/systemd/system/bridle.service
  sudo systemctl enable --now bridle

Variables for the config go in ${dirname(file)}/bridle.env. ${user} must own ${writable.join(" and ")}.`);
  return 0;
}

function quoted(text: string): string {
  return JSON.stringify(text).replaceAll("%", "%%");
}
