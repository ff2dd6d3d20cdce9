// Every way of wiring a device, for the tests.
#include <Bridle.h>

float setpoint = NAN;
bool latch = false;

void setSetpoint(float value) { setpoint = value; }
float readSetpoint() { return setpoint; }
void setLatch(bool on) { latch = on; }
bool readLatch() { return latch; }

BRIDLE_BOARD(workbench,
  Switch("pump").pin(7).maxOn(seconds(30)),
  Button("doser").pin(4).maxOn(5),
  Light("lamp").area("potting shed").pwm(9),
  Number("setpoint", 5, 35).unit("°C").decimals(1).onSet(setSetpoint),
  Sensor("echo", readSetpoint).unit("°C").every(100),
  Switch("latch").onSet(setLatch),
  BinarySensor("latched").read(readLatch));

void setup() {
  Serial.begin(115200);
  Serial.print(F("Starting up, no newline"));
  workbench.begin(Serial);
}

void loop() {
  workbench.wait(100);
  if (setpoint > 34) workbench.set("latch", 0);
}
