/** Which of the tokens `among` comes next, once the first `after` tokens have been read? */
export interface Question {
  after: number;
  among: readonly number[];
}

export interface Choice {
  token: number;
  /** Out of the tokens that were allowed. */
  probability: number;
}

/** What constrained decoding needs of a language model. */
export interface TokenModel {
  readonly startTokens: readonly number[];
  /** For text that opens with a space or a mark, as it would be in the middle of a document. */
  tokenize(text: string): number[];
  /**
   * Answers the questions, which are in order, in one pass: for each, its tokens with the likeliest
   * first. A start that `tokens` shares with the previous call is not read again.
   */
  rank(tokens: readonly number[], questions: readonly Question[], signal: AbortSignal): Promise<Choice[][]>;
}
