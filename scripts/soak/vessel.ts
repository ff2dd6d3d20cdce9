/** A tank that a controller must hold between two marks, whatever else goes on. */
export const marks = { above: 20, below: 21 };
const degreesPerSecond = 0.15;

export class Vessel {
  degrees = marks.above;
  starts = 0;
  /** How far past a mark it has been, since the heater first came on. */
  strayedMax = 0;
  private isHeated = false;

  switched(on: boolean): void {
    if (on && !this.isHeated) this.starts++;
    this.isHeated = on;
  }

  advance(seconds: number): void {
    const next = this.degrees + (this.isHeated ? seconds : -seconds) * degreesPerSecond;
    this.degrees = this.starts > 0 ? next : marks.above - 0.1;
    this.strayedMax = Math.max(this.strayedMax, marks.above - this.degrees, this.degrees - marks.below);
  }
}
