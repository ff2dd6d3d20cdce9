#include "bridle_frame.h"

#define CRC_START 0xFFFFu
#define CHECKSUM_BYTES 5 /* A star and four hex digits. */

/* CRC-16/IBM-3740, a bit at a time: a table would cost 512 bytes of flash. */
static uint16_t crc_step(uint16_t crc, uint8_t byte) {
  crc = (uint16_t)(crc ^ ((unsigned)byte << 8));
  for (uint8_t bit = 0; bit < 8; bit++) {
    crc = (uint16_t)((crc & 0x8000u) ? ((unsigned)crc << 1) ^ 0x1021u : (unsigned)crc << 1);
  }
  return crc;
}

static char take_hex_digit(uint16_t *crc) {
  uint8_t digit = (uint8_t)(*crc >> 12);
  *crc = (uint16_t)((unsigned)*crc << 4);
  return (char)(digit < 10 ? '0' + digit : 'A' - 10 + digit);
}

static char *checked_body(bridle_reader *reader) {
  if (reader->length <= CHECKSUM_BYTES) return NULL;
  char *star = reader->text + reader->length - CHECKSUM_BYTES;
  if (*star != '*') return NULL;
  uint16_t crc = CRC_START;
  for (const char *at = reader->text; at < star; at++) crc = crc_step(crc, (uint8_t)*at);
  for (uint8_t place = 1; place < CHECKSUM_BYTES; place++) {
    if (star[place] != take_hex_digit(&crc)) return NULL;
  }
  *star = '\0';
  return reader->text;
}

char *bridle_read_byte(bridle_reader *reader, uint8_t byte) {
  if (byte == '@') {
    reader->inside = true;
    reader->length = 0;
  } else if (reader->inside) {
    if (byte >= ' ' && reader->length < sizeof reader->text) {
      reader->text[reader->length++] = (char)byte;
    } else {
      reader->inside = false;
      if (byte == '\n' || byte == '\r') return checked_body(reader);
    }
  }
  return NULL;
}

char *bridle_next_word(char **rest) {
  char *word = *rest;
  char *end = word;
  while (*end != '\0' && *end != ' ') end++;
  if (*end == ' ') *end++ = '\0';
  *rest = end;
  return word;
}

bool bridle_word_is(const char *word, const char *flash_text) {
  for (; *word == BRIDLE_FLASH_CHAR(flash_text); word++, flash_text++) {
    if (*word == '\0') return true;
  }
  return false;
}

int32_t bridle_parse_number(const char *word, uint8_t decimals) {
  bool negative = *word == '-';
  if (negative) word++;
  const char *first = word;
  bool after_point = false;
  int32_t value = 0;
  /* Once the word has ended, the decimals that it left out count as zeros. */
  while (*word != '\0' || word == first || decimals > 0) {
    uint8_t digit = 0;
    if (*word == '.' && !after_point && word != first && word[1] != '\0') {
      after_point = true;
      word++;
    }
    if (after_point || (*word == '\0' && word != first)) {
      if (decimals-- == 0) return BRIDLE_UNKNOWN;
    }
    if (*word != '\0' || word == first) digit = (uint8_t)(*word++ - '0');
    if (digit > 9 || value > BRIDLE_NUMBER_MAX / 10) return BRIDLE_UNKNOWN;
    value = value * 10 + digit;
  }
  return negative ? -value : value;
}

static void put(bridle_writer *writer, char byte) {
  writer->crc = crc_step(writer->crc, (uint8_t)byte);
  writer->send(writer->context, (uint8_t)byte);
}

static void put_text(bridle_writer *writer, const char *flash_text) {
  for (char byte; (byte = BRIDLE_FLASH_CHAR(flash_text)) != '\0'; flash_text++) {
    /* These would break the frame. */
    put(writer, (byte == '@' || (uint8_t)byte < ' ') ? (char)'_' : byte);
  }
}

void bridle_write_begin(bridle_writer *writer, const char *flash_verb) {
  put(writer, '@');
  writer->crc = CRC_START;
  put_text(writer, flash_verb);
}

void bridle_write_text(bridle_writer *writer, const char *flash_text) {
  put(writer, ' ');
  put_text(writer, flash_text);
}

void bridle_write_number(bridle_writer *writer, int32_t value, uint8_t decimals) {
  put(writer, ' ');
  if (value == BRIDLE_UNKNOWN) {
    put(writer, '?');
    return;
  }
  if (value < 0) put(writer, '-');
  uint32_t rest = (uint32_t)(value < 0 ? -value : value);
  char digits[10];
  uint8_t count = 0;
  do {
    digits[count++] = (char)('0' + rest % 10);
    rest /= 10;
  } while ((rest > 0 || count <= decimals) && count < sizeof digits);
  while (count > 0) {
    if (count == decimals) put(writer, '.');
    put(writer, digits[--count]);
  }
}

void bridle_write_end(bridle_writer *writer) {
  uint16_t crc = writer->crc;
  put(writer, '*');
  for (uint8_t place = 1; place < CHECKSUM_BYTES; place++) put(writer, take_hex_digit(&crc));
  put(writer, '\n');
}

void bridle_flash_copy(void *to, const void *flash_from, uint8_t size) {
  char *target = (char *)to;
  for (const char *source = (const char *)flash_from; size > 0; size--, source++) {
    *target++ = BRIDLE_FLASH_CHAR(source);
  }
}
