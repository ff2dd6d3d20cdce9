#!/bin/bash
# Compiles and links the examples for two 32-bit boards, against the folder teensy3 of PJRC's Teensyduino core.
# It needs Debian's gcc-arm-none-eabi, libnewlib-arm-none-eabi and libstdc++-arm-none-eabi-dev.
set -euo pipefail
core=$(cd "${1:?give the folder teensy3 of the core}" && pwd)
library=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

while read -r board processor chip; do
  mkdir "$work/$board" && cd "$work/$board"
  flags=(-mthumb "-mcpu=$processor" "-D__${chip}__" -DF_CPU=48000000 -DUSB_SERIAL -DLAYOUT_US_ENGLISH -DARDUINO=10613 -DTEENSYDUINO=132
    -Os -ffunction-sections -fdata-sections -isystem "$core" -I "$library/src")
  cpp=(-std=gnu++14 -fno-exceptions -fno-rtti)
  arm-none-eabi-gcc "${flags[@]}" -w -fcommon -c "$core"/*.c
  arm-none-eabi-g++ "${flags[@]}" "${cpp[@]}" -w -fpermissive -c "$core"/*.cpp
  arm-none-eabi-ar rc core.a ./*.o
  arm-none-eabi-gcc "${flags[@]}" -Wall -Wextra -Werror -c "$library"/src/*.c
  for sketch in "$library"/examples/*/*.ino; do
    program=$board-$(basename "$sketch" .ino)
    arm-none-eabi-g++ "${flags[@]}" "${cpp[@]}" -Wall -Wextra -Werror -x c++ -c "$sketch" -o sketch.o
    arm-none-eabi-gcc "${flags[@]}" --specs=nano.specs -Wl,--gc-sections,--defsym=__rtc_localtime=0 -T "$core/${chip,,}.ld" \
      sketch.o bridle_*.o core.a -lm -o "$program"
    arm-none-eabi-size "$program" | tail -1
  done
done << BOARDS
Teensy-3.2 cortex-m4 MK20DX256
Teensy-LC cortex-m0plus MKL26Z64
BOARDS
