import { type Explanations, explainConnection } from "../core/network-problems.js";
import { type BrokerSettings, brokerAddress } from "./settings.js";

/** By Node's error code, or the reason code of MQTT 3.1.1 or 5. */
const explanations: Explanations = [
  [/^ECONNREFUSED$/, "the connection was refused. Check that the broker is running, and its port"],
  [/^(4|5|134|135)$/, "it did not accept the user name and password"],
  [/^(1|132)$/, "it does not speak this version of MQTT. Change protocol_version"],
  [/^(2|133)$/, "it did not accept the client id. Change client_id"],
  [/^142$/, "another client connected with the same client id. Give each its own client_id"],
  [/^(3|136|137|139)$/, "it is not taking connections now"],
  [/^149$/, "a message was larger than it takes"],
  [/^(150|151|159)$/, "its limit on rate or its quota has been reached"],
  [/^154$/, "it takes no retained messages. For the uplink, set status: false"],
  [
    /ALERT_.*(CERTIFICATE|UNKNOWN_CA|HANDSHAKE)/,
    "it wants a TLS client certificate that it trusts. Check cert and key",
  ],
  [
    /WRONG_VERSION_NUMBER|PACKET_LENGTH/,
    "that port does not speak TLS. Use mqtt:// or the broker's TLS port",
  ],
  [
    /^ERR_OSSL/,
    "the TLS files cannot be used. Check that ca, cert and key are PEM files, and that the key is the certificate's",
  ],
  [/^(ECONNRESET|EPIPE)$/, "it closed the connection. Check that the port suits mqtt:// or mqtts://"],
];

/** Why a connection failed or ended, with the likely fix. */
export function describeProblem(settings: BrokerSettings, error: unknown): string {
  return `No connection to the MQTT broker at ${brokerAddress(settings)}: ${explainConnection(error, explanations)}.`;
}
