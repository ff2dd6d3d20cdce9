import { statSync } from "node:fs";
import { heartbeatCaller, heartbeatTool } from "../agent/heartbeat.js";
import { type Problem, suggest } from "../core/problems.js";
import { text } from "../core/schemas.js";
import { defineFeature } from "./feature.js";
import { memoryFeature } from "./memory-feature.js";
import { alertsSection, locationSection, talkSection } from "./sections.js";

export const workspaceFeature = defineFeature({
  key: "workspace",
  schema: text(4_096).optional(),
  async create(path, runtime) {
    if (path === undefined) return undefined;
    const { supplied, log } = runtime.parts;
    const folder = runtime.config.resolvePath(path);
    if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory())
      throw runtime.config.error([{ path: ["workspace"], message: `there is no folder ${folder}` }]);
    const [{ Workspace }, { skillsLayer }] = await Promise.all([
      import("../memory/workspace.js"),
      import("../agent/skills-layer.js"),
    ]);
    const problems = new Set<string>();
    const tell = (message: string) => log("warn", "workspace", { message });
    const workspace = new Workspace(folder, (problem) => {
      if (!problems.has(problem) && runtime.phase !== "ready") tell(problem);
      problems.add(problem);
    });
    const notes = runtime.feature(memoryFeature);
    notes?.ownersFiles.push(() => workspace.noteFiles());
    if (notes) supplied.skills = skillsLayer(workspace.skills, notes.memory);
    return { workspace, problems, start: () => problems.forEach(tell) };
  },
});

export const talkFeature = defineFeature({
  ...talkSection,
  async create(config, runtime) {
    const { memory } = runtime.feature(memoryFeature) ?? {};
    if (!config || !memory) return undefined;
    const [{ Agent }, { codeTool, messageTool }] = await Promise.all([
      import("../agent/agent.js"),
      import("../agent/tools.js"),
    ]);
    const { parts } = runtime;
    const { name: siteName, callers, resolvePath, features } = runtime.config;
    const workspace = runtime.feature(workspaceFeature)?.workspace;
    if (config.code !== "off") runtime.addTool(codeTool(config.code === "ask", parts));
    if (config.messaging) runtime.addTool(messageTool(parts.alerts));

    const problems: Problem[] = [];
    const add = (message: string, ...path: string[]) => problems.push({ path: ["talk", ...path], message });
    const { webhook, mqtt } = features.get(alertsSection);
    if (config.messaging && !webhook && !mqtt)
      add("messages need alerts.webhook or alerts.mqtt", "messaging");
    if (config.heartbeat && !workspace)
      add("the heartbeat needs a workspace that holds HEARTBEAT.md", "heartbeat");
    const known = ["devices", "earlier", "skill", ...parts.tools().map(({ name }) => name)];
    for (const [name, { tools }] of Object.entries(config.subagents)) {
      for (const tool of tools.filter((each) => !known.includes(each)))
        add(
          tool === "code"
            ? "it needs talk.code set to ask or on"
            : `there is no tool "${tool}"; ${suggest(tool, known)}`,
          "subagents",
          name,
        );
    }
    if (problems.length > 0) throw runtime.config.error(problems);

    const senders = Object.keys(callers);
    const agent = new Agent({
      ...parts,
      config,
      roles: parts.safety.roles,
      memory,
      workspace,
      siteName,
      timeZone: features.get(locationSection).timezone,
      senders,
      resolvePath,
    });
    parts.supplied.address = (turn, context) => agent.address(turn, context);
    parts.supplied.talk = (turn, context) => agent.talk(turn, context);
    if (workspace) {
      const cancel = () => runtime.cancel(undefined, heartbeatCaller);
      agent.onPerson = cancel;
      runtime.addTool(
        heartbeatTool({
          isDue: () => agent.busy === 0 && workspace.checklist().length > 0,
          ask: () => runtime.ask({ text: "Go through the list now.", caller: heartbeatCaller }),
          cancel,
        }),
      );
    }
    return { agent, stop: () => agent.models.close() };
  },
});
