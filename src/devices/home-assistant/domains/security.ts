/** Locks and alarm panels. */
import { kindTraits } from "../../kinds.js";
import { type Domain, supports } from "./domain.js";

export const lock: Domain = {
  read: ({ state }) => ({
    locked: state === "locked" ? true : ["unlocked", "open", "opening"].includes(state) ? false : null,
    // A jam stands until the bolt has arrived somewhere.
    jammed: state === "locking" || state === "unlocking" ? undefined : state === "jammed",
  }),
  plan: ({ set }) => ({ calls: [[set.locked ? "lock" : "unlock"]], expect: set }),
};

const alarmActions = Object.entries(kindTraits.alarm_control_panel.actions ?? {});
const alarmBits: Record<string, number> = {
  arm_home: 1,
  arm_away: 2,
  arm_night: 4,
  arm_custom_bypass: 16,
  arm_vacation: 32,
};

export const alarm: Domain = {
  spec(entity) {
    const offered = alarmActions.filter(
      ([action]) => action === "disarm" || supports(entity, alarmBits[action] ?? 0),
    );
    return {
      options: offered.map(([, state]) => state),
      fields: { action: { options: offered.map(([action]) => action) } },
    };
  },
  read: ({ state }) => ({ value: state }),
  plan: ({ set }) => ({
    calls: alarmActions.flatMap(([action, state]) => (state === set.value ? [[`alarm_${action}`]] : [])),
    expect: set,
  }),
  isUnderWay: ({ state }, { value }) => state === (value === "disarmed" ? "disarming" : "arming"),
};
