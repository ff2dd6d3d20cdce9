/** A small model picks its tools by example far more than by description. No site has these devices, so a copied one moves nothing. */
import type { Skill } from "../memory/skills.js";
import { clip } from "../memory/words.js";
import { writeStep } from "./conversation.js";

const used = (asked: string, tool: string, input: string, result: string, answer: string) =>
  `Person: ${asked}\nYou: ${writeStep(tool, input)}\nPerson: Result: ${result}\nYou: ${writeStep("say", answer)}`;
const answered = (asked: string, answer: string) => `Person: ${asked}\nYou: ${writeStep("say", answer)}`;

const byTool: Record<string, string> = {
  devices: used(
    "Readings: Demo Pump is off. Demo Tank is 4 L.\nSee that the tank gets filled.",
    "devices",
    "turn on the Demo Pump",
    "Turned on Demo Pump.",
    "It is filling.",
  ),
  remember: used("My cat is called Io.", "remember", "my cat is called Io", "Noted.", "Noted."),
  message: used("Tell the owner that the post came.", "message", "The post came.", "Queued.", "Sent."),
  code: used("Readings: Demo Tank is 30 L.\nWhat is a third of that?", "code", "30 / 3", "10", "10 L."),
};

export function examplesFor(tools: string[], skill: Skill | undefined, hasTags: boolean): string {
  const helper = tools.find((name) => name.startsWith("ask_"));
  const task = "why the Demo Tank is empty";
  return [
    ...Object.entries(byTool).flatMap(([name, example]) => (tools.includes(name) ? example : [])),
    ...(skill && tools.includes("skill")
      ? [`Person: I need advice. ${clip(skill.description, 80)}\nYou: ${writeStep("skill", skill.name)}`]
      : []),
    ...(helper
      ? [used(`Have a helper find out ${task}.`, helper, `find out ${task}`, "It leaks.", "It leaks.")]
      : []),
    answered(
      "Readings: Demo Room is 31 °C.\nIs it too warm for butter?",
      "Yes. It is 31 °C, and butter melts.",
    ),
    ...(hasTags ? [answered("Say good night aloud.", "[[audio_as_voice]] Good night.")] : []),
    answered("Why is the sky blue?", "Air scatters blue light the most."),
  ].join("\n");
}
