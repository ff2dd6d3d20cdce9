/** The owner's instruction files and skills. Bridle only ever reads them. */
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../core/errors.js";
import { fileOnDisk, type NoteFile, notesIn } from "./note-files.js";
import { loadSkills, type Skill } from "./skills.js";

const forEveryone = ["AGENTS.md", "SOUL.md", "IDENTITY.md", "TOOLS.md"];
const forOwner = ["USER.md", "MEMORY.md", "memory.md"];
const forSubAgents = ["AGENTS.md", "TOOLS.md"];

export class Workspace {
  readonly skills: Skill[];

  constructor(
    readonly folder: string,
    private readonly report: (problem: string) => void,
  ) {
    this.skills = loadSkills([join(folder, "skills"), join(folder, ".agents/skills")], report);
  }

  /** From IDENTITY.md. A placeholder, in brackets or italics, is no name. */
  name(): string | undefined {
    return /^[-* ]*name[*: ]*:[* ]*(\p{L}[^\r\n*]{0,40})/imu.exec(this.read("IDENTITY.md"))?.[1]?.trim();
  }

  /** Read afresh, so that an edit counts from the next turn. */
  files(reader: "owner" | "other" | "sub-agent"): { name: string; text: string }[] {
    const names = { owner: [...forEveryone, ...forOwner], other: forEveryone, "sub-agent": forSubAgents }[
      reader
    ];
    return names.map((name) => ({ name, text: this.read(name) })).filter(({ text }) => text);
  }

  /** Empty if it holds only headings, comments and empty items. */
  checklist(): string {
    const text = this.read("HEARTBEAT.md");
    return notesIn(text).length > 0 ? text : "";
  }

  noteFiles(): NoteFile[] {
    const daily = join(this.folder, "memory");
    const days = existsSync(daily) ? readdirSync(daily).filter((name) => name.endsWith(".md")) : [];
    return ["MEMORY.md", "memory.md", ...days.map((name) => `memory/${name}`)].map((name) => this.file(name));
  }

  private file(name: string): NoteFile {
    const file = fileOnDisk(`workspace/${name}`, join(this.folder, name));
    const read = () => {
      try {
        return file.read();
      } catch (error) {
        this.report(messageOf(error));
        return "";
      }
    };
    return { ...file, read };
  }

  private read(name: string): string {
    const text = this.file(name).read().replace(/\r\n?/g, "\n");
    return text.replace(/^---\n.*?\n---\n|<!--.*?-->/gs, "").trim();
  }
}
