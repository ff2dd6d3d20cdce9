/* Bridle.h on a pretend board that behaves as an Uno R4 does: pinMode() drops the level, and a full port blocks. */
#include <Bridle.h>

#include "check.h"

BRIDLE_BOARD(shed, Switch("pump").pin(7).activeLow().maxOn(seconds(5)));

/* Holds `room` more bytes, and loses one to the host every `drainMs`, if at all. */
struct Port : Stream {
  int room = 256;
  bool tellsRoom = true;
  uint32_t drainMs = 0, drainedMs = 0;
  unsigned long frames = 0;

  int availableForWrite() override {
    if (drainMs > 0 && clockMs - drainedMs >= drainMs) room++, drainedMs = clockMs;
    return tellsRoom ? room : 0;
  }
  size_t write(uint8_t byte) override {
    CHECK(!tellsRoom || room-- > 0, "a write to a full port would never return");
    frames += byte == '\n';
    return 1;
  }
};

static uint32_t runMs() {
  CHECK(shed.set("pump", 1), "the pump was refused");
  uint32_t startMs = clockMs;
  while (levels[7] == LOW && clockMs - startMs < 60000) clockMs++, shed.poll();
  return lastWriteMs - startMs;
}

int main() {
  Port port;
  shed.begin(port);
  CHECK(levels[7] == HIGH && lowForCalls == 0, "an active-low relay was left on at boot");

  port.room = 0;
  CHECK(runMs() <= 5001, "a host that has stopped reading held up the timer");
  port.drainMs = 15;
  unsigned long before = port.frames;
  CHECK(runMs() <= 5001, "a host that reads slowly held up the timer");
  CHECK(port.frames > before, "nothing was sent once the host read again");

  Port plain;
  plain.tellsRoom = false;
  shed.begin(plain);
  CHECK(plain.frames == 1, "a stream that never tells its room was not written to");
  puts("ok");
}
