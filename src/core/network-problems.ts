import { messageOf, systemCodeOf } from "./errors.js";

/** By an error's code, the cause and the likely fix. The first match wins. */
export type Explanations = [RegExp, string][];

const forAnyServer: Explanations = [
  [/^(ENOTFOUND|EAI_AGAIN)$/, "its name is not known. Check the address and the network"],
  [/^(EHOSTUNREACH|ENETUNREACH|ETIMEDOUT)$/, "there is no route to it. Check the address and the network"],
  [
    /^CERT_(NOT_YET_VALID|HAS_EXPIRED)$/,
    "its TLS certificate is out of date, or this board's clock is wrong",
  ],
  [/ALTNAME/, "its TLS certificate is for another name. Use that name in url"],
  [
    /SELF_SIGNED|UNABLE_TO_(VERIFY|GET)|CERT_/,
    "its TLS certificate is not trusted. Set ca to the file of the authority that signed it",
  ],
];

/** Why a connection failed or ended, as a clause with no full stop. */
export function explainConnection(error: unknown, own: Explanations): string {
  const code = systemCodeOf(error) ?? "";
  const cause = [...own, ...forAnyServer].find(([pattern]) => pattern.test(code))?.[1] ?? messageOf(error);
  return cause.replace(/\.$/, "");
}
