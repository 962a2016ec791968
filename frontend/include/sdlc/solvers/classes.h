#pragma once

#include "sdlc/solvers/common.h"

namespace sdlc::solvers {

/// The distinct values of some labels, ascending.
template <class T> Vector<T> classes_of(Vector<T> labels) {
  require(isfinite(labels), "b holds a NaN or an infinity; each row needs a label");
  // Two classes, the usual case, need no sort.
  Scalar<T> low = min(labels), high = max(labels);
  require(low < high, "every label in b is {}; there must be two classes or more", low);
  Vector<T> classes = asarray<T>({low, high});
  if_then(any(labels != low && labels != high), [&] { classes = unique(labels); });
  return classes;
}

/// A column for each class, which is 1 in the rows that have its label and 0 in the others.
template <class T> Matrix<double> indicators(Vector<T> labels, Vector<T> classes) {
  require(classes.size() <= 20 || 2 * classes.size() <= labels.size(),
          "b has {} distinct values in {} rows; those are measurements, not the labels of classes", classes.size(),
          labels.size());
  return astype<double>(expand_dims(labels, 1) == classes);
}

} // namespace sdlc::solvers
