/* An AVR copies constants into its scarce RAM unless they are marked, and then reads them another way. */
#ifndef BRIDLE_FLASH_H
#define BRIDLE_FLASH_H

#ifdef __AVR__
#include <avr/pgmspace.h>
#define BRIDLE_FLASH PROGMEM
#define BRIDLE_FLASH_CHAR(address) ((char)pgm_read_byte(address))
#else
#define BRIDLE_FLASH
#define BRIDLE_FLASH_CHAR(address) (*(address))
#endif

#endif
