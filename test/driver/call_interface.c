/* Drives the kernels of interface.cpp, each from a library of its own. */
#include "caller.h"

#include <complex.h>
#include <errno.h>

#include "pair.h"
#include "product.h"
#include "read.h"

#define FAILS(call, status, text) CHECK((call) == (status) && strstr(sdlc_last_error(context), text))
#define REFUSED(call, text) FAILS(call, SDLC_INVALID_ARGUMENT, text)
#define HOLDS(array, ...) CHECK(memcmp(array, (double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__})) == 0)

static int64_t two_by_three[] = {2, 3};

static void strided_tensors(void) {
  double by_columns[] = {1, 4, 2, 5, 3, 6}, reversed[] = {30, 20, 10}, padded[8] = {0};
  DLTensor a = doubles(by_columns, 2, two_by_three), b = doubles(reversed, 2, two_by_three);
  a.strides = (int64_t[]){1, 2};
  b.strides = (int64_t[]){0, -1};
  b.byte_offset = 2 * sizeof(double);
  DLManagedTensor total = result(padded, 2, two_by_three);
  total.dl_tensor.strides = (int64_t[]){4, 1};
  double checksum;
  CHECK(sdlc_run_pair(context, &a, &b, 1, NULL, NULL, &total, NULL, &checksum) == SDLC_OK);
  HOLDS(padded, 11, 22, 33, 0, 14, 25, 36, 0);
  CHECK(checksum == 141);

  double storage[7];
  memcpy((char *)storage + 1, by_columns, sizeof by_columns);
  DLTensor misaligned = doubles((char *)storage + 1, 2, two_by_three);
  CHECK(sdlc_run_pair(context, &misaligned, &misaligned, 2, NULL, NULL, NULL, NULL, &checksum) == SDLC_OK);
  CHECK(checksum == 63);
}

static void named_options(void) {
  CHECK(sdlc_set_option(context, "s-step", "off") == SDLC_OK && sdlc_set_option(context, "s-step", NULL) == SDLC_OK);
  REFUSED(sdlc_set_option(context, "s-step", "-1"), "auto, off or a whole number");
  REFUSED(sdlc_set_option(context, "steps", "4"), "there is no option 'steps'");
  FAILS(sdlc_set_option(context, "machine", "absent.toml"), SDLC_ERROR, "absent.toml");
}

static void inputs_as_results(void) {
  double first[] = {1, 2, 3, 4, 5, 6}, second[] = {7, 8, 9, 10, 11, 12};
  DLManagedTensor a = result(first, 2, two_by_three), b = result(second, 2, two_by_three);
  CHECK(sdlc_run_pair(context, &a.dl_tensor, &b.dl_tensor, 1, &a, &b, NULL, NULL, NULL) == SDLC_OK);
  HOLDS(first, 7, 8, 9, 10, 11, 12);
  HOLDS(second, 1, 2, 3, 4, 5, 6);

  DLManagedTensor same = a;
  REFUSED(sdlc_run_pair(context, &a.dl_tensor, &b.dl_tensor, 1, &a, &same, NULL, NULL, NULL), "a and b overlap");
  same.dl_tensor.strides = (int64_t[]){0, 1};
  REFUSED(sdlc_run_pair(context, &a.dl_tensor, &b.dl_tensor, 1, &same, NULL, NULL, NULL, NULL), "stride of 0");
}

static void allocated_results(int64_t rows) {
  int64_t shape[] = {rows, 3}, count = 3 * rows;
  double *data = rows > 0 ? malloc(count * sizeof *data) : NULL;
  for (int64_t k = 0; k < count; ++k)
    data[k] = (double)k;
  DLTensor input = doubles(data, 2, shape);
  DLManagedTensor copy = {0}, total = {0}, again = {0};
  sdlc_context *brief;
  CHECK(sdlc_context_create(NULL, &brief) == SDLC_OK);
  CHECK(sdlc_run_pair(brief, &input, &input, 2, &copy, NULL, &total, &again, NULL) == SDLC_OK);
  sdlc_context_destroy(brief);
  CHECK(copy.dl_tensor.data != data && total.dl_tensor.data != again.dl_tensor.data);
  free(data);
  CHECK(total.dl_tensor.ndim == 2 && total.dl_tensor.shape[0] == rows && total.dl_tensor.shape[1] == 3);
  total.deleter(&total);
  for (int64_t k = 0; k < count; ++k)
    CHECK(((double *)copy.dl_tensor.data)[k] == k && ((double *)again.dl_tensor.data)[k] == 3 * k);
  copy.deleter(&copy);
  again.deleter(&again);
}

