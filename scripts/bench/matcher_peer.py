"""Times Home Assistant's matcher for matcher.ts, which sends the site and the sentences as JSON."""

import json
import sys
import time

from hassil import Intents, TextSlotList, recognize_best
from home_assistant_intents import get_intents

job = json.load(sys.stdin)
intents = Intents.from_dict(get_intents("en"))
slot_lists = {
    "name": TextSlotList.from_tuples(
        [(d["name"], d["name"], {"domain": d["kind"]}) for d in job["devices"]], allow_template=False
    ),
    "area": TextSlotList.from_strings(job["areas"], allow_template=False),
    "floor": TextSlotList.from_strings([], allow_template=False),
}


def matches(sentence):
    return recognize_best(sentence, intents, slot_lists=slot_lists, best_slot_name="name") is not None


# The first pass compiles the templates, and is not timed.
matched = sum(map(matches, job["sentences"]))
times_ms = []
for _ in range(job["rounds"]):
    for sentence in job["sentences"]:
        started = time.perf_counter()
        matches(sentence)
        times_ms.append((time.perf_counter() - started) * 1000)
json.dump({"matched": matched, "timesMs": times_ms}, sys.stdout)
