import { BridleError } from "../../core/errors.js";

/** Why what was said cannot be set up, in both tongues. One that ends in a question mark waits for its answer. */
export class Unclear extends BridleError {
  constructor(
    english: string,
    readonly chinese: string,
  ) {
    super("bad_input", english);
  }
}

export const askTime = () => new Unclear("At what time?", "几点？");
export const askWindow = () => new Unclear("Between which times?", "从几点到几点？");
export const noReading = () => new Unclear("I have no reading to tell that by.", "没有读数，无法判断。");