static void failures_write_nothing(void) {
  double data[6] = {1, 2, 3, 4, 5, 6}, untouched[6] = {0}, other[6], checksum = -1;
  DLTensor good = doubles(data, 2, two_by_three), bad = good;
  DLManagedTensor fits = result(untouched, 2, two_by_three), wrong = result(other, 2, (int64_t[]){3, 2}), fresh = {0};
  REFUSED(sdlc_run_pair(context, &good, &good, 1, &fits, &fresh, &wrong, NULL, &checksum),
          "total has shape [2, 3] but its buffer has shape [3, 2]");
  FAILS(sdlc_run_pair(context, &good, &wrong.dl_tensor, 1, &fits, &fresh, NULL, NULL, &checksum), SDLC_ERROR,
        "interface.cpp:6");
  CHECK(untouched[0] == 0 && checksum == -1 && fresh.deleter == NULL);

#define WITH(change, text)                                                                                             \
  bad = good, change;                                                                                                  \
  REFUSED(sdlc_run_pair(context, &good, &bad, 1, NULL, NULL, NULL, NULL, NULL), text)
  WITH(bad.dtype.bits = 32, "b holds float32 but must hold float64");
  WITH(bad.ndim = 1, "b has rank 1");
  WITH(bad.device.device_type = kDLCUDA, "b is on device type 2");
  WITH(bad.data = NULL, "data is null");
  WITH(bad.shape = NULL, "shape of b is null");
  WITH(bad.shape = ((int64_t[]){-2, 3}), "impossible shape");
  WITH(bad.shape = ((int64_t[]){INT64_MAX, 3}), "impossible shape");
  REFUSED(sdlc_run_pair(context, NULL, &good, 1, NULL, NULL, NULL, NULL, NULL), "a is null");
  CHECK(sdlc_run_pair(NULL, &good, &good, 1, NULL, NULL, NULL, NULL, NULL) == SDLC_INVALID_ARGUMENT);

  bad = doubles(data, 2, (int64_t[]){1 << 24, 1 << 24});
  bad.strides = (int64_t[]){0, 0};
  FAILS(sdlc_run_pair(context, &bad, &bad, 1, NULL, NULL, NULL, NULL, NULL), SDLC_ERROR, "out of memory");
  CHECK(sdlc_run_pair(context, &good, &good, 1, NULL, NULL, NULL, NULL, &checksum) == SDLC_OK && checksum == 42);
  CHECK(*sdlc_last_error(context) == 0);
}

static void sparse_matrices(void) {
  int64_t offsets[] = {0, 3, 3, 4}, indices[] = {2, 0, 2, 1}, three = 3;
  double values[] = {1, 2, 4, 8}, x[] = {1, 10, 100}, y[3];
  sdlc_csr csr = {sizeof csr, 64, 64, float64, 3, 3, 4, offsets, indices, values}, view = {.struct_size = sizeof view};
  DLTensor input = doubles(x, 1, &three);
  DLManagedTensor output = result(y, 1, &three);
  sdlc_sparse *A, *B;
  CHECK(sdlc_sparse_create(context, &csr, &A) == SDLC_OK);
  CHECK(sdlc_run_product(context, A, &input, &output, &B) == SDLC_OK);
  HOLDS(y, 502, 0, 80);
  sdlc_sparse_destroy(A);
  CHECK(sdlc_sparse_view(context, B, &view) == SDLC_OK && view.entries == 3 && view.index_bits == 32);
  HOLDS(view.values, 2, 5, 8);

  sdlc_csr borrowed = view;
  CHECK(sdlc_sparse_create(context, &view, &A) == SDLC_OK && sdlc_sparse_view(context, A, &borrowed) == SDLC_OK);
  CHECK(borrowed.offsets == view.offsets && borrowed.indices == view.indices && borrowed.values == view.values);
  DLManagedTensor inside = result((void *)view.values, 1, &three);
  REFUSED(sdlc_run_product(context, A, &input, &inside, NULL), "y overlaps a sparse input");

  sdlc_context *other;
  CHECK(sdlc_context_create(NULL, &other) == SDLC_OK);
  CHECK(sdlc_run_product(other, A, &output.dl_tensor, &output, NULL) == SDLC_OK);
  HOLDS(y, 1404, 0, 0);
  sdlc_context_destroy(other);
  sdlc_sparse_destroy(A);
  sdlc_sparse_destroy(B);
  REFUSED(sdlc_run_product(context, NULL, &input, &output, NULL), "A is null");

#define MALFORMED(change, text)                                                                                        \
  view = csr, change;                                                                                                  \
  REFUSED(sdlc_sparse_create(context, &view, &A), text)
  MALFORMED(view.struct_size = 0, "struct_size is 0");
  MALFORMED(view.index_bits = 16, "32 or 64");
  MALFORMED(view.columns = 2, "row 0 has the column index 2");
  MALFORMED(view.columns = INT64_C(1) << 31, "the limit is 2147483647");
  MALFORMED(view.entries = 3, "number of entries, 3");
  MALFORMED(view.values = NULL, "values of the sparse matrix are null");
  MALFORMED(view.offsets = ((int64_t[]){0, 9, 3, 4}), "offsets[1] is 9");
  MALFORMED(view.indices = ((int64_t[]){0, 1, 2, INT64_C(1) << 32}), "row 2 has the column index 4294967296");
  CHECK(A == NULL);
}

static void scalar_types(void) {
  float parts[] = {1, 2, 3, 4}, real = 0;
  int64_t two = 2;
  DLTensor input = {parts, {kDLCPU, 0}, 1, {kDLComplex, 64, 1}, &two, NULL, 0};
  DLManagedTensor copy = {0};
  bool flag = false;
  int32_t whole = 0;
  double z[2];
  CHECK(sdlc_run_read(context, true, -7, 0.5f, (double[]){3, -4}, &input, &flag, &whole, &real, z, &copy) == SDLC_OK);
  CHECK(flag && whole == -7 && real == 0.5f && z[0] == 3 && z[1] == -4);
  CHECK(copy.dl_tensor.ndim == 1 && copy.dl_tensor.shape[0] == 2 && copy.dl_tensor.dtype.code == kDLComplex);
  CHECK(memcmp(copy.dl_tensor.data, parts, sizeof parts) == 0);
  copy.deleter(&copy);
}

int main(void) {
  sdlc_options options = {sizeof options, -1};
  CHECK(sdlc_context_create(&options, &context) == SDLC_INVALID_ARGUMENT && context == NULL);
  CHECK(sdlc_context_create(NULL, &context) == SDLC_OK);
  strided_tensors();
  named_options();
  inputs_as_results();
  allocated_results(0);
  allocated_results(5);
  allocated_results(200003);
  failures_write_nothing();
  sparse_matrices();
  scalar_types();
  sdlc_context_destroy(context);
  puts("passed");
  return 0;
}
