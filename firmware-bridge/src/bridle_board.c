/* The conversation with the host. */
#include "bridle_private.h"

#define PROTOCOL_VERSION 1
/* Levels are sent again this often, which makes up for a lost report. */
#define REPEAT_MS 2000u
/* And this often while an output with feedback is on its way. */
#define TRACK_MS 200u

/* Every word of the protocol, in the order of the names below. */
static const char words[] BRIDLE_FLASH =
    "is\0" "ok\0" "device\0range\0max_on\0min_off\0stale\0"
    "set\0ping\0hello\0list\0get\0" "no\0pong\0idle\0welcome\0about\0"
    "id\0name\0unit\0class\0area\0kind\0"
    "decimals\0keep\0essential\0feedback\0min\0max\0safe\0max_on\0min_off\0end\0"
    "switch\0light\0fan\0cover\0valve\0lock\0button\0number\0sensor\0binary_sensor";

enum {
  IS, OK, /* Then the refusals, as in bridle_verdict. */
  SET = OK + BRIDLE_STALE + 1, PING, HELLO, LIST, GET, NO, PONG, IDLE, WELCOME, ABOUT,
  ID, NAME, UNIT, CLASS, AREA, KIND,
  DECIMALS, KEEP, ESSENTIAL, FEEDBACK, LOWEST, HIGHEST, SAFE, MAX_ON, MIN_OFF, END,
  FIRST_KIND /* Then the kinds, as in bridle_kind. */
};

static const char *nth_word(const char *flash_words, uint8_t place) {
  for (; place > 0; flash_words++) {
    if (BRIDLE_FLASH_CHAR(flash_words) == '\0') place--;
  }
  return flash_words;
}

static void begin_frame(bridle_board *board, uint8_t verb) {
  bridle_write_begin(&board->writer, nth_word(words, verb));
}

static void write_word(bridle_board *board, uint8_t word) {
  bridle_write_text(&board->writer, nth_word(words, word));
}

static void write_whole(bridle_board *board, int32_t value) { bridle_write_number(&board->writer, value, 0); }

static void say_idle(bridle_board *board) {
  begin_frame(board, IDLE);
  bridle_write_text(&board->writer, board->name);
  bridle_write_end(&board->writer);
}

/* The 32-bit members of the rules lie in the order of their keys. */
static const char *rule_after_lowest(const bridle_board *board, uint8_t index, uint8_t place) {
  return (const char *)&board->rules[index] + offsetof(bridle_rules, lowest) + place * sizeof(int32_t);
}

/* One frame for each fact that is not empty or 0, and then their count. */
static void describe(bridle_board *board, uint8_t index) {
  bridle_rules rules;
  bridle_load_rules(board, index, &rules);
  uint8_t facts = 0;
  for (uint8_t key = ID; key <= END; key++) {
    const char *text = NULL;
    int32_t number = facts;
    if (key < KIND) text = nth_word(bridle_texts_of(board, index), (uint8_t)(key - ID));
    else if (key == KIND) text = nth_word(words, (uint8_t)(FIRST_KIND + rules.kind));
    else if (key == DECIMALS) number = rules.decimals;
    else if (key < LOWEST) number = (rules.flags >> (key - KEEP)) & 1;
    else if (key < END) bridle_flash_copy(&number, rule_after_lowest(board, index, (uint8_t)(key - LOWEST)), 4);
    if (text ? BRIDLE_FLASH_CHAR(text) == '\0' : number == 0) continue;

    begin_frame(board, ABOUT);
    write_whole(board, index);
    write_word(board, key);
    if (text) bridle_write_text(&board->writer, text);
    else bridle_write_number(&board->writer, number, key >= LOWEST && key <= SAFE ? rules.decimals : 0);
    bridle_write_end(&board->writer);
    facts++;
  }
}

/* What the host should believe: the sampled level where there is one, else the driven one. */
static int32_t real_level(bridle_board *board, uint8_t index, const bridle_rules *rules) {
  bridle_state *state = &board->states[index];
  if (rules->kind != BRIDLE_SENSOR && !(rules->flags & BRIDLE_FEEDBACK)) return state->level;
  int32_t level = board->io.sample(board->writer.context, index);
  if (level == state->level) state->marks &= (uint8_t)~MARK_MOVING;
  /* A probe can take most of a second to answer. */
  bridle_enforce(board);
  return level;
}

static int32_t next_whole(char **rest) { return bridle_parse_number(bridle_next_word(rest), 0); }

static void on_hello(bridle_board *board, int32_t nonce, char *rest) {
  int32_t silence_max_ms = next_whole(&rest);
  if (nonce <= 0 || silence_max_ms <= 0) return;
  /* Not a keepalive: a host that cannot hear the board says hello for ever, and controls nothing. */
  if (board->session == 0) board->heard_ms = board->io.now_ms();
  if (nonce != board->session) {
    for (uint8_t index = 0; index < board->count; index++) board->states[index].seq = 0;
  }
  board->session = nonce;
  board->silence_max_ms = (uint32_t)silence_max_ms;
  begin_frame(board, WELCOME);
  write_whole(board, nonce);
  write_whole(board, PROTOCOL_VERSION);
  write_whole(board, board->count);
  bridle_write_text(&board->writer, board->name);
  bridle_write_end(&board->writer);
}

