"""Creation and manipulation."""

import pytest
from language.tables import SHAPES, check

CREATION = """
zeros<T>(m, n) => zeros((m, n), T)
zeros<T>() => zeros((), T)
ones<T>({k, m, 2}) => ones((k, m, 2), T)
ones(C.shape()) => ones(C.shape)
empty<T>(n) * empty_like(x) * false => zeros(n, T)
zeros_like(C)
ones_like<int32_t>(A) => ones_like(A, int32)
full(n, s)
full({m, n}, 7) => full((m, n), 7)
full<float>(m, n, 0.5) => full((m, n), 0.5, float32)
full(k, m, n, s) => full((k, m, n), s)
full_like(A, true) => full_like(A, True)
eye<T>(n) => eye(n, dtype=T)
eye(m, n, -1) + eye(m, n, k)
tril(A)
tril(C, k - 3)
triu(A, 1)
triu(C, -n)
asarray({s, s}) => asarray([s, s])
asarray({{s, s * s}, {s + s, s}}) => asarray([[s, s * s], [s + s, s]])
asarray<T>({true, s}) => asarray([True, s], T)
asarray<T>({{true, s}, {s, false}}) => asarray([[True, s], [s, False]], T)
asarray({x, y * y}) => asarray([x, y * y])
std::get<0>(meshgrid(x, u)) => meshgrid(x, u)[0]
std::get<1>(meshgrid("ij", x, u, y)) => meshgrid(x, u, y, indexing="ij")[1]
diag(x, -2)
diag(A, 1)
"""

RANGES = """
arange(n)
arange(m, n)
arange(n, -3, -2)
arange(0.5, n, 0.75)
arange<float>(n) => arange(n, dtype=float32)
linspace(0, 1, n)
linspace(s, 7, m, false) => linspace(s, 7, m, endpoint=False)
linspace<float>(-1, 1, n) => linspace(-1, 1, n, dtype=float32)
linspace(0, 1.0i, n) => linspace(0, 1j, n)
asarray({1, 2, 3}) => asarray([1, 2, 3])
asarray({{1.0, 2.0}, {3.0, 4.0}, {5.0, 6.0}}) => arange(1.0, 7).reshape(3, 2)
asarray(std::vector<float>{0.5, 2}) => asarray([0.5, 2], float32)
asarray(std::vector<std::vector<double>>{{1, 2}, {3, 4}}) => arange(1.0, 5).reshape(2, 2)
Vector<float>({1, 2}) => asarray([1, 2], float32)
Matrix<double>({{1, 2}, {3, 4}}) => arange(1.0, 5).reshape(2, 2)
concat({x, {0.5}}) => append(x, 0.5)
std::vector v(300, s); v[128] = 9; v[299] = 7; stack(v) => v = full(300, s); v[[128, 299]] = 9, 7; v
asarray(std::vector<double>()) => asarray([])
asarray(pi) * C.size() * C.shape(-1) * C.rank => pi * C.size * C.shape[-1] * C.ndim
"""

MANIPULATION = """
transpose(C) => C.mT
transpose(x)
transpose(C, {1, 0, 2}) => transpose(C, (1, 0, 2))
matrix_transpose(A)
permute_dims(C, {2, 0, -2}) => permute_dims(C, (2, 0, 1))
moveaxis(C, 0, -1)
moveaxis(C, {0, 1}, {2, 0}) => moveaxis(C, (0, 1), (2, 0))
swapaxes(C, 0, -1)
reshape(C, k * m, n) => reshape(C, (k * m, n))
reshape(transpose(A), {m, n}) => reshape(A.T, (m, n))
reshape(C, -1)
flatten(A) => A.flatten()
reshape(u, -1, 1) * x => reshape(u, (-1, 1)) * x
reshape(s, 1, 1) => reshape(s, (1, 1))
reshape(ravel(A), B.shape()) => A
expand_dims(u, 1) * expand_dims(x) => expand_dims(u, 1) * expand_dims(x, 0)
expand_dims(A, {-1, 1}) => expand_dims(A, (-1, 1))
squeeze(expand_dims(A, 1), 1)
squeeze(reshape(x, 1, n, 1), {0, 2}) => x
broadcast_to(x, k, m, n) => broadcast_to(x, (k, m, n))
broadcast_to(expand_dims(u, 1), broadcast_shapes(x.shape(), C.shape())) => broadcast_to(u[:, None], C.shape)
std::get<1>(broadcast_arrays(A, x, s)) => broadcast_arrays(A, x, s)[1]
flip(C)
flip(C, 1)
flip(C, {0, -1}) => flip(C, (0, -1))
roll(x, 1)
roll(A, -k)
roll(A, 40, 1)
roll(A, k, {0, 1}) => roll(A, k, (0, 1))
roll(C, {m + 1, -2}, {0, 2}) => roll(C, (m + 1, -2), (0, 2))
tile(x, k)
tile(x, {2, k}) => tile(x, (2, k))
tile(C, 2, 1) => tile(C, (2, 1))
repeat(A, 2)
repeat(A, k, 0)
diagonal(C, -1) => diagonal(C, -1, -2, -1)
diagonal(A, k)
pad(x, 2)
pad(A, {k, 1}, "constant", s) => pad(A, (k, 1), constant_values=s)
pad(A, {{0, 1}, {2, 0}}) => pad(A, ((0, 1), (2, 0)))
"""

JOINING = """
concat({x, u, y + y}) => concat([x, u, y + y])
concat({A, B}, -1) => concat([A, B], -1)
concatenate(std::vector(9, A)) => concatenate([A] * 9)
concat(std::tuple{x, J}) => concat([x, J])
stack({x, y}) => stack([x, y])
stack(std::array{A, B, A}, 2) => stack([A, B, A], 2)
stack(std::tuple{s, true}) => stack([s, True])
hstack({A, B}) => hstack([A, B])
hstack(std::tuple{s, x}) => hstack([s, x])
vstack({x, y}) => vstack([x, y])
vstack(std::tuple{A, x}) => vstack([A, x])
column_stack(std::tuple{u, A}) => column_stack([u, A])
append(x, s)
append(A, B, 1)
unstack<2>(stack({A, B}, 1), 1)[1] => B
"""

PADDING = "".join(
    f'pad(A, {{{{2, k}}, {{3 * n, 0}}}}, "{mode}") => pad(A, ((2, k), (3 * n, 0)), "{mode}")\n'
    for mode in ["edge", "wrap", "reflect", "symmetric"]
)


@pytest.mark.parametrize("dtype", ["bool", "int32", "float64", "complex64"])
def test_creation_and_manipulation(sdlc, target, dtype):
    check(sdlc, CREATION + MANIPULATION + JOINING, dtype)


def test_ranges(sdlc, target):
    check(sdlc, RANGES, "float64")


def test_padding(sdlc, target):
    check(sdlc, PADDING + "reshape(C, m, -1) => reshape(C, (m, -1))", "float32", SHAPES)
