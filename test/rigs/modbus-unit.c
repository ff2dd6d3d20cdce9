/*
 * A Modbus unit made with libmodbus: `modbus-unit rtu PATH` or `modbus-unit tcp PORT`. It prints its port, and
 * then its first coils and holding registers after every write. It is unit 7, with 16 addresses in each table.
 */
#include <errno.h>
#include <modbus/modbus.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* Holding registers with habits: one clamps to 50, and writing to the others loses the answer or delays the next. */
enum { CLAMPED = 8, UNANSWERED = 9, DELAYS_NEXT_MS = 10 };

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  int is_tcp = strcmp(argv[1], "tcp") == 0;
  modbus_t *bus = is_tcp ? modbus_new_tcp("127.0.0.1", atoi(argv[2])) : modbus_new_rtu(argv[2], 9600, 'N', 8, 1);
  modbus_set_slave(bus, 7);
  modbus_mapping_t *map = modbus_mapping_new(16, 16, 16, 16);
  uint16_t *input = map->tab_input_registers;
  input[0] = 652;
  input[1] = (uint16_t)-101;
  float reading = 21.3f;
  uint32_t bits;
  memcpy(&bits, &reading, sizeof bits);
  MODBUS_SET_INT32_TO_INT16(input, 2, bits);
  input[4] = input[3];
  input[5] = input[2];
  bits = 3000000000u;
  MODBUS_SET_INT32_TO_INT16(input, 6, bits);
  input[8] = 1 << 3;
  input[15] = 15;
  map->tab_input_bits[2] = 1;
  map->tab_bits[0] = 1; /* A latching relay, which is still on after an outage. */

  struct sockaddr_in address = {0};
  socklen_t size = sizeof address;
  int listener = is_tcp ? modbus_tcp_listen(bus, 1) : modbus_connect(bus);
  if (listener < 0) return 1;
  if (is_tcp) getsockname(listener, (struct sockaddr *)&address, &size);
  printf("{\"port\":%d}\n", ntohs(address.sin_port));
  fflush(stdout);
  if (is_tcp) modbus_tcp_accept(bus, &listener);

  uint16_t *holding = map->tab_registers;
  for (;;) {
    uint8_t request[MODBUS_TCP_MAX_ADU_LENGTH];
    int length = modbus_receive(bus, request);
    if (length < 0 && errno < MODBUS_ENOBASE && errno != ETIMEDOUT) {
      if (!is_tcp) return 0;
      modbus_close(bus);
      modbus_tcp_accept(bus, &listener);
    }
    if (length <= 0) continue;
    const uint8_t *pdu = request + modbus_get_header_length(bus);
    if (pdu[0] == 6 && pdu[2] == UNANSWERED) {
      holding[UNANSWERED]++;
    } else {
      if (pdu[0] == 4 && pdu[2] == 0 && holding[DELAYS_NEXT_MS] > 0) {
        usleep(holding[DELAYS_NEXT_MS] * 1000u);
        holding[DELAYS_NEXT_MS] = 0;
      }
      modbus_reply(bus, request, length, map);
    }
    if (holding[CLAMPED] > 50) holding[CLAMPED] = 50;
    if (pdu[0] < 5) continue;
    printf("{\"coils\":[%d,%d],\"holding\":[", map->tab_bits[0], map->tab_bits[1]);
    for (int index = 0; index <= UNANSWERED; index++) printf("%s%d", index ? "," : "", holding[index]);
    puts("]}");
    fflush(stdout);
  }
}
