/* The board's promises. Each is tried from boot, and again across the wrap of the clock. */
#include "bench.h"

#define ANSWERS(body, expected) CHECK(strcmp(say(body), expected "\n") == 0, heard)
#define PUSHES(ms, expected) CHECK(strstr(pass(ms), expected "\n"), heard)
#define HOLDS(condition) CHECK(condition, heard)

static void greet(void) { ANSWERS("hello 7 10000", "welcome 7 1 9 bench"); }

static void boots_safe_and_refuses_commands(void) {
  HOLDS(strcmp(heard, "idle bench\n") == 0);
  HOLDS(driven[PUMP] == 0 && driven[VENT] == 20 && driven[TARGET] == -1);
  ANSWERS("set 7 1 pump 1 0", "idle bench");
  ANSWERS("set 0 1 pump 1 0", "idle bench");
  greet();
  ANSWERS("set 8 1 pump 1 0", "idle bench");
  HOLDS(starts[PUMP] == 0);
}

static void describes_itself(void) {
  ANSWERS("list 0", "about 0 id pump\nabout 0 name Water pump\nabout 0 kind switch\nabout 0 max 1\n"
                    "about 0 max_on 5000\nabout 0 end 5");
  ANSWERS("list 2", "about 2 id aerator\nabout 2 kind switch\nabout 2 essential 1\nabout 2 max 1\n"
                    "about 2 safe 1\nabout 2 min_off 1000\nabout 2 end 6");
  ANSWERS("list 6", "about 6 id target\nabout 6 kind number\nabout 6 decimals 1\nabout 6 keep 1\n"
                    "about 6 min 5.0\nabout 6 max 35.0\nabout 6 safe ?\nabout 6 end 7");
  ANSWERS("list 7", "about 7 id probe\nabout 7 name A name of all 32 bytes: a_b_1234\nabout 7 unit °C\n"
                    "about 7 class temperature\nabout 7 area shed\nabout 7 kind sensor\nabout 7 decimals 2\n"
                    "about 7 min -10.00\nabout 7 max 60.00\nabout 7 end 9");
  HOLDS(*say("list 9") == '\0' && *say("list -1") == '\0');
}

static void ends_a_run_at_its_deadline(void) {
  greet();
  ANSWERS("set 7 1 pump 1 700", "ok 7 1 1");
  pass(699);
  HOLDS(driven[PUMP] == 1);
  PUSHES(1, "is pump 0");
  HOLDS(driven[PUMP] == 0);
}

static void a_duplicate_neither_acts_nor_restarts_the_timer(void) {
  greet();
  ANSWERS("set 7 1 pump 1 700", "ok 7 1 1");
  pass(400);
  ANSWERS("set 7 2 lamp 40 0", "ok 7 2 40");
  ANSWERS("set 7 1 pump 1 700", "ok 7 1 1");
  pass(300);
  HOLDS(driven[PUMP] == 0);
  greet();
  ANSWERS("set 7 1 pump 1 700", "ok 7 1 0");
  ANSWERS("set 7 4 pump 0 0", "ok 7 4 0");
  ANSWERS("set 7 3 pump 1 700", "no 7 3 stale");
  HOLDS(starts[PUMP] == 1);
}

static void a_refusal_is_stored_too(void) {
  greet();
  ANSWERS("set 7 1 chiller 1 0", "no 7 1 min_off");
  pass(3000);
  ANSWERS("set 7 1 chiller 1 0", "no 7 1 min_off");
  HOLDS(starts[CHILLER] == 0);
}

static void max_on_is_not_renewed(void) {
  greet();
  ANSWERS("set 7 1 pump 1 5001", "no 7 1 max_on");
  ANSWERS("set 7 2 pump 1 0", "ok 7 2 1");
  pass(3000);
  ANSWERS("set 7 3 pump 1 4000", "no 7 3 max_on");
  ANSWERS("set 7 4 pump 1 0", "ok 7 4 1");
  ANSWERS("hello 8 10000", "welcome 8 1 9 bench");
  ANSWERS("set 8 1 pump 1 2100", "ok 8 1 1");
  pass(1999);
  HOLDS(driven[PUMP] == 1);
  pass(1);
  HOLDS(driven[PUMP] == 0);
}

static void min_off_counts_from_the_boot_and_from_each_stop(void) {
  greet();
  pass(999);
  HOLDS(driven[AERATOR] == 0);
  pass(2000);
  HOLDS(driven[AERATOR] == 1);
  ANSWERS("set 7 1 chiller 1 0", "no 7 1 min_off");
  pass(1);
  ANSWERS("set 7 2 chiller 1 100", "ok 7 2 1");
  pass(3099);
  ANSWERS("set 7 3 chiller 0 0", "ok 7 3 0");
  ANSWERS("set 7 4 chiller 1 0", "no 7 4 min_off");
  pass(1);
  ANSWERS("set 7 5 chiller 1 0", "ok 7 5 1");
}

