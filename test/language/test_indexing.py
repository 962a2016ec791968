"""Subscripts, gathers and scatters."""

import itertools

import numpy as np
import pytest
from language.tables import SHAPES, check

READING = """
x(slice()) => x[:]
x(slice(3)) => x[:3]
x(slice(1, -1)) => x[1:-1]
x(slice(2, end)) => x[2:]
x(slice(-100, 100, 3)) => x[-100:100:3]
x(slice(end, end, -1)) => x[::-1]
x(slice(-2, 0, -2)) => x[-2:0:-2]
A(slice(k, end), slice(0, -k)) => A[k:, :-k]
C(ellipsis, slice(1, end, 2)) => C[..., 1::2]
C(slice(0, 1), newaxis, ellipsis, newaxis) => C[:1, None, ..., None]
u(slice(), newaxis) * x(newaxis) => u[:, None] * x[None]
s(newaxis) => s[None]
(A + B)(slice(1, end))(slice(), slice(1, end)) => (A + B)[1:][:, 1:]
x(J) => x[J]
x(astype<int32_t>(J)) => x[J]
x(stack({J, J})) => x[stack([J, J])]
A(rows) => A[rows]
A(slice(), J) => A[:, J]
A(rows, J) => A[rows, J]
A(rows(slice(), newaxis), J) => A[rows[:, None], J]
C(slice(), rows, J) => C[:, rows, J]
permute_dims(C, {1, 0, 2})(rows, slice(), J) => permute_dims(C, (1, 0, 2))[rows, :, J]
x(mask) => x[mask]
A(M) => A[M]
A(slice(), mask) => A[:, mask]
C(slice(), M) => C[:, M]
take(x, J)
take(C, rows, 1)
take(A, J, -1)
take_along_axis(A, broadcast_to(J, m, J.size()), 1) => A[:, J]
take_along_axis(A, rows(slice(), newaxis), 0) => take_along_axis(A, rows[:, None], 0)
"""

WRITING = """
x(slice(1, end)) = x(slice(0, -1)); x => x[1:] = x[:-1].copy(); x
x(slice(end, end, -1)) = x; x => x[::-1]
x(slice(end, end, 2)) += s; x => x[::2] += s; x
A(slice(1, -1)) = x; A => A[1:-1] = x; A
A(slice(), slice(k, end)) *= u(slice(), newaxis); A => A[:, k:] *= u[:, None]; A
C(ellipsis) = s; C => C[...] = s; C
x(J) = u(rows); x => x[J] = u[rows]; x
x(J) += u(rows); x => x[J] += u[rows]; x
A(rows) = B(flip(rows)); A => A[rows] = B[flip(rows)]; A
A(rows, J) = s; A => A[rows, J] = s; A
x(mask) = s; x => x[mask] = s; x
x(mask) = flip(y(mask)); x => x[mask] = flip(y[mask]); x
A(M) *= s; A => A[M] *= s; A
A(M) += B(M); A => A[M] += B[M]; A
A(slice(), mask) = u(slice(), newaxis); A => A[:, mask] = u[:, None]; A
A(any(M, 1)) = x; A => A[any(M, 1)] = x; A
add_at(x, J, u(rows)); x => add.at(x, J, u[rows]); x
add_at(A, rows, x); A => add.at(A, rows, broadcast_to(x, (len(rows), n))); A
add_at(A, std::tuple{rows, J}, s); A => add.at(A, (rows, J), s); A
"""

ORDERED_WRITING = """
maximum_at(x, J, u(rows)); x => maximum.at(x, J, u[rows]); x
minimum_at(A, rows, B(flip(rows))); A => minimum.at(A, rows, B[flip(rows)]); A
"""

SINGLE_ELEMENTS = """
x(0) + x(-1) + x(n - 1) + x(-n) => x[0] + x[-1] + x[n - 1] + x[-n]
A(-1) => A[-1]
A(slice(), J(0)) => A[:, J[0]]
C(0, -1)(0) => C[0, -1][0]
C(0, slice(), J) => C[0, :, J]
C(slice(), -1, mask) => C[:, -1, mask]
take(A, 0, 1)
take(A, J)
A(0, -1) = s; A => A[0, -1] = s; A
A(0) = A(-1); A => A[0] = A[-1]; A
A(slice(), 0) -= u; A => A[:, 0] -= u; A
x(0) = 2.5; x(-1) /= 4; x => x[0] = 2.5; x[-1] /= 4; x
++x(0); x(-1)--; x => x[0] += 1; x[-1] -= 1; x
mask(0) = 1; mask => mask[0] = 1; mask
add_at(x, -1, s); x => add.at(x, -1, s); x
"""


@pytest.mark.parametrize("dtype", ["bool", "int64", "float32", "complex128"])
def test_subscripts(sdlc, target, dtype):
    check(sdlc, READING + WRITING + ("" if dtype == "complex128" else ORDERED_WRITING), dtype)


def test_single_elements(sdlc, target):
    check(sdlc, SINGLE_ELEMENTS, "float64", SHAPES)


SLICES = """
auto slices(Vector<int64_t> x, Matrix<int64_t> bounds) {
  Vector<int64_t> read, written;
  for (auto i : range(bounds.shape(0))) {
    auto a = bounds(i, 0), b = bounds(i, 1), step = bounds(i, 2);
    Vector<int64_t> y = x;
    y(slice(a, b, step)) += 100;
    read = concat({read, x(slice(a, b, step)), x(slice(end, b, step)), x(slice(a, end, step)), x(slice(a, b))});
    written = concat({written, y});
  }
  return std::tuple{read, written};
}
SDLC_EXPORT(slices, inputs("x", "bounds"), outputs("read", "written"));
"""


@pytest.mark.parametrize("n", [0, 1, 5])
def test_run_time_slices_clamp_as_in_python(sdlc, target, n):
    ends = [-(2**63), -6, -5, -1, 0, 1, 4, 5, 2**63 - 1]
    bounds = list(itertools.product(ends, ends, [-(2**63), -2, -1, 1, 3, 2**63 - 1]))
    x = np.arange(n)
    out = sdlc.run(SLICES, {"x": x, "bounds": np.array(bounds)})
    read = [part for a, b, step in bounds for part in (x[a:b:step], x[:b:step], x[a::step], x[a:b])]
    np.testing.assert_array_equal(out["read"], np.concat(read))
    np.testing.assert_array_equal(out["written"], np.concat([x + 100 * np.isin(x, x[slice(*b)]) for b in bounds]))
