/*
 * The board's side of Bridle, in C99 with no heap and no C library. Time and I/O are handed in.
 * Sketches use Bridle.h, which wraps this. Call every function from one thread, never from an interrupt.
 */
#ifndef BRIDLE_BOARD_H
#define BRIDLE_BOARD_H

#include "bridle_frame.h"

#ifdef __cplusplus
extern "C" {
#endif

#define BRIDLE_DEVICES_MAX 64
#define BRIDLE_DECIMALS_MAX 6
/* In bytes. They keep every frame within BRIDLE_FRAME_BYTES_MAX. */
#define BRIDLE_ID_MAX 20
#define BRIDLE_NAME_MAX 32
#define BRIDLE_UNIT_MAX 10
#define BRIDLE_CLASS_MAX 16
#define BRIDLE_AREA_MAX 20

/* Level 0 is rest: off, closed or locked. */
enum bridle_kind {
  BRIDLE_SWITCH,
  BRIDLE_LIGHT,
  BRIDLE_FAN,
  BRIDLE_COVER,
  BRIDLE_VALVE,
  BRIDLE_LOCK,
  BRIDLE_BUTTON, /* A pulse of max_on_ms. */
  BRIDLE_NUMBER, /* A setting. It has no rest, so no time limits. */
  BRIDLE_SENSOR,
  BRIDLE_BINARY_SENSOR
};

enum bridle_flag {
  BRIDLE_KEEP = 1,      /* Silence from the host leaves it alone. */
  BRIDLE_ESSENTIAL = 2, /* Off is the harmful move. */
  BRIDLE_FEEDBACK = 4   /* An output whose real level is sampled. */
};

enum bridle_verdict {
  BRIDLE_DONE,
  BRIDLE_NO_SUCH_OUTPUT,
  BRIDLE_OUT_OF_RANGE,
  BRIDLE_OVER_MAX_ON,
  BRIDLE_RESTING,
  BRIDLE_STALE
};

/* Levels are whole numbers in units of 10^-decimals. Times are at most BRIDLE_NUMBER_MAX, and 0 is no limit. */
typedef struct {
  uint8_t kind;
  uint8_t flags;
  uint8_t decimals;
  int32_t lowest; /* An output that only switches has 0 to 1. A sensor with 0 to 0 has no range. */
  int32_t highest;
  int32_t safe; /* Driven at boot and on silence, unless it is BRIDLE_UNKNOWN. */
  uint32_t max_on_ms;
  uint32_t min_off_ms;
  uint32_t every_ms; /* How often an input is sampled. */
} bridle_rules;

/* Private, one for each device. */
typedef struct {
  int32_t level;
  uint32_t since_ms; /* An output's last start or stop; an input's last sample. */
  uint32_t run_ms;
  int32_t seq; /* The last command of this session, and below what came of it. */
  uint8_t verdict;
  uint8_t marks;
} bridle_state;

typedef struct {
  uint32_t (*now_ms)(void); /* It may wrap. */
  void (*drive)(void *context, uint8_t index, int32_t level);
  int32_t (*sample)(void *context, uint8_t index); /* BRIDLE_UNKNOWN when the reading failed. */
} bridle_io;

/* Start from all zeros, as a static variable does, and fill in the members above the gap. */
typedef struct {
  bridle_writer writer; /* Its send, and the context that drive and sample are also given. */
  bridle_io io;
  const char *name;          /* In BRIDLE_FLASH, written like an id. */
  const bridle_rules *rules; /* In BRIDLE_FLASH, one for each device. */
  /*
   * In BRIDLE_FLASH, a row of text_bytes for each device: its id, name, unit, class and area in UTF-8, each
   * ended by a zero. All but the id may be empty.
   */
  const char *texts;
  uint8_t text_bytes;
  bridle_state *states; /* All zeros. */
  uint8_t count;

  int32_t session; /* The host's nonce, or 0. */
  uint32_t heard_ms;
  uint32_t silence_max_ms;
  uint16_t repeated_ms;
  uint16_t tracked_ms;
  bridle_reader reader;
} bridle_board;

/* Drives every output to its safe level. */
void bridle_begin(bridle_board *board);

/* Hand it every byte that arrives. */
void bridle_receive(bridle_board *board, uint8_t byte);

/* Ends runs, goes safe and pushes readings. A deadline is kept as closely as this is called. */
void bridle_poll(bridle_board *board);

/* Applies silence, deadlines and the end of rests, and sends nothing. A send that has to wait may call it. */
void bridle_enforce(bridle_board *board);

/* Moves an output from the firmware itself, within the same limits. for_ms 0 is untimed. Returns a verdict. */
uint8_t bridle_set(bridle_board *board, const char *id, int32_t level, uint32_t for_ms);

#ifdef __cplusplus
}
#endif

#endif
