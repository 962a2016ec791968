/* Calls the kernels of driver_kernels.cpp on four ranks, with blocks in many splits. */
#include "../driver/caller.h"

#include "blend.h"
#include "draw.h"
#include "power.h"
#include "sdlc/communicator.h"

#include <sys/resource.h>
#include <unistd.h>

#define FAILS(call, status, text) CHECK((call) == (status) && strstr(sdlc_last_error(context), text))
#define REFUSED(call, text) FAILS(call, SDLC_INVALID_ARGUMENT, text)

enum { ROWS = 11, COLUMNS = 7, N = 40, RANKS = 4 };
static int rank;
static int64_t matrix_shape[] = {ROWS, COLUMNS};

/* For each rank: first row, rows, first column, columns. */
typedef int64_t Layout[RANKS][4];
static const Layout layouts[] = {
    {{0, 11, 0, 7}, {0, 11, 0, 7}, {0, 11, 0, 7}, {0, 11, 0, 7}}, /* Replicated. */
    {{0, 2, 0, 7}, {2, 4, 0, 7}, {6, 3, 0, 7}, {9, 2, 0, 7}},     /* Rows. */
    {{7, 4, 0, 7}, {0, 0, 0, 7}, {0, 7, 0, 7}, {99, 0, 0, 7}},    /* Rows out of order, and empty blocks. */
    {{0, 11, 0, 1}, {0, 11, 1, 2}, {0, 11, 3, 2}, {0, 11, 5, 2}}, /* Columns. */
    {{0, 5, 0, 4}, {0, 5, 4, 3}, {5, 6, 0, 4}, {5, 6, 4, 3}},     /* A grid. */
    {{0, 3, 0, 7}, {3, 8, 0, 2}, {3, 8, 2, 5}, {0, 3, 0, 7}},     /* Boxes on no grid, one of them twice. */
    {{0, 0, 0, 0}, {0, 0, 0, 0}, {0, 11, 0, 7}, {0, 0, 0, 0}},    /* All on one rank. */
};
enum { LAYOUTS = sizeof layouts / sizeof *layouts };

typedef struct {
  double values[ROWS * COLUMNS];
  int64_t shape[2], origin[2];
  sdlc_block block;
} Matrix;

static double element(int64_t i, int64_t j) { return (double)(100 * i + j); }

static void place(Matrix *m, const int64_t *box) {
  *m = (Matrix){.shape = {box[1], box[3]}, .origin = {box[0], box[2]}};
  m->block = (sdlc_block){sizeof(sdlc_block), result(m->values, 2, m->shape), matrix_shape, m->origin};
}

static void fill(Matrix *m, const int64_t *box) {
  place(m, box);
  for (int64_t k = 0; k < box[1] * box[3]; ++k)
    m->values[k] = element(box[0] + k / box[3], box[2] + k % box[3]);
}

/* Returns how many elements the block has. */
static int64_t check_total(const sdlc_block *block, double scale) {
  const int64_t *shape = block->tensor.dl_tensor.shape;
  CHECK(block->global_shape[0] == ROWS && block->global_shape[1] == COLUMNS);
  for (int64_t k = 0; k < shape[0] * shape[1]; ++k) {
    const int64_t i = block->origin[0] + k / shape[1], j = block->origin[1] + k % shape[1];
    CHECK(((double *)block->tensor.dl_tensor.data)[k] == scale * element(i, j) + (double)j);
  }
  return shape[0] * shape[1];
}

static double row_values[] = {0, 1, 2, 3, 4, 5, 6}, picked;
static int64_t pick_values[] = {10, 0}, row_length = COLUMNS, pick_count = 2;
static sdlc_block row, picks;

static int blend(const sdlc_block *a, double scale, sdlc_block *total) {
  return sdlc_mpi_run_blend(context, a, &row, scale, &picks, total, NULL, &picked, NULL);
}

