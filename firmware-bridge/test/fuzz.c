/*
 * For libFuzzer. Each line of the input is raw bytes (!), a wait (~), or a body that is given a sound checksum
 * so that the fuzzer gets past the reader. bench.h checks ranges and every frame sent; this checks the times.
 */
#include "bench.h"

static uint32_t started_ms, stopped_ms;
static unsigned pump_starts, chiller_starts;
static bool chiller_was_on;

static void check_limits(void) {
  if (starts[PUMP] != pump_starts) started_ms = clock_ms;
  pump_starts = starts[PUMP];
  CHECK(driven[PUMP] == 0 || clock_ms - started_ms < rules[PUMP].max_on_ms, "ran past max_on");
  if (chiller_was_on && driven[CHILLER] == 0) stopped_ms = clock_ms;
  chiller_was_on = driven[CHILLER] != 0;
  CHECK(starts[CHILLER] == chiller_starts || clock_ms - stopped_ms >= rules[CHILLER].min_off_ms, "no rest");
  chiller_starts = starts[CHILLER];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  boot(UINT32_MAX - 4000);
  stopped_ms = clock_ms;
  pump_starts = chiller_starts = 0;
  chiller_was_on = false;
  for (size_t start = 0, end; start < size; start = end + 1) {
    end = start;
    while (end < size && data[end] != '\n') end++;
    if (data[start] == '!') {
      for (size_t at = start + 1; at <= end && at < size; at++) bridle_receive(&board, data[at]);
    } else if (data[start] == '~') {
      for (size_t at = start + 1; at < end; at++) clock_ms += (uint32_t)data[at] * 20;
    } else {
      char body[80] = {0};
      memcpy(body, data + start, end - start < sizeof body ? end - start : sizeof body - 1);
      say(body);
    }
    pass(1);
    check_limits();
  }
  return 0;
}
