#include "dialect/interpreter/value.h"

namespace sdlc::interp {
namespace {

int64_t saturatedProduct(int64_t left, int64_t right) {
  int64_t product = 0;
  return llvm::MulOverflow(left, right, product) ? std::numeric_limits<int64_t>::max() : product;
}

} // namespace

InternalError::InternalError(mlir::Operation *op, const llvm::Twine &what)
    : std::logic_error((sdl::sourcePrefix(op->getLoc()) + "internal error: " + op->getName().getStringRef() + " " +
                        what + "; this is a bug in sdlc")
                           .str()) {}

Element elementOf(mlir::Type type) {
  const mlir::Type element = mlir::getElementTypeOrSelf(type);
  if (llvm::isa<mlir::FloatType>(element))
    return element.isF32() ? Element::Float32 : Element::Float64;
  return element.isInteger(1) ? Element::Bool : element.isInteger(32) ? Element::Int32 : Element::Int64;
}

Value Value::scalar(Element element, Word word) {
  Value value{element};
  withStoredType(element, [&]<class T>(T) { new (value.inlineScalar) T(fromWord<T>(word)); });
  return value;
}

Word Value::word() const {
  return withStoredType(element, [&]<class T>(T) { return toWord(*data<T>()); });
}

int64_t Value::size() const {
  int64_t count = 1;
  for (int64_t extent : shape)
    count = saturatedProduct(count, extent);
  return count;
}

int64_t Value::bytes() const {
  return saturatedProduct(size(), withStoredType(element, [](auto stored) -> int64_t { return sizeof(stored); }));
}

} // namespace sdlc::interp
