// A linear actuator on an H-bridge, with its position on a potentiometer.
// The host hears "accepted" at once, and then the real position until the vent arrives.
#include <Bridle.h>

const int openPin = 5;
const int closePin = 6;
const unsigned long travelMaxMs = 30000;  // A jammed vent must not burn out its motor.

int target = 0;
int direction = 0;  // 1 opening, -1 closing, 0 still.
unsigned long startedMs = 0;

int readPosition() {
  return (analogRead(A0) * 100L + 511) / 1023;
}

void runMotor(int way) {
  direction = way;
  digitalWrite(way > 0 ? closePin : openPin, LOW);  // Never both high.
  digitalWrite(way > 0 ? openPin : closePin, way != 0);
}

void moveTo(int position) {
  int now = readPosition();
  int way = (position > now) - (position < now);
  if (direction == 0) startedMs = millis();
  target = position;
  runMotor(way);
}

// A little open is safe: the house neither cooks nor floods.
BRIDLE_BOARD(roof,
  Cover("vent").name("Roof vent").deviceClass("window").percent().onSet(moveTo).read(readPosition).safe(20));

void setup() {
  pinMode(openPin, OUTPUT);
  pinMode(closePin, OUTPUT);
  Serial.begin(115200);
  roof.begin(Serial);
}

void loop() {
  roof.poll();
  bool arrived = (target - readPosition()) * direction <= 0;
  if (arrived || millis() - startedMs > travelMaxMs) runMotor(0);
}
