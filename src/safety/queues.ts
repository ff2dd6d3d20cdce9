const queuedMax = 8;

interface Lane {
  tail: Promise<unknown>;
  length: number;
  preemption: AbortController;
}

/** One command at a time for each device, in order. A protective move goes past them all. */
export class DeviceQueues {
  private readonly lanes = new Map<string, Lane>();

  /** Undefined if the queue is full. The signal aborts when the work, waiting or running, is pre-empted. */
  enqueue<T>(deviceId: string, work: (preempted: AbortSignal) => Promise<T>): Promise<T> | undefined {
    const lane = this.laneOf(deviceId);
    if (lane.length >= queuedMax) return undefined;
    const { signal } = lane.preemption;
    const done = lane.tail.then(() => work(signal));
    this.occupy(deviceId, lane, done);
    return done;
  }

  /** Voids what is queued or running. Later commands wait for `move`. */
  preempt(deviceId: string, move: Promise<unknown>): void {
    const lane = this.laneOf(deviceId);
    const { preemption } = lane;
    lane.preemption = new AbortController();
    this.occupy(deviceId, lane, Promise.allSettled([lane.tail, move]));
    preemption.abort();
  }

  preemptAll(): void {
    for (const id of this.lanes.keys()) this.preempt(id, Promise.resolve());
  }

  isBusy(deviceId: string): boolean {
    return this.lanes.has(deviceId);
  }

  async idle(): Promise<void> {
    await Promise.all(Array.from(this.lanes.values(), (lane) => lane.tail));
  }

  private laneOf(deviceId: string): Lane {
    const lane = this.lanes.get(deviceId) ?? {
      tail: Promise.resolve(),
      length: 0,
      preemption: new AbortController(),
    };
    this.lanes.set(deviceId, lane);
    return lane;
  }

  private occupy(deviceId: string, lane: Lane, done: Promise<unknown>): void {
    lane.length++;
    const leave = () => {
      if (--lane.length === 0) this.lanes.delete(deviceId);
    };
    lane.tail = done.then(leave, leave);
  }
}
