import { describe, expect, test } from "vitest";
import { farm, heard, inn, makeSite, teahouse } from "./sites.js";

/** "still" is any outcome that moves nothing. */
function check(site, area: string | undefined, rows: Record<string, string>) {
  test.each(Object.entries(rows))("%s", async (utterance, expected) => {
    const outcome = await heard(site, utterance, { area });
    if (expected === "still")
      expect(outcome).toMatch(/^(?:nothing|declined|offer|ask|pass|read|recall|explain)/);
    else expect(outcome).toBe(expected);
  });
}

const all = (outcome: string, ...utterances: string[]) =>
  Object.fromEntries(utterances.map((text) => [text, outcome]));

describe("commands", () => {
  check(inn, "snug", {
    ...all(
      "globe on=true",
      "Globe lamp ON!",
      "could you pop the globe on, please?",
      "lamp on",
      "I'd like the globe lit",
    ),
    ...all(
      "sconce brightness=35",
      "sconce 35%",
      "dim the sconce to thirty-five",
      "set the sconce's brightness at 35",
    ),
    ...all("stat target_temperature=21.5", "thermostat to twenty one and a half", "make it 21.5°C"),
    "turn the heat up to 72 fahrenheit": "stat target_temperature=22.2",
    "lower the heating by 2 degrees": "stat target_temperature-2",
    "sconce 150%": "sconce brightness=150",
    "make the sconce teal": "sconce color=teal",
    "sconce to 3000k": "sconce color_temp=3000",
    "make the sconce warmer": "sconce color_temp-",
    "turn the hob fan all the way up": "hood speed=100",
    "toggle the coach door": "coach position=toggle",
    "lower the coach door": "coach position=0",
    "open the curtains a bit": "drapes position+",
    "open the dormer by 10%": "dormer position+10",
    "make sure the street door is locked": "street locked=true",
    "lock up": "wicket locked=true; street locked=true",
    louder: "jukebox volume+",
    "stop the music": "jukebox playback=paused",
    "play the previous song": "jukebox track-1",
    "send dusty home": "dusty activity=returning",
    "hoover the attic": "dusty activity=cleaning",
    "press the dinner gong": "gong press=true",
    "set bar mood to quiet night": "scene value=Quiet Night",
    "turn on the tea urn": "urn on=true",
    "turn on the morning glory lantern": "lantern on=true",
  });
});

describe("places and lists", () => {
  check(inn, "snug", {
    "kill the lights": "sconce on=false; globe on=false",
    "guest room two lights on": "bulb2 on=true",
    "upstairs lights out": "bulb1 on=false; bulb2 on=false",
    "kill every light downstairs but the sconce": "globe on=false; strip on=false",
    "stop the fan and light in the scullery": "hood on=false; strip on=false",
    "hob fan off and lights on upstairs": "hood on=false; bulb1 on=true; bulb2 on=true",
    "start the sconce, the globe lamp and the gable fan": "sconce on=true; globe on=true; whirl on=true",
    "toggle the globe lamp speed up the hob fan": "globe on=toggle; hood speed+",
  });
  check(farm, undefined, {
    "open bay one and two": "bay1 position=100; bay2 position=100",
    "set bay 1 to 30 and bay 2 to 60": "bay1 position=30; bay2 position=60",
    "open the north and south vents": "north position=100; south position=100",
    "everything off in the dairy":
      "milk on=false; churn on=false; cold on=false; boiler on=false; uvc on=false",
    "water the melons": "bay2 position=100",
    "water the peppers": "bay1 position=100",
    "set the paddle speed to 120": "rate value=120",
  });
});

describe("spelling and sound", () => {
  check(farm, undefined, {
    "strat the borhole pump": "bore on=true",
    "start the butter maker": "churn on=true",
    "u v c on": "uvc on=true",
    "open bay to valve": "bay2 position=100",
    "open the pepperline": "bay1 position=100",
    "start the silk pump": "still",
    "start the mill pump": "ask milk",
    "start the borehole bump": "bore on=true",
  });
});

