#pragma once

#include "sdlc/core/kernel.h"
#include "sdlc/sparse_matrix.h"

#include <tuple>

namespace sdlc {

/// Names an input, and gives a scalar one a default: `arg("tol") = 1e-8`.
struct arg {
  arg(const char *name) : name(name) {}            // NOLINT(google-explicit-constructor)
  arg(std::string name) : name(std::move(name)) {} // NOLINT(google-explicit-constructor)
  template <core::Number T> arg operator=(T value) const {
    arg result = *this;
    result.fallback = value;
    return result;
  }

  std::string name;
  core::Value fallback;
};

namespace core {

struct InputNames {
  std::vector<arg> args;
};
struct OutputNames {
  std::vector<std::string> names;
};

template <class X> constexpr bool kIsSparse = false;
template <class T> constexpr bool kIsSparse<Sparse<T>> = true;

template <class X> X makeInput(KernelBuilder &kernel, const arg &input) {
  static_assert(ArrayLike<X> || kIsSparse<X>, "sdlc: a kernel's parameters are arrays, scalars or sparse matrices; "
                                              "write Index for int, and Scalar<double> for double");
  Parameter parameter{input.name, X::dtype, X::rank, kIsSparse<X>,
                      defaultJson(input.name, X::dtype, X::rank, input.fallback)};
  if constexpr (kIsSparse<X>)
    return X(kernel.sparseInput(parameter));
  else
    return X(kernel.denseInput(parameter));
}

/// Initializes a member of any type, to count the members of an aggregate.
struct AnyMember {
  template <class T> operator T() const; // NOLINT(google-explicit-constructor)
};

template <class Struct, class... Members> constexpr int memberCount() {
  if constexpr (requires { Struct{Members{}..., AnyMember{}}; })
    return memberCount<Struct, Members..., AnyMember>();
  else
    return sizeof...(Members);
}

template <class Struct> auto tieMembers(const Struct &object) {
  constexpr int count = memberCount<Struct>();
  static_assert(count >= 1 && count <= 12, "sdlc: a struct that a kernel returns has 1 to 12 members; nest structs, "
                                           "or return a std::tuple");
#define SDLC_TIE(n, ...)                                                                                               \
  if constexpr (count == (n)) {                                                                                        \
    const auto &[__VA_ARGS__] = object;                                                                                \
    return std::tie(__VA_ARGS__);                                                                                      \
  }
  SDLC_TIE(1, a)
  SDLC_TIE(2, a, b)
  SDLC_TIE(3, a, b, c)
  SDLC_TIE(4, a, b, c, d)
  SDLC_TIE(5, a, b, c, d, e)
  SDLC_TIE(6, a, b, c, d, e, f)
  SDLC_TIE(7, a, b, c, d, e, f, g)
  SDLC_TIE(8, a, b, c, d, e, f, g, h)
  SDLC_TIE(9, a, b, c, d, e, f, g, h, i)
  SDLC_TIE(10, a, b, c, d, e, f, g, h, i, j)
  SDLC_TIE(11, a, b, c, d, e, f, g, h, i, j, k)
  SDLC_TIE(12, a, b, c, d, e, f, g, h, i, j, k, l)
#undef SDLC_TIE
}

/// Adds the arrays in `result`, in order: tuples, containers and structs are taken apart.
template <class X> void addOutputs(KernelBuilder &kernel, const X &result) {
  if constexpr (Operand<X>) {
    kernel.addOutput(valueOf(result));
  } else if constexpr (kIsSparse<X>) {
    kernel.addOutput(result.value());
  } else if constexpr (requires { result.begin(); }) {
    for (const auto &element : result)
      addOutputs(kernel, element);
  } else if constexpr (requires { std::tuple_size<X>::value; }) {
    std::apply([&](const auto &...elements) { (addOutputs(kernel, elements), ...); }, result);
  } else if constexpr (std::is_aggregate_v<X>) {
    addOutputs(kernel, tieMembers(result));
  } else {
    static_assert(kNever<X>, "sdlc: a kernel returns arrays, or a tuple, container or plain struct of them");
  }
}

void checkInputCount(size_t parameters, size_t names);

template <class Result, class... Parameters>
KernelBuilder::Traced traceKernel(const char *file, int line, const std::string &name,
                                  Result (*function)(Parameters...), const InputNames &inputs,
                                  const OutputNames &outputs) {
  KernelBuilder kernel(name, file, line);
  checkInputCount(sizeof...(Parameters), inputs.args.size());
  [[maybe_unused]] auto nextInput = [&, k = 0]() mutable { return inputs.args[k++]; };
  std::tuple<std::remove_cvref_t<Parameters>...> arguments{
      makeInput<std::remove_cvref_t<Parameters>>(kernel, nextInput())...};
  if constexpr (std::is_void_v<Result>)
    std::apply(function, arguments);
  else
    addOutputs(kernel, std::apply(function, arguments));
  return kernel.finish(outputs.names);
}

} // namespace core

template <class... Names> core::InputNames inputs(const Names &...names) { return {{arg(names)...}}; }
template <class... Names> core::OutputNames outputs(const Names &...names) { return {{std::string(names)...}}; }

} // namespace sdlc

#define SDLC_JOIN_EXPANDED(a, b) a##b
#define SDLC_JOIN(a, b) SDLC_JOIN_EXPANDED(a, b)

/// Makes a function a kernel: `SDLC_EXPORT(solve, inputs("A", "b", arg("tol") = 1e-8), outputs("x"));`.
#define SDLC_EXPORT(function, ...)                                                                                     \
  [[maybe_unused]] static const auto SDLC_JOIN(sdlcExport, __COUNTER__) =                                              \
      ::sdlc::core::exportedKernels().emplace_back([] {                                                                \
        auto *sdlcFunction = +function;                                                                                \
        using ::sdlc::arg, ::sdlc::inputs, ::sdlc::outputs;                                                            \
        return ::sdlc::core::traceKernel(__FILE__, __LINE__, #function, sdlcFunction, __VA_ARGS__);                    \
      })
