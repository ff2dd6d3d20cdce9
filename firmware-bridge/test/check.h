#ifndef CHECK_H
#define CHECK_H

#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition, detail)                                                 \
  do {                                                                           \
    if (!(condition)) {                                                          \
      fprintf(stderr, "%s:%d: %s\n%s\n", __FILE__, __LINE__, #condition, detail); \
      abort();                                                                   \
    }                                                                            \
  } while (0)

#endif
