import { interpret } from "./checks/interpret.js";
import { matchFollowUp } from "./follow-ups.js";
import { match } from "./matcher/matcher.js";
import { buildReply } from "./replies/reply.js";
import { tongueOf, wordings } from "./replies/wording.js";
import { answerQuestion } from "./resolver/answer.js";
import { catalogueOf } from "./resolver/catalogue.js";
import type { Hearing } from "./resolver/hearing.js";
import type { CreateLanguage, Scene } from "./understanding.js";
import { reworded } from "./when/reword.js";
import { toWords } from "./words.js";

export const createLanguage: CreateLanguage = (site) => {
  const hear = (utterance: string, scene: Scene): Hearing => {
    const catalogue = catalogueOf(site);
    return { utterance, words: catalogue.speller.respell(toWords(utterance)), scene, catalogue };
  };
  return {
    tongueOf,
    match(utterance, scene) {
      const plain = reworded(utterance);
      const understanding = plain === undefined ? undefined : match(hear(plain, scene));
      if (understanding?.kind === "calls") return understanding;
      const hearing = hear(utterance, scene);
      return matchFollowUp(hearing) ?? match(hearing);
    },
    interpret: (actions, utterance, scene, passes) => interpret(actions, hear(utterance, scene), passes),
    answer: (question, utterance, scene) => answerQuestion(question, hear(utterance, scene)),
    reply: (outcomes, tongue) => buildReply(outcomes, site, wordings[tongue]),
  };
};
