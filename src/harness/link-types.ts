import type { LinkType } from "../devices/link.js";
import { simLink } from "../devices/sim/link-type.js";

export const builtInLinkTypes: LinkType[] = [simLink];
