import { expect, test } from "vitest";
import { Payload } from "../../src/devices/mqtt/payload.js";
import { fromJson } from "../../src/devices/mqtt/template/json.js";
import { Template } from "../../src/devices/mqtt/template/template.js";

const value =
  '{"on":false,"n":7,"whole":20.0,"text":"a,b","list":[1,2.5],"nothing":null,"id":12345678901234567890}';
const render = (source: string) => new Template(source).render({ value, value_json: fromJson(value) });

test.each([
  ["{{ value_json.on }} {{ value_json.nothing }} [{{ value_json.absent }}]", "False None []"],
  ["{{ value_json.n }} {{ value_json.whole }} {{ value_json.id }}", "7 20.0 12345678901234567890"],
  ["{{ 6 / 2 }} {{ -7 // 2 }} {{ -7 % 3 }} {{ 2 ** -1 }} {{ -2 ** 2 }}", "3.0 -4 2 0.5 4"],
  [
    "{{ 2.5 | round }} {{ 3.5 | round }} {{ 2.675 | round(2) }} {{ 1.26 | round(1, 'floor') }}",
    "2 4 2.67 1.2",
  ],
  ["{{ '3.9' | int }} {{ 'x' | int(5) }} {{ 'ff' | int(base=16) }} {{ float('1e-7') }}", "3 5 255 1e-07"],
  ["{{ {0: 'stop', 7: 'run', none: 'x'}[value_json.n] }} {{ {1: 'a'}['1'] | default('-') }}", "run -"],
  ['{{{"b": {"c": value_json.on}, "a": 1}|tojson}}', '{"a": 1, "b": {"c": false}}'],
  ["{{ '%02X:%.1f' | format(11, 2) }} {{ '{:03d}'.format(7) }}", "0B:2.0 007"],
  [
    "{{ value_json.text.split(',')[-1] | upper }}{{ value_json.text[::-1] }}{{ value_json.list.1 }}",
    "Bb,a2.5",
  ],
  ["{{ 1 < value_json.n <= 7 }} {{ 'c' not in value_json.text }} {{ 0 or 'else' }}", "True True else"],
  ["{{ value_json.get('gone', [])|length }} {{ value_json.on is not none }}", "0 True"],
  ["{% set low = value_json.n < 5 %}{% if low %}a{% elif value_json.n %} b {%- else %}c{% endif %}", "b"],
  ["{% for x in value_json.list if x > 0 %}{{ x }}{{ ';' if not loop.last }}{% endfor %}{# note #}", "1;2.5"],
])("%s", (source, output) => expect(render(source)).toBe(output));

test.each([
  "{{ states('sensor.other') }}",
  "{{ 'ab' | regex_search('a(?=b)') }}",
  "{{ value | round(digits=2) }}",
  "{{ this.state }}",
  "{{ '%e' % 1 }}",
  "{% include 'file' %}",
  "{% if value %}unfinished",
  "{{ value",
  `{{ ${"(".repeat(500)}1${")".repeat(500)} }}`,
  `{{ ${"-".repeat(9_000)}1 }}`,
])("is reported as unsupported: %.40s", (source) =>
  expect(render(source)).toMatchObject({ kind: "unsupported" }),
);

test("a template reaches data and nothing of JavaScript", () => {
  for (const name of ["constructor", "__proto__", "length", "size", "toString"]) {
    expect(
      render(`{{ value.${name} }}{{ value_json.${name} }}{{ value_json.list['${name}'] }}{{ ${name} }}`),
    ).toBe("");
    expect(render(`{{ value.${name}() }}`)).toMatchObject({ kind: "unsupported" });
  }
});

test.each([
  "{{ 'x' * 10 ** 9 }}",
  "{{ [1] * 10 ** 9 }}",
  "{{ 9 ** 999999999 }}",
  "{{ '1'.zfill(10 ** 9) }}",
  "{{ ('x' * 5000) | replace('x', 'y' * 5000) }}",
  `{% set a = 3 %}${"{% set a = a * a %}".repeat(60)}`,
  `{% set a = 'xx' %}${"{% set a = a ~ a %}".repeat(60)}`,
  `{% set a = [1] %}${"{% set a = [a, a] %}".repeat(60)}{{ a }}`,
  `{% set a = [1] %}${"{% set a = [a, a] %}".repeat(60)}{{ a | tojson }}`,
  `{% set a = [1] %}${"{% set a = [a, a] %}".repeat(60)}{{ a == a }}`,
  `${"{% for a in value %}".repeat(8)}${"{% endfor %}".repeat(8)}`,
])("runs into its limit: %.40s", (source) => expect(render(source)).toMatchObject({ kind: "limit" }));

test("the templates that read one message share one limit", () => {
  const payload = new Payload("1");
  const outputs = Array.from({ length: 100 }, (_, n) => payload.through(`{{ ('x' * 5000)[${n}] }}`));
  expect(outputs[0]).toBe("x");
  expect(outputs.at(-1)).toBe("");
});

test("JSON that is nested too deeply is not JSON", () => {
  expect(fromJson(`${"[".repeat(100_000)}${"]".repeat(100_000)}`)).toBeUndefined();
});

test.each([
  ["{{ as_datetime('1700000000') }}", "2023-11-14 22:13:20+00:00"],
  ["{{ as_datetime('2027-03-01T10:00:00.5+02:00').isoformat() }}", "2027-03-01T10:00:00.500000+02:00"],
  ["{{ as_timestamp('2027-03-01T10:00:00Z') | int }}", "1803895200"],
  ["{{ 1700000000 | timestamp_custom('%a %-d %b %H:%M', false) }}", "Tue 14 Nov 22:13"],
  [
    "{{ strptime('3/1/2027 +0100', '%d/%m/%Y %z') + timedelta(days=1, hours=2) }}",
    "2027-01-04 02:00:00+01:00",
  ],
  ["{{ (now() - as_datetime(0)).total_seconds() > 1e9 and utcnow().year > 2024 }}", "True"],
  ["{{ as_datetime('soon') }}", "None"],
  ["{{ 'T=21.5C' | regex_findall_index('[\\d.]+') }}", "21.5"],
  ["{{ 'a=1 b=2' | regex_findall('(\\w)=(\\d)') }}", "[('a', '1'), ('b', '2')]"],
  ["{{ 'On-Line' | regex_replace('(o)n-', '\\\\1ff', ignorecase=true) }}", "OffLine"],
  ["{{ ['ab' is match('b'), 'ab' is search('b')] }}", "[False, True]"],
  ["{{ ('a' * 40 ~ '!') | regex_match('(a+)+$') }}", "False"],
])("%s gives %s", (source, output) => expect(render(source)).toBe(output));

test("a search is metered", () => {
  expect(render("{{ ('a' * 5000) | regex_findall('a.*b|a') }}")).toMatchObject({ kind: "limit" });
});
