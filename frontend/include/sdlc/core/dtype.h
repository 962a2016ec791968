#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

namespace sdlc::core {

enum class DType { Bool, Int32, Int64, Float32, Float64, Complex64, Complex128 };
enum class Kind { Bool, Integer, Real, Complex };

constexpr Kind kindOf(DType type) { return static_cast<Kind>((static_cast<int>(type) + 1) / 2); }
constexpr bool isComplex(DType type) { return kindOf(type) == Kind::Complex; }
constexpr bool isFloating(DType type) { return kindOf(type) >= Kind::Real; }
constexpr bool isSingle(DType type) { return type == DType::Float32 || type == DType::Complex64; }

constexpr DType dtypeOfKind(Kind kind, bool wide) {
  return kind == Kind::Bool ? DType::Bool : static_cast<DType>(2 * static_cast<int>(kind) - (wide ? 0 : 1));
}
/// The type of the real part.
constexpr DType realOf(DType type) { return isComplex(type) ? dtypeOfKind(Kind::Real, !isSingle(type)) : type; }
constexpr DType complexOf(DType type) { return dtypeOfKind(Kind::Complex, !isSingle(type)); }
/// The type of a quotient, a mean or a transcendental function.
constexpr DType floatingOf(DType type) { return isFloating(type) ? type : DType::Float64; }
/// The type of a sum or a product of many elements.
constexpr DType summedOf(DType type) { return isFloating(type) ? type : DType::Int64; }

/// NumPy's promotion of two arrays.
constexpr DType promote(DType a, DType b) {
  if (a == b || b == DType::Bool)
    return a;
  if (a == DType::Bool)
    return b;
  return dtypeOfKind(kindOf(a > b ? a : b), !(isSingle(a) && isSingle(b)));
}

/// The type of an operand. A C++ number is weak: it takes its partner's type, as a Python scalar does.
struct OperandType {
  DType dtype;
  bool weak;
};

constexpr OperandType operator|(OperandType a, OperandType b) {
  if (a.weak && b.weak && kindOf(a.dtype) != kindOf(b.dtype) && !(isFloating(a.dtype) && isFloating(b.dtype)))
    return {a.dtype > b.dtype ? a.dtype : b.dtype, true};
  if (a.weak == b.weak)
    return {promote(a.dtype, b.dtype), a.weak};
  DType strong = a.weak ? b.dtype : a.dtype;
  Kind literal = kindOf(a.weak ? a.dtype : b.dtype);
  return {literal <= kindOf(strong) ? strong : dtypeOfKind(literal, !isSingle(strong)), false};
}

template <class T>
concept ComplexNumber = std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>;

/// A plain C++ number.
template <class T>
concept Number = std::is_arithmetic_v<T> || ComplexNumber<T>;

template <Number T>
constexpr DType dtypeOf = std::is_same_v<T, bool>                  ? DType::Bool
                          : std::is_same_v<T, int32_t>             ? DType::Int32
                          : std::is_integral_v<T>                  ? DType::Int64
                          : std::is_same_v<T, float>               ? DType::Float32
                          : std::is_floating_point_v<T>            ? DType::Float64
                          : std::is_same_v<T, std::complex<float>> ? DType::Complex64
                                                                   : DType::Complex128;

/// The type of a literal that has no partner.
template <Number T> constexpr DType literalDType = dtypeOf<T> == DType::Int32 ? DType::Int64 : dtypeOf<T>;

template <DType> struct CppType;
#define SDLC_CPP_TYPE(T)                                                                                               \
  template <> struct CppType<dtypeOf<T>> {                                                                             \
    using type = T;                                                                                                    \
  }
SDLC_CPP_TYPE(bool);
SDLC_CPP_TYPE(int32_t);
SDLC_CPP_TYPE(int64_t);
SDLC_CPP_TYPE(float);
SDLC_CPP_TYPE(double);
SDLC_CPP_TYPE(std::complex<float>);
SDLC_CPP_TYPE(std::complex<double>);
#undef SDLC_CPP_TYPE

template <DType D> using TypeOf = typename CppType<D>::type;
template <class T> using RealOf = TypeOf<realOf(dtypeOf<T>)>;
template <class T> using FloatingOf = TypeOf<floatingOf(dtypeOf<T>)>;
template <class T> using SummedOf = TypeOf<summedOf(dtypeOf<T>)>;
template <class T, class U> using Promoted = TypeOf<promote(dtypeOf<T>, dtypeOf<U>)>;

/// NumPy's name, such as "float64".
const char *nameOf(DType type);

} // namespace sdlc::core
