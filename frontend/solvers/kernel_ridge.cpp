// Ridge regression or classification with a Gaussian kernel
//
// Solves (K + lambda I) coefficients = b, where K(i, j) = exp(-gamma |A(i) - A(j)|^2), with no intercept. Products with
// K are computed in blocks, so memory grows with the rows of A and not with their square.
//
// With method=features, it fits random Fourier features, and there is a coefficient for each of those.
//
// Classification fits -1 and 1: for two labels the larger is 1, and for more each class has a column of coefficients.
#include <sdlc/solvers/kernel_ridge.h>
#include <sdlc/variants.h>
using namespace sdlc;

using Data = Stored<"A", Matrix<double>, "b">;
using T = Data::value_type;

auto kernel_ridge(Data A, Vector<T> b, Scalar<double> lambda, Scalar<double> gamma, Optional<Data> test, Word task,
                  Word method, Index features, Scalar<double> tol, Index maxit, Index cache, Index seed) {
  const auto K = solvers::gaussian_kernel(A, gamma);
  const solvers::KernelOptions options{{tol, maxit}, cache, seed};
  if (test)
    require(test->shape(1) == A.shape(1), "test has {} columns, but A has {}", test->shape(1), A.shape(1));

  solvers::Solution<Matrix<T>> result;
  const auto fit = [&]<class Field>(const Field &targets) -> Field {
    auto [x, iterations, residual, status] =
        method == "exact" ? solvers::kernel_ridge(K, targets, lambda, options)
                          : solvers::random_feature_ridge(K.points.rows, targets, lambda, gamma, features, options);
    solvers::report(status, iterations, "residual", residual, tol);
    result = {astype<T>(reshape(x, x.shape(0), -1)), iterations, residual, status};
    if (!test)
      return x;
    const auto points = astype<double>(*test);
    return method == "exact" ? K.predict(points, x)
                             : matmul(solvers::random_features(points, gamma, features, seed), x);
  };

  Optional<Vector<T>> classes, predictions;
  if (task == "classification") {
    classes = solvers::classes_of(b);
    Matrix<double> values = fit(solvers::class_targets(b, *classes));
    if (test)
      predictions = solvers::predicted_classes(values, *classes);
  } else {
    Vector<double> values = fit(Vector<double>(b));
    if (test)
      predictions = astype<T>(values);
  }
  return std::tuple{result, predictions, classes};
}
SDLC_EXPORT(kernel_ridge,
            inputs(arg("A", "the data, with a row for each sample"), arg("b", "the target or label of each row"),
                   arg("lambda", "the weight of the penalty"), arg("gamma", "the kernel's inverse squared width"),
                   arg("test", "rows to predict for"), arg("task", "what b holds") = {"regression", "classification"},
                   arg("method", "the kernel itself, or random features") = {"exact", "features"},
                   arg("features", "how many of those") = 1000, arg("tol", "the largest relative residual") = 1e-8,
                   arg("maxit", "the most products with K") = 10000,
                   arg("cache", "MiB for columns of K, if it is small or slow to compute") = 256,
                   arg("seed", "for the preconditioner and the features") = 0),
            outputs(arg("coefficients", "one for each row of A, or each feature").squeezed(),
                    arg("iterations", "the steps taken"),
                    arg("residual", "of the linear system, relative to its right side"),
                    arg("status", "0 if converged"), arg("predictions", "a value or label for each row of test"),
                    arg("classes", "the label values, ascending")));
