// Readings as fast as the line carries them, for the tests that unplug a board in mid-stream.
#include <Bridle.h>

int count() {
  static int next = 0;
  return next = (next + 1) % 30000;
}

BRIDLE_BOARD(firehose, Switch("pump").pin(7), Sensor("counter", count).every(1));

void setup() {
  Serial.begin(115200);
  firehose.begin(Serial);
}

void loop() {
  firehose.poll();
}
