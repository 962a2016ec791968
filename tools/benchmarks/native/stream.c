// Measures memory bandwidth on all cores, and prints bytes per second as JSON. As in sdlc's own count of bytes moved,
// each array that a loop reads or writes counts once.

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { repeats = 5, hugePageBytes = 2 << 20 };

static double *ones(long n) {
  size_t bytes = (n * sizeof(double) / hugePageBytes + 1) * hugePageBytes;
  double *array = aligned_alloc(hugePageBytes, bytes);
  if (!array) {
    fprintf(stderr, "stream: cannot allocate %zu bytes\n", bytes);
    exit(1);
  }
  madvise(array, bytes, MADV_HUGEPAGE);
#pragma omp parallel for
  for (long i = 0; i < n; ++i)
    array[i] = 1;
  return array;
}

/// Keeps the highest rate seen so far.
static void record(double *rate, double bytes, double start) {
  double latest = bytes / (omp_get_wtime() - start);
  *rate = latest > *rate ? latest : *rate;
}

int main(int argc, char **argv) {
  long n = argc == 2 ? atol(argv[1]) : 0;
  if (n <= 0) {
    fputs("usage: stream ELEMENTS\n", stderr);
    return 2;
  }
  double *a = ones(n), *b = ones(n), *c = ones(n);
  double bytes = 3.0 * n * sizeof(double), read = 0, triad = 0, update = 0, total = 0;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    double start = omp_get_wtime();
#pragma omp parallel for simd simdlen(16) reduction(+ : total)
    for (long i = 0; i < n; ++i)
      total += a[i] * b[i] + c[i];
    record(&read, bytes, start);

    start = omp_get_wtime();
#pragma omp parallel for simd
    for (long i = 0; i < n; ++i)
      a[i] = b[i] + 0.5 * c[i];
    record(&triad, bytes, start);

    start = omp_get_wtime();
#pragma omp parallel for simd
    for (long i = 0; i < n; ++i)
      b[i] += 0.5 * a[i];
    record(&update, bytes, start);
  }
  printf("{\"read\": %.6g, \"triad\": %.6g, \"update\": %.6g}\n", read, triad, update);
  // Using the sum keeps the reading loop from being optimised away.
  return !isfinite(total);
}