describe("time", () => {
  check(farm, undefined, {
    ...all("milk on=true 90s", "run the milk pump for a minute and a half", "milk pump on 90s"),
    "open bay 1 for half an hour": "bay1 position=100 1800s",
    "run the milk pump for 2 minutes then turn it off": "milk on=true 120s",
    "run the milk pump for 2 minutes then start the buttermaker":
      "[true] zones milk for 2 minutes, churn on=true",
    "in 10 minutes open bay 1 and start the milk pump":
      "[10 minutes] bay1 position=100; [10 minutes] milk on=true",
    "milk pump on at 5:30 am and off at 6":
      "[2027-01-01, 05:30] milk on=true; [2027-01-01, 06:00, 1 day] milk on=false",
    "for 2 minutes run the milk pump and open bay 1": "milk on=true 120s; bay1 position=100 120s",
    "open bay 2 tomorrow": "ask",
    "when the trough drops below 20% run the borehole pump for 3 minutes":
      "[trough < 20] bore on=true 3 minutes",
    "whenever the milk pump is on turn it off": "[milk is on] milk on=false",
  });
});

describe("doubt moves nothing", () => {
  check(farm, undefined, {
    "stop the pump": "ask bore milk",
    "start the grinder": "ask flap",
    "water the dairy": "ask milk",
    ...all(
      "declined",
      "open bay 3",
      "stop the north vent",
      "start the oven",
      "turn the milk pump on and off",
      "lock the milk pump",
    ),
  });
  check(inn, "snug", {
    "turn it off": "ask",
    ...all("declined", "turn on the floor lamp", "lock the coach door", "open the back window"),
  });
});

describe("what is no command moves nothing", () => {
  check(inn, "snug", {
    ...all(
      "still",
      "the lights are on",
      "the light's on",
      "I turned the lights off",
      "don't open the dormer",
    ),
    ...all("still", 'it says "open the dormer"', "can I open the dormer", "take out the fan"),
    ...all(
      "still",
      "open the dormer when I wake",
      "play jazz",
      "what is a thermostat",
      "unlock the strongroom",
      "",
      "🙂",
    ),
  });
});

describe("remarks made of a command's words move nothing", () => {
  check(farm, undefined, {
    ...all(
      "still",
      "water everywhere",
      "the borehole pump cut out",
      "the vents open at 6",
      "keep off the orchard",
    ),
    "clean the milk pump": "still",
  });
});

describe("Chinese", () => {
  check(teahouse, "hall", {
    ...all("paper on=false; wall on=false", "关灯", "把灯关了", "关掉纸灯和壁灯", "能把茶室的灯都关上吗？"),
    除了纸灯关掉所有的灯: "wall on=false; deck on=false",
    "打开纸灯，关闭换气扇": "paper on=true; fan on=false",
    把纸灯调亮一点: "paper brightness+",
    纸灯色温调到三千五: "paper color_temp=3500",
    空调调到二十六点五度: "ac target_temperature=26.5",
    空调温度调高两度: "ac target_temperature+2",
    竹帘开到百分之三十: "bamboo position=30",
    把声音关小一点: "audio volume-",
    取消小音响的静音: "audio muted=false",
    给仓库门上锁: "door locked=true",
    让小白回去充电: "robot activity=returning",
    打开鱼池水泵十分钟: "pump on=true 600s",
    半小时后打开水泵: "[30 minutes] pump on=true",
    一点打开竹帘: "[2027-01-01, 01:00] bamboo position=100",
    仓库温度超过30度时打开换气扇: "[heat > 30] fan on=true",
    仓库多少度: "read heat",
    ...all("declined", "打开台灯", "打开烤箱"),
    ...all("still", "不要开灯", "灯开着", "我昨天开了灯"),
  });
});

describe("a changing site", () => {
  test("a new device is found at once", async () => {
    const site = makeSite({}, {});
    expect(await heard(site, "start the winnower")).toBe("declined");
    site.add("w", ["switch", "Winnower"]);
    expect(await heard(site, "start the winnower")).toBe("w on=true");
  });

  test("among 2,000 devices the right one is found", async () => {
    const stalls = Array.from({ length: 1_000 }, (_, index) => index + 1);
    const site = makeSite(
      Object.fromEntries(stalls.map((n) => [`s${n}`, [`Stall ${n}`]])),
      Object.fromEntries(
        stalls.flatMap((n) => [
          [`l${n}`, ["light", "Strip Light", `s${n}`]],
          [`f${n}`, ["fan", `Fan ${n}`, `s${n}`]],
        ]),
      ),
    );
    const match = (utterance, area?) => heard(site, utterance, { area });
    expect(await match("strip light on in stall seven hundred and twelve")).toBe("l712 on=true");
    expect(await match("stop fan 48", "s3")).toBe("f48 on=false");
    expect(await match("stop the fan", "s3")).toBe("f3 on=false");
  });
});
