/* What the parts of the library share. */
#ifndef BRIDLE_PRIVATE_H
#define BRIDLE_PRIVATE_H

#include "bridle_board.h"

enum {
  MARK_REPORT = 1,  /* The host is owed its level. */
  MARK_RESTING = 2, /* Inside min_off. A mark, so that the clock's wrap cannot bring the rest back. */
  MARK_GO_SAFE = 4,
  MARK_MOVING = 8,
  MARK_WAS_HIGH = 16 /* A binary sensor's previous sample. */
};

static inline bool is_output(const bridle_rules *rules) { return rules->kind < BRIDLE_SENSOR; }

void bridle_load_rules(const bridle_board *board, uint8_t index, bridle_rules *rules);
const char *bridle_texts_of(const bridle_board *board, uint8_t index);
/* The index of a device, or the count of devices. */
uint8_t bridle_find(const bridle_board *board, const char *id);
uint8_t bridle_command(bridle_board *board, uint8_t index, int32_t level, uint32_t for_ms);

#endif
