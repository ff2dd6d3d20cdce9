/* A board on the host, with time in a variable. It also shows how to use the library without Arduino. */
#ifndef BENCH_H
#define BENCH_H

#include <string.h>

#include "bridle_board.h"
#include "check.h"

enum { PUMP, CHILLER, AERATOR, LAMP, VENT, DOSER, TARGET, PROBE, FLOAT, COUNT };

static const bridle_rules rules[COUNT] = {
    {.kind = BRIDLE_SWITCH, .highest = 1, .max_on_ms = 5000},
    {.kind = BRIDLE_SWITCH, .highest = 1, .min_off_ms = 3000},
    {.kind = BRIDLE_SWITCH, .flags = BRIDLE_ESSENTIAL, .highest = 1, .safe = 1, .min_off_ms = 1000},
    {.kind = BRIDLE_LIGHT, .flags = BRIDLE_KEEP, .highest = 100},
    {.kind = BRIDLE_COVER, .flags = BRIDLE_FEEDBACK, .highest = 100, .safe = 20},
    {.kind = BRIDLE_BUTTON, .highest = 1, .max_on_ms = 250},
    {.kind = BRIDLE_NUMBER, .flags = BRIDLE_KEEP, .decimals = 1, .lowest = 50, .highest = 350, .safe = BRIDLE_UNKNOWN},
    {.kind = BRIDLE_SENSOR, .decimals = 2, .lowest = -1000, .highest = 6000, .every_ms = 1000},
    {.kind = BRIDLE_BINARY_SENSOR, .highest = 1, .every_ms = 20},
};

static const char texts[COUNT][72] = {
    "pump\0Water pump", "chiller", "aerator", "lamp", "vent", "doser", "target",
    "probe\0A name of all 32 bytes: a@b\n1234\0°C\0temperature\0shed", "float_switch_in_sump",
};

static bridle_board board;
static bridle_state states[COUNT];
static uint32_t clock_ms;
static int32_t driven[COUNT], sensed[COUNT];
static unsigned starts[COUNT];
/* The bodies of the frames that the board has sent, a line each. */
static char heard[4096];
static bridle_reader listener;

static uint32_t now_ms(void) { return clock_ms; }

static void listen(void *context, uint8_t byte) {
  (void)context;
  const char *body = bridle_read_byte(&listener, byte);
  CHECK(body || byte != '\n', "the board sent a frame that cannot be read");
  size_t length = body ? strlen(heard) : 0;
  if (body && length < sizeof heard - BRIDLE_FRAME_BYTES_MAX) strcat(strcpy(heard + length, body), "\n");
}

static void drive(void *context, uint8_t index, int32_t level) {
  (void)context;
  CHECK(rules[index].kind < BRIDLE_SENSOR, "an input was driven");
  CHECK(level >= rules[index].lowest && level <= rules[index].highest, "driven out of range");
  if (level != 0 && driven[index] <= 0) starts[index]++;
  driven[index] = level;
}

static int32_t sample(void *context, uint8_t index) {
  (void)context;
  return sensed[index];
}

static void boot(uint32_t at_ms) {
  clock_ms = at_ms;
  memset(states, 0, sizeof states);
  for (int index = 0; index < COUNT; index++) {
    driven[index] = -1;
    sensed[index] = 0;
    starts[index] = 0;
  }
  heard[0] = '\0';
  board = (bridle_board){.writer = {.send = listen},
                         .io = {now_ms, drive, sample},
                         .name = "bench",
                         .rules = rules,
                         .texts = (const char *)texts,
                         .text_bytes = sizeof texts[0],
                         .states = states,
                         .count = COUNT};
  bridle_begin(&board);
}

static void deliver(void *context, uint8_t byte) { bridle_receive((bridle_board *)context, byte); }

/* Sends a frame, and gives what the board answered. */
static const char *say(const char *body) {
  bridle_writer host = {deliver, &board, 0};
  heard[0] = '\0';
  bridle_write_begin(&host, body);
  bridle_write_end(&host);
  return heard;
}

/* Lets time pass, and gives what the board pushed meanwhile. */
static const char *pass(uint32_t ms) {
  heard[0] = '\0';
  for (; ms > 0; ms--) {
    clock_ms++;
    bridle_poll(&board);
  }
  return heard;
}

#endif