static void refuses_what_is_out_of_range(void) {
  greet();
  ANSWERS("set 7 1 pump 2 0", "no 7 1 range");
  ANSWERS("set 7 2 pump on 0", "no 7 2 range");
  ANSWERS("set 7 3 pump 1 -5", "no 7 3 range");
  ANSWERS("set 7 4 pump 1", "no 7 4 range");
  ANSWERS("set 7 5 target 35.1 0", "no 7 5 range");
  ANSWERS("set 7 6 target 20.25 0", "no 7 6 range");
  ANSWERS("set 7 7 target 20 500", "no 7 7 range");
  ANSWERS("set 7 8 probe 1 0", "no 7 8 device");
  ANSWERS("set 7 9 pum 1 0", "no 7 9 device");
  HOLDS(starts[PUMP] == 0 && driven[TARGET] == -1);
  ANSWERS("set 7 10 target 20.5 0", "ok 7 10 20.5");
  HOLDS(driven[TARGET] == 205);
}

static void goes_safe_when_keepalives_stop(void) {
  greet();
  pass(3000);
  say("set 7 1 chiller 1 0");
  say("set 7 2 lamp 60 0");
  say("set 7 3 vent 90 0");
  say("set 7 4 aerator 0 0");
  pass(9000);
  ANSWERS("ping 7", "pong 7");
  pass(9999);
  HOLDS(driven[CHILLER] == 1 && driven[VENT] == 90 && driven[AERATOR] == 0);
  pass(1);
  HOLDS(driven[CHILLER] == 0 && driven[VENT] == 20 && driven[AERATOR] == 1 && driven[LAMP] == 60);
  ANSWERS("set 7 5 pump 1 0", "idle bench");
}

static void a_hello_is_no_keepalive(void) {
  greet();
  pass(3000);
  say("set 7 1 chiller 1 0");
  for (int second = 0; second < 10; second++) {
    say("hello 8 10000");
    pass(1000);
  }
  HOLDS(starts[CHILLER] == 1 && driven[CHILLER] == 0);
}

static void a_command_that_waited_out_its_session_is_void(void) {
  greet();
  clock_ms += 10000;
  ANSWERS("set 7 1 pump 1 0", "idle bench");
}

static void a_button_gives_one_pulse(void) {
  greet();
  ANSWERS("set 7 1 doser 1 0", "ok 7 1 1");
  ANSWERS("set 7 2 doser 1 0", "no 7 2 min_off");
  pass(250);
  HOLDS(driven[DOSER] == 0 && starts[DOSER] == 1);
}

static void pushes_readings(void) {
  sensed[PROBE] = -5;
  PUSHES(1000, "is probe -0.05");
  sensed[PROBE] = BRIDLE_UNKNOWN;
  say("get");
  PUSHES(1, "is probe ?");
  PUSHES(2000, "is pump 0");
  greet();
  ANSWERS("set 7 1 vent 80 0", "ok 7 1 0");
  sensed[VENT] = 35;
  pass(1);
  PUSHES(200, "is vent 35");
}

static void debounces_a_contact(void) {
  pass(100);
  sensed[FLOAT] = 1;
  HOLDS(!strstr(pass(20), "sump 1"));
  sensed[FLOAT] = 0;
  HOLDS(!strstr(pass(100), "sump 1"));
  sensed[FLOAT] = 1;
  PUSHES(40, "is float_switch_in_sump 1");
}

static void the_firmware_itself_is_held_to_the_limits(void) {
  HOLDS(bridle_set(&board, "pump", 1, 6000) == BRIDLE_OVER_MAX_ON);
  HOLDS(bridle_set(&board, "pump", 1, 0) == BRIDLE_DONE);
  PUSHES(1, "is pump 1");
  pass(4999);
  HOLDS(driven[PUMP] == 0);
}

int main(void) {
  void (*const tests[])(void) = {
      boots_safe_and_refuses_commands,
      describes_itself,
      ends_a_run_at_its_deadline,
      a_duplicate_neither_acts_nor_restarts_the_timer,
      a_refusal_is_stored_too,
      max_on_is_not_renewed,
      min_off_counts_from_the_boot_and_from_each_stop,
      refuses_what_is_out_of_range,
      goes_safe_when_keepalives_stop,
      a_hello_is_no_keepalive,
      a_command_that_waited_out_its_session_is_void,
      a_button_gives_one_pulse,
      pushes_readings,
      debounces_a_contact,
      the_firmware_itself_is_held_to_the_limits,
  };
  const uint32_t boots_ms[] = {0, UINT32_MAX - 500, UINT32_MAX - 4000};
  for (size_t each = 0; each < sizeof boots_ms / sizeof *boots_ms; each++) {
    for (size_t test = 0; test < sizeof tests / sizeof *tests; test++) {
      boot(boots_ms[each]);
      tests[test]();
    }
  }
  puts("ok");
  return 0;
}
