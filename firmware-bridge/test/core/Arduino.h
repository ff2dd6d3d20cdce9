/* As much of an Arduino core as wrapper_test.cpp needs. */
#ifndef ARDUINO_H
#define ARDUINO_H

#include <stddef.h>
#include <stdint.h>

enum { LOW, HIGH };
enum { INPUT, OUTPUT, INPUT_PULLUP };

static uint32_t clockMs, lastWriteMs;
static uint8_t levels[32];
/* How often the time was asked while pin 7 was low for no reason but pinMode(). */
static unsigned lowForCalls;
static bool isUnwritten;

inline unsigned long millis() {
  lowForCalls += isUnwritten;
  return clockMs;
}
inline void yield() { clockMs++; }
inline void pinMode(uint8_t pin, uint8_t mode) {
  levels[pin] = mode == INPUT_PULLUP;
  isUnwritten = mode == OUTPUT;
}
inline void digitalWrite(uint8_t pin, uint8_t level) {
  levels[pin] = level;
  lastWriteMs = clockMs;
  isUnwritten = false;
}
inline int digitalRead(uint8_t pin) { return levels[pin]; }
inline void analogWrite(uint8_t, int) {}

struct Stream {
  virtual int available() { return 0; }
  virtual int read() { return -1; }
  virtual int availableForWrite() { return 0; }
  virtual size_t write(uint8_t) { return 0; }
};

#endif
