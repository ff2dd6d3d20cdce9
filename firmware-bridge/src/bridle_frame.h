/* Frames, words and numbers as they travel on the wire. PROTOCOL.md is the specification. */
#ifndef BRIDLE_FRAME_H
#define BRIDLE_FRAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "bridle_flash.h"

#ifdef __cplusplus
extern "C" {
#endif

/* With its @, checksum and newline. An Uno's 64-byte ring buffer holds 63. */
#define BRIDLE_FRAME_BYTES_MAX 63
#define BRIDLE_NUMBER_MAX INT32_C(999999999)
/* A failed reading, or the level of an output that has never been driven. It travels as a question mark. */
#define BRIDLE_UNKNOWN (-INT32_C(2147483647) - 1)

/* All zeros is a reader that waits for a frame. */
typedef struct {
  char text[BRIDLE_FRAME_BYTES_MAX - 2];
  uint8_t length;
  bool inside;
} bridle_reader;

typedef struct {
  void (*send)(void *context, uint8_t byte);
  void *context;
  uint16_t crc;
} bridle_writer;

/* Takes any byte. Returns the body of a sound frame that this byte ends, valid until the next call, or NULL. */
char *bridle_read_byte(bridle_reader *reader, uint8_t byte);

/* Cuts the next word off a body. Past the end every word is empty. */
char *bridle_next_word(char **rest);
bool bridle_word_is(const char *word, const char *flash_text);
/* Gives the number times 10^decimals, or BRIDLE_UNKNOWN if it is malformed, too fine or too large. */
int32_t bridle_parse_number(const char *word, uint8_t decimals);

void bridle_write_begin(bridle_writer *writer, const char *flash_verb);
void bridle_write_text(bridle_writer *writer, const char *flash_text);
void bridle_write_number(bridle_writer *writer, int32_t value, uint8_t decimals);
void bridle_write_end(bridle_writer *writer);

/* Copies out of memory marked BRIDLE_FLASH. */
void bridle_flash_copy(void *to, const void *flash_from, uint8_t size);

#ifdef __cplusplus
}
#endif

#endif
