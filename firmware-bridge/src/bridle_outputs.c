/* The limits that hold whatever the host says or fails to say. */
#include "bridle_private.h"

/* The host times a run from its own side of the wire, so its idea of the time left may be this much longer. */
#define SKEW_MS 1000u

static bool is_running(int32_t level) { return level != 0 && level != BRIDLE_UNKNOWN; }

void bridle_load_rules(const bridle_board *board, uint8_t index, bridle_rules *rules) {
  bridle_flash_copy(rules, &board->rules[index], sizeof *rules);
}

const char *bridle_texts_of(const bridle_board *board, uint8_t index) {
  return board->texts + index * board->text_bytes;
}

uint8_t bridle_find(const bridle_board *board, const char *id) {
  uint8_t index = 0;
  while (index < board->count && !bridle_word_is(id, bridle_texts_of(board, index))) index++;
  return index;
}

static void drive(bridle_board *board, uint8_t index, int32_t level) {
  bridle_state *state = &board->states[index];
  if (is_running(state->level) && level == 0) {
    state->since_ms = board->io.now_ms();
    state->marks |= MARK_RESTING;
  }
  if (level == 0) state->run_ms = 0;
  state->level = level;
  state->marks |= MARK_REPORT | MARK_MOVING;
  board->io.drive(board->writer.context, index, level);
}

uint8_t bridle_command(bridle_board *board, uint8_t index, int32_t level, uint32_t for_ms) {
  if (index >= board->count) return BRIDLE_NO_SUCH_OUTPUT;
  bridle_rules rules;
  bridle_load_rules(board, index, &rules);
  bridle_state *state = &board->states[index];
  if (!is_output(&rules)) return BRIDLE_NO_SUCH_OUTPUT;
  if (level < rules.lowest || level > rules.highest || for_ms > BRIDLE_NUMBER_MAX) return BRIDLE_OUT_OF_RANGE;

  if (rules.kind == BRIDLE_NUMBER) {
    if (for_ms > 0) return BRIDLE_OUT_OF_RANGE;
  } else if (level != 0) {
    bool running = is_running(state->level);
    if (running ? rules.kind == BRIDLE_BUTTON : (state->marks & MARK_RESTING) != 0) return BRIDLE_RESTING;
    uint32_t now_ms = board->io.now_ms();
    /* max_on counts from the start of the run, so asking again does not renew it. */
    uint32_t spent_ms = running && rules.max_on_ms > 0 ? now_ms - state->since_ms : 0;
    uint32_t run_ms = for_ms > 0 ? spent_ms + for_ms : rules.max_on_ms;
    if (rules.max_on_ms > 0 && run_ms > rules.max_on_ms) {
      if (for_ms > rules.max_on_ms || run_ms - rules.max_on_ms > SKEW_MS) return BRIDLE_OVER_MAX_ON;
      run_ms = rules.max_on_ms;
    }
    state->since_ms = now_ms - spent_ms;
    state->run_ms = run_ms;
  }
  state->marks &= (uint8_t)~MARK_GO_SAFE;
  drive(board, index, level);
  return BRIDLE_DONE;
}

void bridle_enforce(bridle_board *board) {
  bool silent = board->session != 0 && board->io.now_ms() - board->heard_ms >= board->silence_max_ms;
  /* Ending the session also voids any command that is still on its way. */
  if (silent) board->session = 0;

  for (uint8_t index = 0; index < board->count; index++) {
    bridle_state *state = &board->states[index];
    if (!silent && state->run_ms == 0 && !(state->marks & (MARK_RESTING | MARK_GO_SAFE))) continue;
    bridle_rules rules;
    bridle_load_rules(board, index, &rules);
    if (!is_output(&rules)) continue;

    uint32_t passed_ms = board->io.now_ms() - state->since_ms;
    if (passed_ms >= rules.min_off_ms) state->marks &= (uint8_t)~MARK_RESTING;
    if (state->run_ms > 0 && passed_ms >= state->run_ms) drive(board, index, 0);
    if (silent && !(rules.flags & BRIDLE_KEEP)) state->marks |= MARK_GO_SAFE;
    /* A safe level that starts a motor waits for min_off like any other start. */
    if ((state->marks & MARK_GO_SAFE) && bridle_command(board, index, rules.safe, 0) != BRIDLE_RESTING) {
      state->marks &= (uint8_t)~MARK_GO_SAFE;
    }
  }
}

uint8_t bridle_set(bridle_board *board, const char *id, int32_t level, uint32_t for_ms) {
  bridle_enforce(board);
  return bridle_command(board, bridle_find(board, id), level, for_ms);
}
