/** Days of the week, singly or in lists and ranges. */
import { weekdayIn } from "./plain.js";

export const weekday =
  "(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|mon|tues?|weds?|thu|thurs?|fri|sat|sun|week ?(?:days?|nights?)|work(?:ing)? ?days?|business days?|school days?|weekends?)";

/** 0 is Sunday. */
export function daysIn(list: string): number[] {
  const days = [
    ...list.matchAll(new RegExp(`(${weekday})\\b(?: (?:to|through|thru|till|until) (${weekday})\\b)?`, "g")),
  ];
  return days.flatMap(([, first = "", last = first]) => {
    if (/^(week|work|business|school)/.test(first))
      return first.startsWith("weekend") ? [6, 0] : [1, 2, 3, 4, 5];
    const start = weekdayIn(first);
    return Array.from({ length: ((weekdayIn(last) - start + 7) % 7) + 1 }, (_, index) => (start + index) % 7);
  });
}

export const dayList = `((?:${weekday} (?:(?:and on|and|&|or|to|through|thru|till|until) (?=${weekday} ))?)+)`;
