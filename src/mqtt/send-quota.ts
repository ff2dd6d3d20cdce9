/** An MQTT 5 broker says how many publishes may await its acknowledgement, and closes the connection over one more. */
export class SendQuota {
  private readonly waiting: { qos: 0 | 1; write(): void }[] = [];

  constructor(private left = Infinity) {}

  /** Writes in the order of the calls, and at once while there is quota. */
  spend(qos: 0 | 1, write: () => void): void {
    this.waiting.push({ qos, write });
    this.drain();
  }

  /** Call it for each publish at QoS 1 that the broker has answered. */
  refund(): void {
    this.left++;
    this.drain();
  }

  /** What waits is never written. */
  close(): void {
    this.waiting.length = 0;
  }

  private drain(): void {
    for (let next = this.waiting[0]; next && next.qos <= this.left; next = this.waiting[0]) {
      this.waiting.shift();
      this.left -= next.qos;
      next.write();
    }
  }
}
