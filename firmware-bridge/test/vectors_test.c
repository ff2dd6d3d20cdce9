/* Runs vectors.tsv, given on standard input, and prints how many vectors passed. */
#include <string.h>

#include "bridle_frame.h"
#include "check.h"

static char written[128];
static size_t written_length;

static void keep(void *context, uint8_t byte) {
  (void)context;
  written[written_length++] = (char)byte;
  written[written_length] = '\0';
}

/* Cuts off the next column and undoes its escapes. */
static char *column(char **rest, size_t *length) {
  char *start = *rest, *to = start, *from = start;
  while (*from != '\0' && *from != '\t') {
    if (*from == '\\') {
      char hex[] = {from[2], from[3], '\0'};
      *to++ = (char)strtol(hex, NULL, 16);
      from += 4;
    } else {
      *to++ = *from++;
    }
  }
  *rest = *from == '\t' ? from + 1 : from;
  *to = '\0';
  *length = (size_t)(to - start);
  return start;
}

static void expect_bodies(const char *wire, size_t length, char *bodies) {
  bridle_reader reader = {{0}, 0, false};
  size_t ignored;
  for (size_t at = 0; at < length; at++) {
    const char *body = bridle_read_byte(&reader, (uint8_t)wire[at]);
    if (body) CHECK(*bodies != '\0' && strcmp(body, column(&bodies, &ignored)) == 0, wire);
  }
  CHECK(*bodies == '\0', wire);
}

int main(void) {
  bridle_writer writer = {keep, NULL, 0};
  char line[1024];
  unsigned count = 0;
  while (fgets(line, sizeof line, stdin)) {
    line[strcspn(line, "\r\n")] = '\0';
    if (line[0] == '#' || line[0] == '\0') continue;
    char *rest = line;
    size_t length;
    const char *kind = column(&rest, &length);
    char *subject = column(&rest, &length);
    written_length = 0;
    if (strcmp(kind, "frame") == 0) {
      const char *wire = column(&rest, &length);
      bridle_write_begin(&writer, subject);
      bridle_write_end(&writer);
      CHECK(strcmp(written, wire) == 0, written);
      expect_bodies(wire, length, subject);
    } else if (strcmp(kind, "read") == 0) {
      expect_bodies(subject, length, rest);
    } else if (strcmp(kind, "malformed") == 0) {
      for (uint8_t decimals = 0; decimals <= 6; decimals++) {
        CHECK(bridle_parse_number(subject, decimals) == BRIDLE_UNKNOWN, subject);
      }
    } else {
      uint8_t decimals = (uint8_t)atoi(column(&rest, &length));
      int32_t value = (int32_t)atol(column(&rest, &length));
      CHECK(bridle_parse_number(subject, decimals) == value, subject);
      bridle_write_number(&writer, value, decimals);
      CHECK(strcmp(kind, "spelling") == 0 || strcmp(written + 1, subject) == 0, written);
    }
    count++;
  }
  printf("%u\n", count);
  return 0;
}
