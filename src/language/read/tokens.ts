/** Words as the reader's tokens. */
import { Tokenizer } from "@huggingface/tokenizers";

/** Word pieces with their log probabilities. The first four are the start, padding, end and unknown tokens. */
export type Vocabulary = [piece: string, score: number][];
const [startToken, endToken] = [0, 2];

export interface Tokens {
  ids: number[];
  /** 1 for a token that is part of the whole name of a device. */
  named: number[];
  /** Where each word's first token stands. */
  firsts: number[];
}

export function tokeniser(vocabulary: Vocabulary) {
  const model = { type: "Unigram", unk_id: 3, vocab: vocabulary };
  const parts = { normalizer: null, pre_tokenizer: null, post_processor: null, decoder: null };
  const pieces = new Tokenizer({ model, added_tokens: [], ...parts }, {});
  const idsOf = (text: string): number[] => pieces.encode(text, { add_special_tokens: false }).ids;
  return (shown: string[][], named: readonly boolean[]): Tokens => {
    const tokens: Tokens = { ids: [startToken], named: [0], firsts: [] };
    for (const [at, texts] of shown.entries()) {
      tokens.firsts.push(tokens.ids.length);
      for (const [index, text] of texts.entries()) {
        const ids = idsOf(text);
        tokens.ids.push(...ids);
        tokens.named.push(...ids.map(() => Number(index === 0 && named[at] === true)));
      }
    }
    return { ...tokens, ids: [...tokens.ids, endToken], named: [...tokens.named, 0] };
  };
}
