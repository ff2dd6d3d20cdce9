import { z } from "zod";

const topicBytesMax = 1_024;
const topicLevelsMax = 64;

/** A broker closes the connection over one bad topic, so every topic is checked before it is used. */
function isWellFormed(topic: string): boolean {
  return (
    topic.length > 0 &&
    Buffer.byteLength(topic) <= topicBytesMax &&
    topic.split("/").length <= topicLevelsMax &&
    !/[\p{Cc}\p{Cs}\p{Noncharacter_Code_Point}]/u.test(topic)
  );
}

export function hasWildcard(filter: string): boolean {
  return filter.includes("+") || filter.includes("#");
}

/** Whether a client may publish to it. */
export function isTopic(topic: string): boolean {
  return isWellFormed(topic) && !hasWildcard(topic) && !/^\$(SYS|share)\b/.test(topic);
}

/** Whether a client may subscribe to it. */
export function isFilter(filter: string): boolean {
  if (!isWellFormed(filter) || /^\$share\b/.test(filter)) return false;
  const levels = filter.split("/");
  return levels.every(
    (level, index) => !hasWildcard(level) || level === "+" || (level === "#" && index === levels.length - 1),
  );
}

export function matchesFilter(filter: string, topic: string): boolean {
  const wanted = filter.split("/");
  const levels = topic.split("/");
  if (topic.startsWith("$") && !filter.startsWith("$")) return false;
  for (const [index, level] of wanted.entries()) {
    if (level === "#") return true;
    if (index >= levels.length || (level !== "+" && level !== levels[index])) return false;
  }
  return wanted.length === levels.length;
}

export const topicSchema = z
  .string({ error: "expected a topic, such as pump/set" })
  .refine(isTopic, "expected a topic of at most 1,024 bytes, without + or #");

export const filterSchema = z
  .string({ error: "expected a topic, such as pump/state" })
  .refine(isFilter, "expected a topic of at most 1,024 bytes, with + or # only as a whole level and # last");
