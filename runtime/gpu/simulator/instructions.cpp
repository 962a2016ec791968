// The instructions of PTX and of AMD's CDNA that our kernels and the vendors' math libraries use, as their manuals
// define them. An approximate instruction gets a result within its documented error, but not the hardware's bits.
#include "runtime/gpu/simulator/instructions.h"

#include "runtime/gpu/simulator/grid.h"
#include "runtime/gpu/simulator/memory.h"
#include "runtime/gpu/workspace.h"

#include <bit>
#include <cfenv>
#include <cmath>
#include <cstring>

namespace sdlc::rt::gpu::simulator {
namespace {

using Word = uint64_t;
using Wide = unsigned __int128;
struct Pair {
  Word first, second;
};
/// As a function's first parameter: where in the kernel the instruction is.
using Site = const void *;

template <class T> T fromWord(Word word) {
  T value;
  std::memcpy(&value, &word, sizeof value);
  return value;
}

template <class Call> auto wordsFrom(Call call) {
  using Result = decltype(call());
  if constexpr (std::is_void_v<Result> || std::is_same_v<Result, Pair>) {
    return call();
  } else {
    const Result result = call();
    Word word = 0;
    std::memcpy(&word, &result, sizeof result);
    return word;
  }
}

/// Gives a function the calling convention of an Import.
template <auto function, class = decltype(function)> struct Adapter;
template <auto function, class Result, class... Parameters> struct Adapter<function, Result (*)(Parameters...)> {
  static auto call(std::conditional_t<true, Word, Parameters>... words) {
    return wordsFrom([&] { return function(fromWord<Parameters>(words)...); });
  }
};
template <auto function, class Result, class... Parameters> struct Adapter<function, Result (*)(Site, Parameters...)> {
  static auto call(std::conditional_t<true, Word, Parameters>... words) {
    const Site site = __builtin_return_address(0);
    return wordsFrom([&] { return function(site, fromWord<Parameters>(words)...); });
  }
};

struct Instruction {
  std::string_view name;
  void *function;
};
template <auto function> Instruction as(std::string_view name) {
  return {name, reinterpret_cast<void *>(&Adapter<+function>::call)};
}

template <uint64_t value> uint64_t constant() { return value; }
int64_t blockCount() { return thread::launch().blocks; }
void trap() { thread::stop(Status::LaunchFailed, "traps, or reaches code that was said to be unreachable"); }

uint64_t ballot(Site site, bool vote) {
  const uint32_t *votes = thread::exchange(vote, site);
  uint64_t lanes = 0;
  for (int lane = 0; lane < thread::launch().program->lanes; ++lane)
    lanes |= uint64_t{votes[lane]} << lane;
  return lanes;
}

template <class T> T flush(T x) { return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(T(0), x) : x; }
template <class T> T reciprocal(T x) { return 1 / x; }
template <class T> T reciprocalRoot(T x) { return 1 / std::sqrt(x); }
template <class T> T root(T x) { return std::sqrt(x); }
template <class T> T sum(T x, T y) { return x + y; }
template <class T> T product(T x, T y) { return x * y; }
template <class T> T quotient(T x, T y) { return x / y; }
template <class T> T fused(T x, T y, T z) { return std::fma(x, y, z); }
template <class T> T magnitude(T x) { return std::abs(x); }
template <class T> T nearest(T x) { return std::rint(x); }
float powerOfTwo(float x) { return std::exp2(x); }
float logarithm(float x) { return std::log2(x); }
template <float function(float)> float flushed(float x) { return flush(function(flush(x))); }

/// The volatile accesses keep the arithmetic between the changes of mode.
template <int mode, auto function, class... T> auto rounded(T... operands) {
  std::fesetround(mode);
  const volatile auto result = function(static_cast<volatile T &>(operands)...);
  std::fesetround(FE_TONEAREST);
  return result;
}

namespace ptx {

void requireWholeWarp(uint32_t members) {
  if (members != ~0U)
    thread::stop(Status::LaunchFailed, "names only some lanes of its warp, which the simulator does not model");
}

enum class Mode { Up, Down, Butterfly, Index };

/// The word, and whether its lane was in range.
template <Mode mode> Pair shuffle(Site site, uint32_t members, uint32_t word, int operand, int limits) {
  requireWholeWarp(members);
  const int lane = thread::lane(), b = operand & 31, segment = limits >> 8 & 31;
  const int limit = (lane & segment) | (limits & 31 & ~segment);
  const int source = mode == Mode::Up          ? lane - b
                     : mode == Mode::Down      ? lane + b
                     : mode == Mode::Butterfly ? lane ^ b
                                               : (lane & segment) | (b & ~segment);
  const bool inRange = mode == Mode::Up ? source >= limit : source <= limit;
  return {thread::exchange(word, site)[inRange ? source : lane], inRange};
}

/// These see and give only the upper half of a double.
template <double function(double)> double coarse(double x) {
  auto upper = [](double y) { return std::bit_cast<double>(std::bit_cast<Word>(flush(y)) >> 32 << 32); };
  return std::isnan(x) ? x : upper(function(upper(x)));
}

template <class T> int32_t saturatedInteger(T x) {
  return std::isnan(x) ? 0 : static_cast<int32_t>(std::fmin(std::fmax(double{x}, INT32_MIN), INT32_MAX));
}
template <class T> int32_t nearestInteger(T x) { return saturatedInteger(std::rint(x)); }

Wide join(Word low, Word high) { return Wide{high} << 64 | low; }
Pair split(Wide x) { return {static_cast<Word>(x), static_cast<Word>(x >> 64)}; }

} // namespace ptx

namespace cdna {

/// How many lanes of a half of the wavefront, among those in `mask`, precede this one.
template <int half> uint32_t countEarlier(uint32_t mask, uint32_t start) {
  return start + std::popcount(mask & static_cast<uint32_t>(((Word{1} << thread::lane()) - 1) >> 32 * half));
}

template <class T> T mantissa(T x) {
  int exponent = 0;
  return std::frexp(x, &exponent);
}
template <class T> int exponent(T x) { return std::isfinite(x) && x != 0 ? std::ilogb(x) + 1 : 0; }
template <class T> T fraction(T x) {
  const T rest = x - std::floor(x);
  return rest == 1 ? std::nextafter(T(1), T(0)) : rest;
}

/// The bits of the mask stand for two kinds of NaN, and then for -inf, -normal, -subnormal, -0, 0, and so on to inf.
template <class T> bool inClass(T x, uint32_t mask) {
  if (std::isnan(x)) {
    const bool quiet = wordsFrom([&] { return x; }) >> (std::numeric_limits<T>::digits - 2) & 1;
    return mask >> quiet & 1;
  }
  const int size = std::isinf(x) ? 3 : std::isnormal(x) ? 2 : x != 0;
  return mask >> (std::signbit(x) ? 5 - size : 6 + size) & 1;
}

float median(float x, float y, float z) {
  if (std::isnan(x) || std::isnan(y) || std::isnan(z))
    return std::fmin(std::fmin(x, y), z);
  return std::fmax(std::fmin(x, y), std::fmin(std::fmax(x, y), z));
}

/// The 53 bits of 2 / pi that the reduction of `x` needs in this step.
double bitsOfTwoOverPi(double x, uint32_t step) {
  static constexpr Word kBits[] = {0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
                                   0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
                                   0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
                                   0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
                                   0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};
  auto word = [](size_t k) { return k < std::size(kBits) ? kBits[k] : 0; };
  const int biased = std::bit_cast<Word>(x) >> 52 & 0x7ff;
  const int skipped = 53 * (step & 31) + std::max(0, biased - 1077);
  const Word bits = ptx::join(word(skipped / 64 + 1), word(skipped / 64)) << skipped % 64 >> (128 - 53);
  return std::ldexp(static_cast<double>(bits), -53 - skipped + (biased >= 1968 ? 128 : 0));
}

} // namespace cdna

std::vector<Instruction> nvidiaIntrinsics() {
  using namespace ptx;
  return {
      as<thread::number>("read.ptx.sreg.tid.x"),
      as<thread::lane>("read.ptx.sreg.laneid"),
      as<thread::block>("read.ptx.sreg.ctaid.x"),
      as<blockCount>("read.ptx.sreg.nctaid.x"),
      as<constant<kBlockThreads>>("read.ptx.sreg.ntid.x"),
      as<constant<32>>("read.ptx.sreg.warpsize"),
      as<thread::barrier>("barrier.cta.sync.aligned.all"),
      as<[](Site site, uint32_t members) { requireWholeWarp(members), thread::exchange(0, site); }>("bar.warp.sync"),
      as<[](Site site, uint32_t members, bool vote) { return requireWholeWarp(members), ballot(site, vote); }>(
          "vote.ballot.sync"),
      as<shuffle<Mode::Up>>("shfl.sync.up."),
      as<shuffle<Mode::Down>>("shfl.sync.down."),
      as<shuffle<Mode::Butterfly>>("shfl.sync.bfly."),
      as<shuffle<Mode::Index>>("shfl.sync.idx."),
      as<constant<0>>("membar."),
      as<thread::pause>("nanosleep"),

      as<sum<float>>("add.rn.f"),
      as<sum<double>>("add.rn.d"),
      as<product<float>>("mul.rn.f"),
      as<product<double>>("mul.rn.d"),
      as<quotient<float>>("div.rn.f"),
      as<quotient<double>>("div.rn.d"),
      as<root<float>>("sqrt.rn.f"),
      as<rounded<FE_TOWARDZERO, sum<float>, float, float>>("add.rz.f"),
      as<rounded<FE_TOWARDZERO, sum<double>, double, double>>("add.rz.d"),
      as<rounded<FE_TOWARDZERO, product<float>, float, float>>("mul.rz.f"),
      as<rounded<FE_TOWARDZERO, fused<float>, float, float, float>>("fma.rz.f"),
      as<rounded<FE_DOWNWARD, fused<float>, float, float, float>>("fma.rm.f"),
      as<magnitude<float>>("fabs.f32"),
      as<magnitude<double>>("fabs.f64"),
      as<nearest<float>>("round.f"),
      as<nearest<double>>("round.d"),
      as<[](float x) { return x > 0 ? std::fmin(x, 1.F) : 0.F; }>("saturate.f"),
      as<nearestInteger<float>>("f2i.rn"),
      as<nearestInteger<double>>("d2i.rn"),
      as<saturatedInteger<float>>("f2i.rz"),
      as<[](Word bits) { return static_cast<uint32_t>(bits); }>("d2i.lo"),
      as<[](Word bits) { return bits >> 32; }>("d2i.hi"),
      as<[](Word low, Word high) { return high << 32 | low; }>("lohi.i2d"),

      as<quotient<float>>("div.approx.f"),
      as<[](float x, float y) { return flush(flush(x) / flush(y)); }>("div.approx.ftz.f"),
      as<coarse<reciprocal<double>>>("rcp.approx.ftz.d"),
      as<root<float>>("sqrt.approx.f"),
      as<reciprocalRoot<float>>("rsqrt.approx.f"),
      as<reciprocalRoot<double>>("rsqrt.approx.d"),
      as<flushed<reciprocalRoot<float>>>("rsqrt.approx.ftz.f"),
      as<powerOfTwo>("ex2.approx.f32"),
      as<flushed<powerOfTwo>>("ex2.approx.ftz.f32"),
      as<logarithm>("lg2.approx.f"),
      as<flushed<logarithm>>("lg2.approx.ftz.f"),
  };
}

/// Each by the first of these texts that it contains.
std::vector<Instruction> nvidiaAssembly() {
  using namespace ptx;
  return {
      as<thread::pause>("nanosleep.u32"),
      as<flushed<reciprocal<float>>>("rcp.approx.ftz.f32 $0"),
      as<coarse<reciprocalRoot<double>>>("rsqrt.approx.ftz.f64 $0"),
      as<[](float x, float y) { return x - y; }>("sub.rn.f32 $0, $1, $2;"),
      as<[](double x, double y, double same, double other) { return x < y || x > y ? other : same; }>("setp.equ.f64"),
      // The arithmetic on 128 bits with which libdevice reduces large angles.
      as<[](Word a, Word b, Word c, Word d) { return split(join(a, b) + join(c, d)); }>("add.cc.u32      r0, a0, b0;"),
      as<[](Word a, Word b, Word c, Word d) { return split(join(a, b) - join(c, d)); }>("sub.cc.u32      r0, a0, b0;"),
      as<[](Word a, Word b, Word c) { return split(Wide{a} * b + c); }>("mad.lo.cc.u32   r0, alo, blo, clo;"),
      as<[](Word a, Word b) { return split(Wide{a} * b); }>("mul.lo.u32      r0, alo, blo;"),
      as<[](Word a, Word b, Word c) { return Pair{a * b + c, (a * b + c) >> 32}; }>("mad.lo.cc.u32   $0, $2, $3, $4;"),
  };
}

std::vector<Instruction> amdIntrinsics() {
  using namespace cdna;
  return {
      as<thread::number>("workitem.id.x"),
      as<thread::block>("workgroup.id.x"),
      as<constant<regionAddress(kDispatchRegion, 64)>>("dispatch.ptr"),
      as<constant<regionAddress(kImplicitArgumentsRegion, 64)>>("implicitarg.ptr"),
      as<countEarlier<0>>("mbcnt.lo"),
      as<countEarlier<1>>("mbcnt.hi"),
      as<thread::barrier>("s.barrier"),
      as<[](Site site) { thread::exchange(0, site); }>("wave.barrier"),
      as<ballot>("ballot.i64"),
      as<[](Site site, uint32_t byte, uint32_t word) { return thread::exchange(word, site)[byte / 4 % 64]; }>(
          "ds.bpermute"),
      as<[](Site site, uint32_t word, uint32_t lane) { return thread::exchange(word, site)[lane % 64]; }>(
          "readlane.i32"),
      as<[](Site site, uint32_t word, uint32_t lane) { return thread::exchange(word, site)[lane % 64]; }>(
          "readlane.f32"),
      as<thread::pause>("s.sleep"),

      as<mantissa<float>>("frexp.mant.f32"),
      as<mantissa<double>>("frexp.mant.f64"),
      as<exponent<float>>("frexp.exp.i32.f32"),
      as<exponent<double>>("frexp.exp.i32.f64"),
      as<fraction<float>>("fract.f32"),
      as<fraction<double>>("fract.f64"),
      as<inClass<float>>("class.f32"),
      as<inClass<double>>("class.f64"),
      as<median>("fmed3.f32"),
      as<bitsOfTwoOverPi>("trig.preop.f64"),

      as<flushed<reciprocal<float>>>("rcp.f32"),
      as<reciprocal<double>>("rcp.f64"),
      as<flushed<reciprocalRoot<float>>>("rsq.f32"),
      as<reciprocalRoot<double>>("rsq.f64"),
      as<flushed<root<float>>>("sqrt.f32"),
      as<flushed<powerOfTwo>>("exp2.f32"),
      as<flushed<logarithm>>("log.f32"),
  };
}

template <class Matches> void *findIn(const std::vector<Instruction> &table, Matches matches) {
  for (const Instruction &instruction : table)
    if (matches(instruction.name))
      return instruction.function;
  return nullptr;
}

} // namespace

void *findInstruction(std::string_view name) {
  // The accesses take and give whole words already, and are too frequent for a detour.
  if (name == kRead || name == kWrite)
    return reinterpret_cast<void *>(name == kRead ? thread::read : thread::write);
  if (name == kPoll || name == kTrap)
    return (name == kPoll ? as<thread::poll>(name) : as<trap>(name)).function;
  const std::string_view prefix = kIsAmd ? "llvm.amdgcn." : "llvm.nvvm.";
  if (!name.starts_with(prefix))
    return findIn(nvidiaAssembly(), [&](std::string_view text) { return name.find(text) != std::string_view::npos; });
  name.remove_prefix(prefix.size());
  // A final dot stands for all variants.
  return findIn(kIsAmd ? amdIntrinsics() : nvidiaIntrinsics(),
                [&](std::string_view known) { return known.ends_with('.') ? name.starts_with(known) : name == known; });
}

} // namespace sdlc::rt::gpu::simulator
