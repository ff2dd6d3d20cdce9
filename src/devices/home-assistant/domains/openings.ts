/** Covers and valves. */
import { featuresOf, partWay, underWay } from "../../translation.js";
import { type Call, type Domain, type Entity, numberIn, supports } from "./domain.js";

const can = { open: 1, close: 2, setPosition: 4, stop: 8, setTilt: 128 };

function positionOf({ state, attributes }: Entity): number | null {
  const given = numberIn(attributes.current_position);
  if (state === "opening" || state === "closing") return underWay(given ?? partWay);
  // A door that is said to be open never reads as shut.
  return state === "closed" ? 0 : state === "open" ? Math.max(given ?? 100, 1) : null;
}

export const opening = (noun: "cover" | "valve"): Domain => ({
  spec: (entity) => ({
    features: featuresOf({
      position: supports(entity, can.open | can.close | can.setPosition),
      action: supports(entity, can.stop),
      tilt: noun === "cover" && supports(entity, can.setTilt),
    }),
    open_close_only: !supports(entity, can.setPosition),
  }),
  read: (entity) => ({
    position: positionOf(entity),
    tilt: numberIn(entity.attributes.current_tilt_position),
  }),
  plan({ set: { position, tilt, action } }, entity) {
    const calls: Call[] = [];
    if (position === 100 && supports(entity, can.open)) calls.push([`open_${noun}`]);
    else if (position === 0 && supports(entity, can.close)) calls.push([`close_${noun}`]);
    else if (position !== undefined)
      calls.push([`set_${noun}_position`, { position: Math.round(Number(position)) }]);
    else if (action) calls.push([`stop_${noun}`]);
    if (tilt !== undefined)
      calls.push(["set_cover_tilt_position", { tilt_position: Math.round(Number(tilt)) }]);
    return { calls, expect: { position, tilt } };
  },
  isUnderWay(entity, { position }) {
    const now = Number(positionOf(entity));
    return entity.state === "opening"
      ? Number(position) > now
      : entity.state === "closing" && Number(position) < now;
  },
});
