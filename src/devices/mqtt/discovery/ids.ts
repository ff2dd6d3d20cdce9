import { createHash } from "node:crypto";

const partLengthMax = 64;
const idLengthMax = 128;

const fingerprint = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 8);

/** Letters, digits, `_` and `-` only. Different texts give different results. */
export function idPart(text: string): string {
  const clean = text.replace(/[^\w-]+/g, "_").slice(0, partLengthMax);
  return clean === text && text !== "" ? text : `${clean}-${fingerprint(text)}`;
}

/**
 * Policies and holds are kept by id, so an id comes from the discovery topic alone: it survives a rename, and
 * does not depend on which of two devices was heard first.
 */
export function discoveredId(kind: string, ...parts: string[]): string {
  const id = [kind, ...parts.map(idPart)].join(".");
  return id.length <= idLengthMax ? id : `${id.slice(0, idLengthMax - 9)}-${fingerprint(id)}`;
}

/** The node id under which a board announces its own devices. */
export function ownNodeId(siteName: string): string {
  return idPart(`bridle_${siteName}`);
}
