/** Whole utterances that the harness hears ahead of everything else. Imports nothing, so it is cheap to load. */

const courtesy =
  /\b(?:please|pls|plz|thanks|thank you|hey|bridle|right now|now|immediately|at once|quick|quickly|just|oh|um|uh|er|well)\b|请|麻烦你?|谢谢|马上|立刻|立即|现在|赶紧|赶快|快|[吧啊呀啦了]/g;

/** Letters only, without politeness or repeats: "Stop, stop, please!" is "stop". */
function essence(text: string): string {
  if (text.length > 200) return "";
  const words = text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/['’]/g, "")
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .replace(courtesy, " ")
    .trim()
    .replace(/\s+/g, " ");
  return words.replace(/^(.+?)(?: ?\1)+$/, "$1").replace(/(?<=\p{sc=Han}) (?=\p{sc=Han})/gu, "");
}

const emergency =
  /^(?:(?:can|could|would|will) you )?(?:(?:(?:press|hit|do|trigger|activate|engage) )?(?:the |an )?(?:emergency (?:stop|shutdown|shut down|shutoff|shut off|off)|e ?stop)|(?:stop )*(?:stop|halt) (?:everything|it all|all|all devices)|(?:everything|all) stop)$|^(?:紧急(?:停止|停机|停车|关闭)|急停|(?:全部|全都|统统)停(?:止|下|下来|掉)?|停止(?:一切|全部|所有|所有设备))$/;

const bareStop =
  /^(?:(?:no|ok|okay|wait|whoa) )*(?:stop|halt)(?: it| that)?$|^(?:停|停止|停下|停下来|停一下|住手)$/;

const agreeing =
  "yes|yeah|yep|yup|y|aye|sure|ok|okay|alright|all right|fine|correct|thats right|thats correct|confirm|confirmed|i confirm|approve|approved|i approve|affirmative|go ahead|go on|go for it|do it|do that|do|proceed|of course|absolutely|certainly|definitely|sounds good|是的|是|对的|对|好的|好|行|可以|确认|确定|同意|批准|没错|没问题|嗯|执行";
const refusing =
  "no|nope|nah|n|negative|dont|do not|dont do it|dont do that|do not do it|do not do that|cancel|cancel it|cancel that|never mind|nevermind|forget it|leave it|no way|not|not yet|deny|denied|reject|abort|wrong|thats wrong|不是|不要|不用|不行|不对|不可以|不同意|不|别|否|取消|算|拒绝";
// With a capture in it, V8 compiles the repeated part once and not four times.
const yes = new RegExp(`^(?:(${agreeing}) ?){1,4}$`);
const no = new RegExp(`^(?:actually )?(?:(${refusing}) ?){1,4}$`);

export function isEmergencyStop(text: string): boolean {
  return emergency.test(essence(text));
}

export function isBareStop(text: string): boolean {
  return bareStop.test(essence(text));
}

/** Undefined unless the whole utterance is a yes or a no. */
export function yesOrNo(text: string): boolean | undefined {
  const said = essence(text);
  if (no.test(said)) return false;
  return yes.test(said) ? true : undefined;
}