static void on_set(bridle_board *board, int32_t nonce, char *rest) {
  int32_t seq = next_whole(&rest);
  uint8_t index = bridle_find(board, bridle_next_word(&rest));
  const char *level_word = bridle_next_word(&rest);
  int32_t for_ms = next_whole(&rest);
  if (seq <= 0) return;

  uint8_t verdict = BRIDLE_NO_SUCH_OUTPUT;
  bridle_rules rules;
  rules.decimals = 0;
  int32_t level = 0;
  if (index < board->count) {
    bridle_state *state = &board->states[index];
    bridle_load_rules(board, index, &rules);
    if (seq > state->seq) {
      state->seq = seq;
      level = bridle_parse_number(level_word, rules.decimals);
      state->verdict = bridle_command(board, index, level, (uint32_t)for_ms);
    }
    verdict = seq == state->seq ? state->verdict : (uint8_t)BRIDLE_STALE;
    if (verdict == BRIDLE_DONE) level = real_level(board, index, &rules);
  }
  begin_frame(board, verdict == BRIDLE_DONE ? OK : NO);
  write_whole(board, nonce);
  write_whole(board, seq);
  if (verdict == BRIDLE_DONE) {
    bridle_write_number(&board->writer, level, rules.decimals);
  } else {
    write_word(board, (uint8_t)(OK + verdict));
  }
  bridle_write_end(&board->writer);
}

void bridle_receive(bridle_board *board, uint8_t byte) {
  char *rest = bridle_read_byte(&board->reader, byte);
  if (!rest) return;
  /* A frame may have waited in a buffer past a deadline, or past the end of its session. */
  bridle_enforce(board);
  const char *first = bridle_next_word(&rest);
  uint8_t verb = SET;
  while (verb <= GET && !bridle_word_is(first, nth_word(words, verb))) verb++;
  int32_t number = next_whole(&rest);

  if (verb == SET || verb == PING) {
    if (board->session == 0 || number != board->session) {
      say_idle(board);
      return;
    }
    board->heard_ms = board->io.now_ms();
    if (verb == SET) {
      on_set(board, number, rest);
    } else {
      begin_frame(board, PONG);
      write_whole(board, number);
      bridle_write_end(&board->writer);
    }
  } else if (verb == HELLO) {
    on_hello(board, number, rest);
  } else if (verb == LIST) {
    if (number >= 0 && number < board->count) describe(board, (uint8_t)number);
  } else if (verb == GET) {
    for (uint8_t index = 0; index < board->count; index++) board->states[index].marks |= MARK_REPORT;
  }
}

/* Two samples in a row must agree, which rides out contact bounce and spikes. */
static void debounce(bridle_state *state, int32_t sample) {
  bool high = sample != 0;
  bool steady = high == ((state->marks & MARK_WAS_HIGH) != 0);
  if (!steady) state->marks ^= MARK_WAS_HIGH;
  int32_t level = sample == BRIDLE_UNKNOWN ? sample : high;
  if (level == state->level || (!steady && sample != BRIDLE_UNKNOWN)) return;
  state->level = level;
  state->marks |= MARK_REPORT;
}

static void report_if_due(bridle_board *board, uint8_t index, bool repeat, bool track) {
  bridle_state *state = &board->states[index];
  bridle_rules rules;
  bridle_load_rules(board, index, &rules);
  uint32_t now_ms = board->io.now_ms();
  bool due = repeat && rules.kind != BRIDLE_SENSOR;
  if (is_output(&rules)) {
    due |= track && (rules.flags & BRIDLE_FEEDBACK) && (state->marks & MARK_MOVING);
  } else if (now_ms - state->since_ms >= rules.every_ms) {
    state->since_ms = now_ms;
    if (rules.kind == BRIDLE_SENSOR) due = true;
    else debounce(state, board->io.sample(board->writer.context, index));
  }
  if (!due && !(state->marks & MARK_REPORT)) return;

  state->marks &= (uint8_t)~MARK_REPORT;
  int32_t level = real_level(board, index, &rules);
  begin_frame(board, IS);
  bridle_write_text(&board->writer, bridle_texts_of(board, index));
  bridle_write_number(&board->writer, level, rules.decimals);
  bridle_write_end(&board->writer);
  /* Sending waits when the line is slow. */
  bridle_enforce(board);
}

static bool has_passed(uint16_t now_ms, uint16_t *since_ms, uint16_t period_ms) {
  if ((uint16_t)(now_ms - *since_ms) < period_ms) return false;
  *since_ms = now_ms;
  return true;
}

void bridle_poll(bridle_board *board) {
  bridle_enforce(board);
  uint16_t now_ms = (uint16_t)board->io.now_ms();
  bool repeat = has_passed(now_ms, &board->repeated_ms, REPEAT_MS);
  bool track = has_passed(now_ms, &board->tracked_ms, TRACK_MS);
  if (repeat && board->session == 0) say_idle(board);
  for (uint8_t index = 0; index < board->count; index++) report_if_due(board, index, repeat, track);
}

void bridle_begin(bridle_board *board) {
  for (uint8_t index = 0; index < board->count; index++) {
    bridle_state *state = &board->states[index];
    bridle_rules rules;
    bridle_load_rules(board, index, &rules);
    state->level = BRIDLE_UNKNOWN;
    state->since_ms = board->io.now_ms();
    /* Nothing says how long ago it last ran, so min_off counts from the boot. */
    state->marks = rules.min_off_ms > 0 ? MARK_RESTING : 0;
    if (bridle_command(board, index, rules.safe, 0) == BRIDLE_RESTING) {
      bridle_command(board, index, 0, 0);
      state->marks |= MARK_GO_SAFE;
    }
  }
  say_idle(board);
}
