/** The owner's instruction files and skills. Bridle only ever reads them. */
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../core/errors.js";
import { entriesIn, fileOnDisk, type NoteFile, notesIn } from "./note-files.js";
import { loadSkills, type Skill } from "./skills.js";
import { clip, tidy } from "./words.js";

const checksMax = 30;
const charactersMax = 250_000;
const daily = { filesMax: 1_000, bytesMax: 2 * 2 ** 20 };
const forEveryone = ["AGENTS.md", "SOUL.md", "IDENTITY.md", "TOOLS.md"];
const forOwner = ["USER.md", "MEMORY.md"];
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
    const label = /^[-*+• ]*name[*_ ]*:[*_]*(?: *\n +| *)[*"'“`]*(\p{L}[\p{L}\p{M}\p{N} .'’-]{0,40})/imu;
    return label.exec(this.read("IDENTITY.md"))?.[1]?.replace(/ - .*|[ .'’-]+$/g, "");
  }

  /** Read afresh, so that an edit counts from the next turn. */
  files(reader: "owner" | "other" | "sub-agent"): { name: string; text: string }[] {
    const names = { owner: [...forEveryone, ...forOwner], other: forEveryone, "sub-agent": forSubAgents }[
      reader
    ];
    return names.map((name) => ({ name, text: this.read(name) })).filter(({ text }) => text);
  }

  /** Its lines, without those that only introduce a list or tell a model how to keep quiet. */
  checklist(): string[] {
    const isAside = (line: string) =>
      /:\W*$|^(?:if nothing|otherwise|reply|respond)\b.*(?:HEARTBEAT_OK|NO_REPLY)/i.test(line);
    const items = notesIn(this.read("HEARTBEAT.md")).filter((line) => !isAside(line));
    if (items.length > checksMax)
      this.report(`Only the first ${checksMax} items of HEARTBEAT.md are checked.`);
    return items.slice(0, checksMax).map((item) => clip(item, 500));
  }

  /** MEMORY.md, and the daily notes from the newest back. A note is known by its heading too. */
  noteFiles(): NoteFile[] {
    const days = this.namesIn("memory")
      .filter((name) => /^[^.].*\.md$/i.test(name))
      .sort()
      .reverse();
    let bytes = 0;
    const fitting = days.slice(0, daily.filesMax).filter((name) => {
      bytes += Math.min(charactersMax, this.sizeOf(join("memory", name)) ?? 0);
      return bytes <= daily.bytesMax;
    });
    if (fitting.length < days.length)
      this.report(`Only the newest ${fitting.length} files in memory/ are searched.`);
    return [this.spelling("MEMORY.md"), ...fitting.map((name) => `memory/${name}`)].map((name) => ({
      ...fileOnDisk(`workspace/${name}`, join(this.folder, name)),
      read: () =>
        entriesIn(this.read(name))
          .flatMap(({ note, section }) =>
            note ? `- ${section && `${section}: `}${note.replaceAll("**", "")}` : [],
          )
          .join("\n"),
    }));
  }

  private namesIn(folder: string): string[] {
    try {
      return readdirSync(join(this.folder, folder));
    } catch {
      return [];
    }
  }

  /** Undefined for what is no file. */
  private sizeOf(name: string): number | undefined {
    try {
      const stats = statSync(join(this.folder, name));
      return stats.isFile() ? stats.size : undefined;
    } catch {
      return undefined;
    }
  }

  /** A workspace from Windows or macOS may have its names in any case. */
  private spelling(name: string): string {
    if (this.sizeOf(name) !== undefined) return name;
    return this.namesIn(".").find((each) => each.toLowerCase() === name.toLowerCase()) ?? name;
  }

  private read(wanted: string): string {
    const name = this.spelling(wanted);
    try {
      const whole = this.sizeOf(name) ? fileOnDisk(name, join(this.folder, name)).read() : "";
      if (whole.length > charactersMax)
        this.report(`Only the first ${charactersMax} characters of ${name} are read.`);
      const text = tidy(whole.slice(0, charactersMax));
      return text
        .replace(/^\s*---\n(?:[\w-]+:.*\n(?:[ -].*\n|\n)*?)+---(?:\n|$)|<!--[\s\S]{0,5000}?-->/g, "")
        .replace(/\n{3,}/g, "\n\n")
        .trim();
    } catch (error) {
      this.report(messageOf(error));
      return "";
    }
  }
}
