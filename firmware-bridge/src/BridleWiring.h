/* How a device reaches its pin or the sketch's functions. Only the ways that a sketch uses are linked. */
#ifndef BRIDLE_WIRING_H
#define BRIDLE_WIRING_H

#include <Arduino.h>
#include <limits.h>

#include "bridle_board.h"

namespace bridle {

/* What a function that gives an int returns when its sensor has failed. One that gives a float returns NAN. */
constexpr int noReading = INT_MIN;

namespace detail {

constexpr uint8_t noPin = 255;

struct Wiring;
typedef void (*Drive)(const Wiring &, int32_t level);
typedef int32_t (*Sample)(const Wiring &);

/* One of the sketch's functions. The Drive or Sample that goes with it knows which. */
union Callback {
  void (*takesBool)(bool);
  void (*takesInt)(int);
  void (*takesFloat)(float);
  bool (*givesBool)();
  int (*givesInt)();
  float (*givesFloat)();

  Callback() = default;
  constexpr Callback(decltype(nullptr)) : takesBool(nullptr) {}
  constexpr Callback(void (*function)(bool)) : takesBool(function) {}
  constexpr Callback(void (*function)(int)) : takesInt(function) {}
  constexpr Callback(void (*function)(float)) : takesFloat(function) {}
  constexpr Callback(bool (*function)()) : givesBool(function) {}
  constexpr Callback(int (*function)()) : givesInt(function) {}
  constexpr Callback(float (*function)()) : givesFloat(function) {}
};

struct Wiring {
  Drive drive;
  Sample sample;
  Callback setter;
  Callback getter;
  float scale; /* 10^decimals */
  uint8_t pin;
  bool activeLow;
};

inline void drivePin(const Wiring &wiring, int32_t level) {
  digitalWrite(wiring.pin, (level != 0) != wiring.activeLow ? HIGH : LOW);
}

inline void drivePwm(const Wiring &wiring, int32_t percent) {
  int duty = (static_cast<int>(percent) * 255 + 50) / 100;
  analogWrite(wiring.pin, wiring.activeLow ? 255 - duty : duty);
}

inline void driveBool(const Wiring &wiring, int32_t level) { wiring.setter.takesBool(level != 0); }

inline void driveInt(const Wiring &wiring, int32_t level) { wiring.setter.takesInt(static_cast<int>(level)); }

inline void driveFloat(const Wiring &wiring, int32_t level) {
  wiring.setter.takesFloat(static_cast<float>(level) / wiring.scale);
}

inline int32_t samplePin(const Wiring &wiring) { return (digitalRead(wiring.pin) == HIGH) != wiring.activeLow; }

inline int32_t sampleBool(const Wiring &wiring) { return wiring.getter.givesBool(); }

inline int32_t sampleInt(const Wiring &wiring) {
  int value = wiring.getter.givesInt();
  return value == noReading ? BRIDLE_UNKNOWN : value;
}

inline int32_t sampleFloat(const Wiring &wiring) {
  float level = wiring.getter.givesFloat() * wiring.scale;
  /* NAN, which is how most sensor libraries report a failure, fails both comparisons. */
  if (!(level > -1e9f && level < 1e9f)) return BRIDLE_UNKNOWN;
  return static_cast<int32_t>(level < 0 ? level - 0.5f : level + 0.5f);
}

}  // namespace detail
}  // namespace bridle

#endif
