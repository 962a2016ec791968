#pragma once

#include "sdlc/core/operations.h"

/// Linear algebra on the last two axes of an array. Integers are converted to float64 first.
namespace sdlc::core {

/// The extent of a matrix, checked to be square.
Value orderOf(const char *operation, Value A);
/// Identity matrices in the type and shape of A.
Value identityLike(Value A);

Value cholesky(Value A, bool upper);
// A right-hand side is one vector, or matrices whose leading axes broadcast with those of A.
Value solveTriangular(Value A, Value b, bool lower, bool unitDiagonal);
Value choSolve(Value factor, Value b, bool lower);
Value solve(Value A, Value b);
Value inv(Value A);
Value det(Value A);
/// The sign and the logarithm of the absolute value.
Values slogdet(Value A);

/// Q and R.
Values qr(Value A, bool complete);
/// The eigenvalues and, if asked for, the eigenvectors.
Values eigh(Value A, bool vectors);
Values eig(Value A, bool vectors);
/// The singular values, U and V^H.
Values svd(Value A, bool full);
Value svdvals(Value A);

// Singular values up to `rtol` times the largest count as zero. A null `rtol` is the larger extent times epsilon.
Value pinv(Value A, Value rtol);
Value matrixRank(Value A, Value rtol);
/// The solution of least norm, the squared residuals, the rank and the singular values.
Values lstsq(Value A, Value b, Value rtol);

Value matrixPower(Value A, Value exponent);
Value cross(Value a, Value b, int axis);

Value vectorNorm(Value x, const Axes &axes, bool keepDims, double order);
/// For the orders 1, 2 and infinity, and their negatives.
Value operatorNorm(Value A, double order);
Value conditionNumber(Value A);

} // namespace sdlc::core
