/* Solves tridiagonal systems of several sizes with a built cg. It is valid C and C++. */
#include "caller.h"
#include "cg.h"

static void solve(int n) {
  int32_t *offsets = (int32_t *)malloc((n + 1) * sizeof *offsets);
  int32_t *indices = (int32_t *)malloc(3 * n * sizeof *indices);
  double *values = (double *)malloc(3 * n * sizeof *values);
  double *b = (double *)calloc(n, sizeof *b), *again = (double *)malloc(n * sizeof *again);
  int32_t count = offsets[0] = 0;
  for (int i = 0; i < n; ++i) {
    for (int j = i > 0 ? i - 1 : 0; j <= i + 1 && j < n; ++j) {
      indices[count] = j;
      values[count] = i == j ? 3 + i % 5 : -1;
      b[i] += values[count++] * (j % 7);
    }
    offsets[i + 1] = count;
  }
  sdlc_csr csr = {sizeof csr, 32, 32, float64, n, n, count, offsets, indices, values};
  sdlc_sparse *A;
  CHECK(sdlc_sparse_create(context, &csr, &A) == SDLC_OK);

  int64_t length = n, iterations = -1;
  DLTensor rhs = doubles(b, 1, &length);
  DLManagedTensor x = result(NULL, 0, NULL), own = result(again, 1, &length);
  CHECK(sdlc_run_cg(context, A, &rhs, 1e-12, 1000, &x, &iterations) == SDLC_OK);
  CHECK(x.dl_tensor.shape[0] == n && iterations <= 40);
  for (int i = 0; i < n; ++i) {
    double error = ((double *)x.dl_tensor.data)[i] - i % 7;
    CHECK(error < 1e-8 && error > -1e-8);
  }

  /* The handle keeps its layout, and the second call gives the same bits. */
  CHECK(sdlc_run_cg(context, A, &rhs, 1e-12, 1000, &own, NULL) == SDLC_OK);
  CHECK(memcmp(again, x.dl_tensor.data, n * sizeof *again) == 0);
  sdlc_statistics statistics = {sizeof statistics, 0, 0, 0, 0};
  CHECK(sdlc_last_statistics(context, &statistics) == SDLC_OK);
  CHECK(statistics.threads == 2 && statistics.sweeps >= iterations && statistics.inspection_seconds == 0);

  x.deleter(&x);
  sdlc_sparse_destroy(A);
  free(offsets), free(indices), free(values), free(b), free(again);
}

int main(void) {
  sdlc_options options = {sizeof options, 2};
  CHECK(sdlc_context_create(&options, &context) == SDLC_OK);
  solve(2);
  solve(37);
  solve(100003);
  sdlc_context_destroy(context);
  puts("solved");
  return 0;
}
