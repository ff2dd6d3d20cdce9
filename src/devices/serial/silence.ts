import { parsePlainLine } from "./plain-lines.js";

export const overheardBytesMax = 512;

/** Works out from what a port did send why no board answered the hello. */
export function explainSilence(path: string, baud: number, overheard: Buffer): string {
  const text = overheard.toString();
  if (text === "") {
    return `Nothing answers on ${path}. Upload a sketch that uses the Bridle library and calls Serial.begin(${baud}).`;
  }
  if (/^@idle /m.test(text))
    return `The board on ${path} speaks but does not hear. Check the wire to its RX pin.`;
  const lines = text.split(/[\r\n]+/).slice(1, -1);
  const reading = lines.findLast((line) => parsePlainLine(line) !== undefined);
  if (reading) {
    return `The sketch on ${path} prints lines such as ${JSON.stringify(reading.slice(0, 60))}. To read them, set protocol: plain.`;
  }
  return `What arrives on ${path} is not Bridle's protocol. Check the sketch, and that its baud rate is ${baud}.`;
}
