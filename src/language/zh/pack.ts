import { spelling } from "../en/spelling.js";
import type { Pack } from "../pack.js";
import { replies } from "./replies.js";
import { times } from "./times.js";
import { words } from "./words.js";

export const zh: Pack = {
  // For the names in Latin letters that a Chinese sentence may hold.
  spelling,
  lexicons: [words, times],
  timeOrder: [
    [/(\d+) monthmark/g, "m$1"],
    [/(\d+) daymark/g, "$1th"],
    [/(\d+) oclock half/g, "$1:30"],
    [/(\d+) oclock #(\d+)/g, "#$2 past $1"],
    [/\b(morning|afternoon|evening|night) ((?:#\d+ past )?\d[\d:]*(?: oclock(?: \d+)?)?)/g, "$2 $1"],
    [/\b(sunrise|sunset|dawn|dusk) ago (#\d+)/g, "$2 before $1"],
    [/\b(sunrise|sunset|dawn|dusk) later (#\d+)/g, "$2 after $1"],
    [/(?:from )?(\S+(?: \d+th)?) onward/g, "from $1"],
    [/((?:w\d+ (?:and )?)+)excepted/g, "except $1"],
  ],
  phrases: {
    courtesy: "请|麻烦你?|谢谢|马上|立刻|立即|现在|赶紧|赶快|快|[吧啊呀啦了]",
    emergency:
      "紧急(?:停止|停机|停车|关闭)|急停|(?:全部|全都|统统)停(?:止|下|下来|掉)?|停止(?:一切|全部|所有|所有设备)",
    stop: "停|停止|停下|停下来|停一下|住手",
    yes: "是的|是|对的|对|好的|好|行|可以|确认|确定|同意|批准|没错|没问题|嗯|执行",
    no: "不是|不要|不用|不行|不对|不可以|不同意|都不是|不|别|否|取消|算|拒绝",
  },
  replies,
};
