// The common eight-relay module, whose inputs switch on when pulled low.
#include <Bridle.h>

BRIDLE_BOARD(relays,
  Switch("heater").pin(2).activeLow().maxOn(hours(2)),
  Switch("compressor").pin(3).activeLow().minOff(minutes(3)),
  Switch("aerator").pin(4).activeLow().essential(),  // On from boot, and when the host falls silent.
  Light("work_light").pin(5).activeLow().keep(),     // Stays as it is when the host falls silent.
  Fan("extractor").pin(6).activeLow(),
  Valve("drain").pin(7).activeLow().maxOn(minutes(5)),
  Lock("hatch").pin(8).activeLow().maxOn(seconds(10)),  // The relay pulls the bolt back.
  Button("chime").pin(9).activeLow());

void setup() {
  Serial.begin(115200);
  relays.begin(Serial);
}

void loop() {
  relays.poll();
}
