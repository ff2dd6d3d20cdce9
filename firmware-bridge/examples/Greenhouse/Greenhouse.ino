// A pump on a relay, a soil probe and a float switch.
#include <Bridle.h>

// A capacitive probe reads lower the wetter it is. Measure yours in air and in water.
const int probeDry = 620;
const int probeWet = 310;

int readSoil() {
  int raw = analogRead(A0);
  if (raw < 100) return bridle::noReading;  // Unplugged: no reading is better than "soaked".
  return (probeDry - constrain(raw, probeWet, probeDry)) * 100U / (probeDry - probeWet);
}

BRIDLE_BOARD(greenhouse,
  Switch("pump").name("Water pump").pin(7).maxOn(minutes(10)),
  Sensor("soil", readSoil).name("Soil moisture").unit("%").deviceClass("moisture").range(0, 100),
  BinarySensor("tank_empty").pin(2).activeLow());

void setup() {
  Serial.begin(115200);
  greenhouse.begin(Serial);
}

void loop() {
  greenhouse.poll();
}
