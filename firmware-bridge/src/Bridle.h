/* Bridle for Arduino sketches. README.md lists the devices and their settings. */
#ifndef BRIDLE_H
#define BRIDLE_H

#include <Arduino.h>

#include "BridleDeclare.h"

namespace bridle {
namespace detail {

class Runner {
 public:
  /* Call it first in setup(), after the stream's own begin(): it puts the outputs in their safe states. */
  template <class Port>
  void begin(Port &to) {
    flow = unknown;
    port = &to;
    start(to, sendIfRoom<Port>);
  }

#if defined(__AVR__) && defined(HardwareSerial_h)
  /* A UART drains whether or not anyone listens, and an Uno has no flash to spare. */
  void begin(HardwareSerial &to) { start(to, send); }
#endif

  /* Call it on every pass of loop(). */
  void poll() {
    /* Bounded, so that a flood of bytes cannot keep the sketch from running. */
    for (uint8_t budget = 2 * BRIDLE_FRAME_BYTES_MAX; budget > 0 && stream->available() > 0; budget--) {
      bridle_receive(&board, static_cast<uint8_t>(stream->read()));
    }
    bridle_poll(&board);
  }

  /* Use it in place of delay(), which would hold up deadlines and commands. */
  void wait(uint32_t forMs) {
    for (uint32_t startMs = now(); now() - startMs < forMs; yield()) poll();
  }

  /* Moves an output within its limits, and tells the host. A Number's level is in its smallest steps. */
  bool set(const char *id, int32_t level, uint32_t forMs = 0) {
    return bridle_set(&board, id, level, forMs) == BRIDLE_DONE;
  }

 protected:
  /* BRIDLE_BOARD makes it a global, so the other members start as zeros. */
  Runner(const char *name, const bridle_rules *rules, const char *texts, uint8_t textBytes,
         const Wiring *wiringTable, bridle_state *states, uint8_t count)
      : wirings(wiringTable) {
    board.writer.context = this;
    board.io.now_ms = now;
    board.io.drive = drive;
    board.io.sample = sample;
    board.name = name;
    board.rules = rules;
    board.texts = texts;
    board.text_bytes = textBytes;
    board.states = states;
    board.count = count;
  }

 private:
  Stream *stream;
  /* The stream as its own class, since in some cores Stream itself has no availableForWrite(). */
  void *port;
  const Wiring *wirings;
  bridle_board board;
  /* A stream that has never told of room may be one that cannot tell, and is simply written to. */
  enum Flow : uint8_t { unknown, flowing, stalled } flow;
  /* A byte takes 8 ms at 1,200 baud. */
  static constexpr uint8_t drainWaitMs = 20;

  void start(Stream &to, void (*sender)(void *, uint8_t)) {
    stream = &to;
    board.writer.send = sender;
    for (uint8_t index = 0; index < board.count; index++) prepare(wiringOf(index));
    bridle_begin(&board);
  }

  Wiring wiringOf(uint8_t index) const {
    Wiring wiring;
    bridle_flash_copy(&wiring, wirings + index, sizeof wiring);
    return wiring;
  }

  static void prepare(const Wiring &wiring) {
    if (wiring.pin == noPin) return;
    if (wiring.drive) {
      /* Or an active-low relay would click at every boot. An AVR keeps a level set first; an ESP32 or R4 does not. */
      digitalWrite(wiring.pin, wiring.activeLow ? HIGH : LOW);
      pinMode(wiring.pin, OUTPUT);
      digitalWrite(wiring.pin, wiring.activeLow ? HIGH : LOW);
    } else {
      pinMode(wiring.pin, wiring.activeLow ? INPUT_PULLUP : INPUT);
    }
  }

  static uint32_t now() { return static_cast<uint32_t>(millis()); }

  static void send(void *runner, uint8_t byte) { static_cast<Runner *>(runner)->stream->write(byte); }

  /* A USB port whose host has stopped reading would block for ever. A frame with a byte dropped fails its checksum. */
  template <class Port>
  static void sendIfRoom(void *context, uint8_t byte) {
    Runner &runner = *static_cast<Runner *>(context);
    for (uint32_t startMs = now(); static_cast<Port *>(runner.port)->availableForWrite() <= 0; yield()) {
      if (runner.flow == unknown) return send(context, byte);
      if (now() - startMs >= drainWaitMs) runner.flow = stalled;
      if (runner.flow == stalled) return;
      bridle_enforce(&runner.board);
    }
    runner.flow = flowing;
    send(context, byte);
  }

  static void drive(void *runner, uint8_t index, int32_t level) {
    Wiring wiring = static_cast<Runner *>(runner)->wiringOf(index);
    wiring.drive(wiring, level);
  }

  static int32_t sample(void *runner, uint8_t index) {
    Wiring wiring = static_cast<Runner *>(runner)->wiringOf(index);
    return wiring.sample(wiring);
  }
};

}  // namespace detail

template <size_t Count>
class Board : public detail::Runner {
  static_assert(Count <= BRIDLE_DEVICES_MAX, "A board can have at most 64 devices.");

 public:
  template <unsigned Bytes>
  Board(const char *name, const bridle_rules *rules, const detail::TextRow<Bytes> *texts,
        const detail::Wiring *wiringTable)
      : Runner(name, rules, reinterpret_cast<const char *>(texts), Bytes, wiringTable, states, Count) {}

 private:
  bridle_state states[Count];
};

}  // namespace bridle

/* Declares the object `board`, and its devices in flash. A mistake in a declaration fails the compilation. */
#define BRIDLE_BOARD(board, ...)                                                                           \
  namespace bridle {                                                                                       \
  constexpr char board##_name[] BRIDLE_FLASH = #board;                                                     \
  constexpr bridle_rules board##_rules[] BRIDLE_FLASH = {__VA_ARGS__};                                     \
  constexpr detail::TextRow<detail::widestText(__VA_ARGS__)> board##_texts[] BRIDLE_FLASH = {__VA_ARGS__}; \
  constexpr detail::Wiring board##_wirings[] BRIDLE_FLASH = {__VA_ARGS__};                                 \
  static_assert(sizeof board##_name <= BRIDLE_ID_MAX + 1, "A board's name has at most 20 characters.");    \
  static_assert(!detail::anyClash(false, __VA_ARGS__), "Two devices have the same id.");                   \
  static_assert(!detail::anyClash(true, __VA_ARGS__), "Two devices have the same pin.");                   \
  }                                                                                                        \
  ::bridle::Board<sizeof ::bridle::board##_rules / sizeof(bridle_rules)> board(                            \
      ::bridle::board##_name, ::bridle::board##_rules, ::bridle::board##_texts, ::bridle::board##_wirings)

#endif
