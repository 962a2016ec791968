#include "tools/sdlc-interp/interpret.h"

#include "dialect/check_finite.h"
#include "dialect/interpreter/interpreter.h"
#include "runtime/core/error.h"
#include "runtime/core/message.h"
#include "runtime/core/print.h"
#include "runtime/routines/registry.h"

#include <mlir/Parser/Parser.h>

#include <cstring>

namespace sdlc {
namespace {

using interp::Value;

std::vector<rt::View> viewsOf(llvm::ArrayRef<Value> values) {
  std::vector<rt::View> views;
  for (const Value &value : values) {
    static_assert(static_cast<int>(interp::Element::Float64) == static_cast<int>(rt::Element::Float64));
    views.push_back({const_cast<void *>(value.data()), value.shape.data(), static_cast<int32_t>(value.shape.size()),
                     static_cast<rt::Element>(value.element)});
  }
  return views;
}

/// Keeps the interpreter's arrays in the context's buffers, so that they pass in and out without a copy.
class RuntimeHost : public interp::Host {
public:
  explicit RuntimeHost(rt::Context &context) : context(context) {}

  std::shared_ptr<void> allocate(int64_t bytes) override { return adopt(context.pool.acquire(bytes)); }

  void call(sdl::CallOp op, llvm::ArrayRef<Value> inputs, llvm::ArrayRef<Value> outputs) override {
    rt::Routine *routine = rt::findRoutine(op.getRoutine());
    if (routine == nullptr)
      throw interp::InternalError(op, "names the unknown routine " + op.getRoutine());
    routine(viewsOf(inputs).data(), viewsOf(outputs).data(), op.getRowwise() ? nullptr : &context.team);
  }

  void fail(mlir::Location location, llvm::StringRef message, llvm::ArrayRef<Value> values) override {
    throw rt::Error(sdl::sourcePrefix(location) + rt::formatMessage(message, viewsOf(values)));
  }

  void print(llvm::StringRef message, llvm::ArrayRef<Value> values) override {
    rt::print(context, message, viewsOf(values));
  }

  Value read(mlir::Value argument, const rt::Slot *&slot) {
    Value value{interp::elementOf(argument.getType())};
    if (sdl::isArray(argument)) {
      ++slot->buffer->references;
      value.storage = adopt(slot->buffer);
    } else {
      std::memcpy(value.data(), slot, value.bytes());
    }
    ++slot;
    for (int axis = 0; axis < sdl::rankOf(argument); ++axis)
      value.shape.push_back(slot++->i64);
    return value;
  }

  static void write(const Value &value, rt::Slot *&slot) {
    if (value.shape.empty()) {
      std::memcpy(slot, value.data(), sizeof(rt::Slot));
    } else {
      slot->buffer = std::get_deleter<Release>(value.storage)->buffer;
      ++slot->buffer->references;
    }
    ++slot;
    for (int64_t extent : value.shape)
      slot++->i64 = extent;
  }

private:
  struct Release {
    rt::BufferPool *pool;
    rt::Buffer *buffer;
    void operator()(void *) const { pool->release(buffer); }
  };
  /// Takes over one reference.
  std::shared_ptr<void> adopt(rt::Buffer *buffer) { return {buffer->data, Release{&context.pool, buffer}}; }

  rt::Context &context;
};

mlir::OwningOpRef<mlir::ModuleOp> parse(const char *path, mlir::MLIRContext &mlirContext) {
  mlirContext.loadDialect<sdl::SdlDialect>();
  std::string problems;
  const mlir::ScopedDiagnosticHandler handler(&mlirContext, [&](mlir::Diagnostic &diagnostic) {
    problems += "\n" + sdl::sourcePrefix(diagnostic.getLocation()) + diagnostic.str();
  });
  auto module = mlir::parseSourceFile<mlir::ModuleOp>(path, &mlirContext);
  if (!module)
    rt::fail("internal error: {} is not valid IR:{}", path, problems);
  return module;
}

} // namespace
} // namespace sdlc

void sdlc_interpret(const char *mlirPath, const char *kernel, bool checkFinite, sdlc::rt::Context *context,
                    const sdlc::rt::Slot *inputs, sdlc::rt::Slot *outputs) {
  using namespace sdlc;
  mlir::MLIRContext mlirContext(mlir::MLIRContext::Threading::DISABLED);
  auto module = parse(mlirPath, mlirContext);
  auto function = module->lookupSymbol<mlir::func::FuncOp>(kernel);
  if (!function)
    rt::fail("{} has no kernel named {}", mlirPath, kernel);
  if (checkFinite)
    sdl::insertFiniteChecks(function);

  RuntimeHost host(*context);
  llvm::SmallVector<Value> arguments;
  for (mlir::Value argument : function.getArguments())
    arguments.push_back(host.read(argument, inputs));
  try {
    for (const Value &result : interp::interpret(function, arguments, host))
      RuntimeHost::write(result, outputs);
  } catch (const interp::InternalError &error) {
    throw rt::Error(error.what());
  }
}
