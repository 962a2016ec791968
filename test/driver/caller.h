/* Shared by the test programs that call built kernels. It is valid C and C++. */
#ifndef CALLER_H
#define CALLER_H

#include "sdlc/runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static sdlc_context *context;

#define CHECK(condition)                                                                                               \
  do {                                                                                                                 \
    if (!(condition)) {                                                                                                \
      fprintf(stderr, "line %d: %s\nlast error: %s\n", __LINE__, #condition, sdlc_last_error(context));                \
      exit(1);                                                                                                         \
    }                                                                                                                  \
  } while (0)

static const DLDataType float64 = {kDLFloat, 64, 1};

static inline DLTensor doubles(void *data, int rank, int64_t *shape) {
  DLTensor tensor = {data, {kDLCPU, 0}, rank, float64, shape, NULL, 0};
  return tensor;
}

/* With a null `data` and rank 0, the kernel allocates the result. */
static inline DLManagedTensor result(void *data, int rank, int64_t *shape) {
  DLManagedTensor tensor = {doubles(data, rank, shape), NULL, NULL};
  return tensor;
}

#endif