static void every_pair_of_layouts(const char *split) {
  CHECK(sdlc_set_option(context, "split", split) == SDLC_OK);
  Matrix a, total;
  for (int in = 0; in < LAYOUTS; ++in) {
    fill(&a, layouts[in][rank]);
    for (int out = 0; out < LAYOUTS; ++out) {
      place(&total, layouts[out][rank]);
      CHECK(blend(&a.block, 1 + out, &total.block) == SDLC_OK);
      check_total(&total.block, 1 + out);
      CHECK(picked == (1 + out) * 7042 + 42);
    }
    sdlc_block fresh = {.struct_size = sizeof fresh};
    CHECK(blend(&a.block, 2, &fresh) == SDLC_OK);
    int64_t held = check_total(&fresh, 2);
    MPI_Allreduce(MPI_IN_PLACE, &held, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    CHECK(split ? held == ROWS * COLUMNS : held % (ROWS * COLUMNS) == 0);
    fresh.tensor.deleter(&fresh.tensor);
  }
}

static void suitable_cuts_are_adopted(void) {
  CHECK(sdlc_set_option(context, "split", "a:0") == SDLC_OK);
  Matrix a;
  fill(&a, layouts[1][rank]);
  sdlc_block fresh = {.struct_size = sizeof fresh};
  CHECK(blend(&a.block, 1, &fresh) == SDLC_OK);
  CHECK(fresh.origin[0] == a.origin[0] && fresh.tensor.dl_tensor.shape[0] == a.shape[0]);
  fresh.tensor.deleter(&fresh.tensor);

  fill(&a, layouts[6][rank]);
  CHECK(blend(&a.block, 1, &fresh) == SDLC_OK);
  CHECK(fresh.tensor.dl_tensor.shape[0] <= 3);
  fresh.tensor.deleter(&fresh.tensor);

  /* Only one rank wants a result, and another result replaces its input. */
  Matrix whole;
  place(&whole, layouts[0][rank]);
  fill(&a, layouts[4][rank]);
  CHECK(sdlc_mpi_run_blend(context, &a.block, &row, 3, &picks, &a.block, NULL, NULL, rank ? NULL : &whole.block) == 0);
  check_total(&a.block, 3);
  CHECK(whole.values[ROWS * COLUMNS - 1] == (rank ? 0 : element(ROWS - 1, COLUMNS - 1)));
}

static void mistakes_reach_every_rank(void) {
  Matrix a, total;
  place(&total, layouts[3][rank]);
#define MISTAKE(on, change, scale, status, text)                                                                       \
  fill(&a, layouts[1][rank]);                                                                                          \
  if (rank == (on))                                                                                                    \
    (change);                                                                                                          \
  FAILS(blend(&a.block, scale, &total.block), status, text)
  MISTAKE(1, a.shape[0] = 3, 1, SDLC_INVALID_ARGUMENT, "no rank holds a[5, 0]");
  MISTAKE(1, a.shape[0] = 5, 1, SDLC_INVALID_ARGUMENT, "ranks 1 and 2 both hold a[6, 0]");
  MISTAKE(3, a.origin[0] = 10, 1, SDLC_INVALID_ARGUMENT, "leaves the whole shape [11, 7]");
  MISTAKE(2, a.block.global_shape = ((int64_t[]){12, 7}), 1, SDLC_INVALID_ARGUMENT, "[11, 7] and [12, 7]");
  MISTAKE(3, a.block.tensor.dl_tensor.dtype.bits = 32, 1, SDLC_INVALID_ARGUMENT, "a holds float32");
  MISTAKE(2, a.block.struct_size = 8, 1, SDLC_INVALID_ARGUMENT, "struct_size is 8");
  MISTAKE(0, (void)0, rank == 3 ? 2 : 1, SDLC_INVALID_ARGUMENT, "scale differs between ranks 0 and 3");
  MISTAKE(0, (void)0, 0, SDLC_ERROR, "scale must not be zero");
  REFUSED(blend(rank == 2 ? NULL : &a.block, 1, &total.block), "a is null");
  REFUSED(rank == 1 ? sdlc_mpi_run_draw(context, 1, 1, NULL, NULL, NULL, NULL, NULL) : blend(&a.block, 1, NULL),
          "the kernel differs");
  pick_values[0] = ROWS;
  FAILS(blend(&a.block, 1, &total.block), SDLC_ERROR, "11");
  pick_values[0] = ROWS - 1;
  total.block.global_shape = rank == 1 ? (int64_t[]){ROWS, 8} : matrix_shape;
  REFUSED(blend(&a.block, 1, &total.block), "the result total has shape [11, 7]");
  total.block.global_shape = matrix_shape;
  CHECK(sdlc_set_option(context, "s-step", rank == 2 ? "4" : "off") == SDLC_OK);
  REFUSED(blend(&a.block, 1, &total.block), "s-step differs");
  CHECK(sdlc_set_option(context, "s-step", NULL) == SDLC_OK);
  for (int k = 0; k < ROWS * COLUMNS; ++k)
    CHECK(total.values[k] == 0);
  CHECK(blend(&a.block, 1, &total.block) == SDLC_OK);
  check_total(&total.block, 1);
}

static void whole_results_of_other_types(void) {
  CHECK(sdlc_set_option(context, "split", "all") == SDLC_OK);
  for (int64_t rows = 0; rows < 10; rows += 3) {
    DLManagedTensor digits = {0}, turned = {0};
    CHECK(sdlc_run_draw(context, rows, 2, NULL, NULL, NULL, &digits, &turned) == SDLC_OK);
    CHECK(digits.dl_tensor.shape[0] == rows && turned.dl_tensor.shape[0] == rows);
    for (int64_t k = 0; k < 2 * rows; ++k)
      CHECK(((double *)turned.dl_tensor.data)[k] == (k % 2 ? -2 : 1) * ((int64_t *)digits.dl_tensor.data)[k / 2]);
    digits.deleter(&digits);
    turned.deleter(&turned);
  }
}

static void one_rank_runs_out_of_memory(void) {
  struct rlimit before, tight;
  FILE *statm = fopen("/proc/self/statm", "r");
  char line[128];
  CHECK(statm && fgets(line, sizeof line, statm) && fclose(statm) == 0 && getrlimit(RLIMIT_AS, &before) == 0);
  const long pages = strtol(line, NULL, 10);
  tight = (struct rlimit){pages * sysconf(_SC_PAGESIZE) + (4 << 20), before.rlim_max};
  CHECK(sdlc_set_option(context, "split", "all") == SDLC_OK && setrlimit(RLIMIT_AS, rank == 2 ? &tight : &before) == 0);
  sdlc_block uniform = {.struct_size = sizeof uniform};
  FAILS(sdlc_mpi_run_draw(context, 2000, 2000, &uniform, NULL, NULL, NULL, NULL), SDLC_ERROR, "memory");
  CHECK(uniform.tensor.dl_tensor.data == NULL && setrlimit(RLIMIT_AS, &before) == 0);
}

/* Rows of the matrix that has 1 at (i, i) and 2 at (i, i + 13 mod N). */
typedef struct {
  int32_t offsets[N + 1], indices[2 * N];
  double values[2 * N];
  sdlc_sparse *handle;
} Rows;

static void make_rows(Rows *m, int first, int end) {
  m->offsets[0] = 0;
  for (int i = first, k = 0; i < end; ++i) {
    m->indices[k] = i, m->values[k++] = 1;
    m->indices[k] = (i + 13) % N, m->values[k++] = 2;
    m->offsets[i - first + 1] = k;
  }
  const int rows = end - first;
  sdlc_csr csr = {sizeof csr, 32, 32, float64, rows, N, 2 * rows, m->offsets, m->indices, m->values};
  CHECK(sdlc_mpi_sparse_create(context, &csr, first, N, &m->handle) == SDLC_OK);
}

/* Returns the first row of the sparse result. */
static int64_t check_power(sdlc_sparse *A, bool whole) {
  double x[N], y[N];
  int64_t n = N, first, rows;
  for (int i = 0; i < N; ++i)
    x[i] = i;
  sdlc_block in = {.struct_size = sizeof in, .tensor = result(x, 1, &n)};
  sdlc_block out = {.struct_size = sizeof out, .tensor = result(y, 1, &n)};
  sdlc_sparse *doubled;
  CHECK((whole ? sdlc_run_power(context, A, &in.tensor.dl_tensor, 2, &out.tensor, &doubled)
               : sdlc_mpi_run_power(context, A, &in, 2, &out, &doubled)) == SDLC_OK);
  for (int i = 0; i < N; ++i)
    CHECK(y[i] == i + 4 * ((i + 13) % N) + 4 * ((i + 26) % N));
  sdlc_csr csr = {.struct_size = sizeof csr};
  CHECK(sdlc_sparse_view(context, doubled, &csr) == SDLC_OK);
  CHECK(sdlc_mpi_sparse_rows(context, doubled, &first, &rows) == SDLC_OK);
  CHECK(rows == N && csr.entries == 2 * csr.rows && (whole ? csr.rows == N : csr.rows < N / 2));
  for (int64_t k = 0; k < csr.entries; ++k) {
    const int64_t i = first + k / 2, j = ((const int32_t *)csr.indices)[k];
    CHECK(((const int64_t *)csr.offsets)[k / 2 + 1] == k / 2 * 2 + 2 && (j == i || j == (i + 13) % N));
    CHECK(((const double *)csr.values)[k] == (j == i ? 2 : 4));
  }
  sdlc_sparse_destroy(doubled);
  return first;
}

static double inspection_seconds(void) {
  sdlc_statistics statistics = {.struct_size = sizeof statistics};
  CHECK(sdlc_last_statistics(context, &statistics) == SDLC_OK);
  return statistics.inspection_seconds;
}

static void sparse_rows(void) {
  static const int cuts[][RANKS][2] = {
      {{0, 9}, {9, 21}, {21, 29}, {29, N}}, {{30, N}, {0, 0}, {0, 30}, {N, N}}, {{0, N}, {0, N}, {0, N}, {0, N}}};
  CHECK(sdlc_set_option(context, "split", "A:0") == SDLC_OK);
  Rows A;
  for (int k = 0; k < 3; ++k) {
    const int first = cuts[k][rank][0], end = cuts[k][rank][1];
    make_rows(&A, first, end);
    CHECK(check_power(A.handle, false) == (k == 0 ? first : rank * N / RANKS) && inspection_seconds() > 0);
    check_power(A.handle, true);
    CHECK(inspection_seconds() == 0);
    if (rank == 1) {
      sdlc_sparse_destroy(A.handle);
      make_rows(&A, first, end);
    }
    check_power(A.handle, false);
    sdlc_counters counters = {.struct_size = sizeof counters};
    CHECK(sdlc_last_counters(context, &counters) == SDLC_OK && counters.messages > 0 && counters.fallbacks == 0);
    sdlc_sparse_destroy(A.handle);
  }
  make_rows(&A, 10 * rank, 10 * rank + (rank == 2 ? 9 : 10));
  int64_t n = N;
  DLTensor x = doubles(A.values, 1, &n);
  REFUSED(sdlc_run_power(context, A.handle, &x, 1, NULL, NULL), "no rank holds row 29 of A");
  sdlc_sparse_destroy(A.handle);
}

/* Three ranks and one rank run different calls at once, while the caller's own message is on its way. */
static void sub_communicators(Rows *A) {
  MPI_Comm part;
  MPI_Comm_split(MPI_COMM_WORLD, rank == 1, -rank, &part);
  int mine = 0, own_rank;
  MPI_Comm_rank(part, &own_rank);
  MPI_Request request;
  MPI_Irecv(&mine, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, part, &request);
  CHECK(sdlc_context_create(NULL, &context) == SDLC_OK);
  REFUSED(sdlc_mpi_attach(context, MPI_COMM_NULL), "MPI_COMM_NULL");
  CHECK(sdlc_mpi_attach_fortran(context, MPI_Comm_c2f(part)) == SDLC_OK);
  REFUSED(sdlc_mpi_attach(context, part), "already");
  CHECK(sdlc_set_option(context, "split", "all") == SDLC_OK);
  make_rows(A, 0, N);
  for (int k = 0; k < (rank == 1 ? 1 : 3); ++k)
    check_power(A->handle, true);
  const int sent = 17;
  MPI_Send(&sent, 1, MPI_INT, own_rank, 0, part);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(mine == sent);
  MPI_Comm_free(&part);
  check_power(A->handle, true);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  row = (sdlc_block){.struct_size = sizeof row, .tensor = result(row_values, 1, &row_length)};
  picks = (sdlc_block){.struct_size = sizeof picks, .tensor = result(pick_values, 1, &pick_count)};
  picks.tensor.dl_tensor.dtype.code = kDLInt;

  CHECK(sdlc_context_create(NULL, &context) == SDLC_OK);
  every_pair_of_layouts(NULL);
  every_pair_of_layouts("a:1");
  every_pair_of_layouts("a:0 a:1");
  suitable_cuts_are_adopted();
  mistakes_reach_every_rank();
  whole_results_of_other_types();
  if (argc > 1)
    one_rank_runs_out_of_memory();
  sparse_rows();
  sdlc_context_destroy(context);

  Rows A;
  sub_communicators(&A);
  int finalised;
  MPI_Finalized(&finalised);
  CHECK(!finalised && MPI_Finalize() == MPI_SUCCESS);
  REFUSED(sdlc_run_draw(context, 1, 1, NULL, NULL, NULL, NULL, NULL), "MPI has been finalised");
  /* A context may outlive MPI, and a handle its context. */
  sdlc_context_destroy(context);
  sdlc_sparse_destroy(A.handle);
  if (rank == 0)
    puts("passed");
  return 0;
}
