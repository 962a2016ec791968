/* How the C glue of a built kernel describes it to the runtime. Users do not see this. */
#ifndef SDLC_API_KERNEL_H
#define SDLC_API_KERNEL_H

#include "sdlc/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Raised whenever a context, a handle or a struct below changes, since libraries in one program share them. */
enum { SDLC_LAYOUT_VERSION = 2 };

typedef struct {
  const char *name;
  DLDataType dtype;
  int32_t rank;
  bool sparse;
  const char *default_text; /* Null for none. */
} sdlc_parameter;

typedef struct {
  int32_t layout_version;
  int32_t x86_level; /* The N of x86-64-vN that the code needs, or 0. */
  const char *name;
  int32_t input_count;
  int32_t output_count;
  const sdlc_parameter *inputs;
  const sdlc_parameter *outputs;
  void (*schedule)(void); /* An rt::Schedule. */
  int32_t s_step;         /* The default of rt::Context::sStep. */
  const char *model;      /* For the planner; null unless the schedule is partitioned. */
} sdlc_kernel;

/* An input points to a scalar, a DLTensor or an sdlc_sparse. An output is null, or points to a scalar, a
 * DLManagedTensor or a pointer to sdlc_sparse. */
int sdlc_invoke(sdlc_context *context, const sdlc_kernel *kernel, const void *const *inputs, void *const *outputs);

/* The same for a partitioned kernel. With `blocks`, an sdlc_block takes the place of each tensor. */
int sdlc_mpi_invoke(sdlc_context *context, const sdlc_kernel *kernel, const void *const *inputs, void *const *outputs,
                    bool blocks);

/* The `main` of a built program, and of one built with --mpi. */
int sdlc_program_main(const sdlc_kernel *kernel, int argc, char **argv);
int sdlc_mpi_program_main(const sdlc_kernel *kernel, int argc, char **argv);

#ifdef __cplusplus
}
#endif

#endif
