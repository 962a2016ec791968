// The values of a schedule, in which an array's memory is an rt::Buffer.
#pragma once

#include "lowering/emit/bindings.h"
#include "lowering/emit/frame.h"

namespace sdlc::lowering {

class HostValues : public Bindings {
public:
  /// The builder is at the start of an rt::Schedule. The entry points that touch elements begin with `prefix`.
  HostValues(Emitter &b, StringRef prefix);

  ArrayInMemory memoryOf(Value array) const;
  /// Writes the values of a frame to the schedule's slots, and returns those. All frames share them.
  Value write(const Frame &frame);
  /// Calls the target's own form of an entry point.
  Value call(const Twine &name, Type result, ValueRange arguments) const {
    return b.call(prefix + name, result, arguments);
  }
  void retain(Value buffer) const { b.call("sdlc_rt_retain", nullptr, buffer); }
  void release(Value buffer) const { call("release", nullptr, {context, buffer}); }

  Value context;

private:
  StringRef prefix;
  LLVM::AllocaOp slots;
  int slotCount = 0;
};

template <class T> StringRef bytesOfAll(ArrayRef<T> items) {
  return {reinterpret_cast<const char *>(items.data()), items.size() * sizeof(T)};
}

} // namespace sdlc::lowering
