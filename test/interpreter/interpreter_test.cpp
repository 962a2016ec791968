// The interpreter against known answers, since every other target is compared with it.
#include "runtime/core/error.h"
#include "tools/sdlc-interp/interpret.h"

#include <gtest/gtest.h>

#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace {

constexpr const char *kPrelude = R"(
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c2 = arith.constant 2 : i64
  %c3 = arith.constant 3 : i64
  %zero = arith.constant 0.0 : f64
  %one = arith.constant 1.0 : f64
  %nan = arith.constant 0x7FF8000000000000 : f64
  %blank = sdl.empty (%c3) : tensor<?xi64>
  %iota = sdl.map (%c3) into(%blank : tensor<?xi64>) {
  ^bb0(%i: i64):
    sdl.store assign %i at [%i] inbounds : i64
  }
)";

/// What a kernel with this body prints, followed by its error.
std::string run(const std::string &body) {
  const auto path = std::filesystem::path(testing::TempDir()) / fmt::format("sdlc-interpreter-{}.mlir", getpid());
  std::ofstream(path) << "func.func @kernel() {" << kPrelude << body << "\nreturn\n}\n";
  sdlc::rt::Context context(1);
  std::string failure;
  testing::internal::CaptureStdout();
  try {
    sdlc_interpret(path.c_str(), "kernel", false, &context, nullptr, nullptr);
  } catch (const sdlc::rt::Error &error) {
    failure = error.what();
  }
  std::filesystem::remove(path);
  return testing::internal::GetCapturedStdout() + failure;
}

/// The value of one scalar op on constants. The op is written with `%a`, `%b` and `%c`.
std::string scalar(const std::string &op, const std::string &type, const std::vector<std::string> &constants) {
  std::string body;
  char name = 'a';
  for (const std::string &constant : constants)
    body += fmt::format("%{} = arith.constant {}\n", name++, constant);
  const std::string printed = run(body + fmt::format("%r = {}\nsdl.print \"{{}}\" (%r : {})", op, type));
  return printed.substr(0, printed.find_last_not_of('\n') + 1);
}

void expectFailure(const std::string &body, const std::string &part) {
  const std::string message = run(body);
  EXPECT_NE(message.find(part), std::string::npos) << message;
}

TEST(Interpreter, IntegersWrapAndDivideAsNumPy) {
  const std::string lowest = "-9223372036854775808";
  EXPECT_EQ(scalar("arith.addi %a, %b : i32", "i32", {"2147483647 : i32", "1 : i32"}), "-2147483648");
  EXPECT_EQ(scalar("arith.shrui %a, %b : i32", "i32", {"-1 : i32", "28 : i32"}), "15");
  EXPECT_EQ(scalar("arith.cmpi ult, %a, %b : i32", "i1", {"1 : i32", "-1 : i32"}), "true");
  EXPECT_EQ(scalar("arith.extui %a : i1 to i64", "i64", {"true"}), "1");
  EXPECT_EQ(scalar("sdl.floordiv %a, %b : i64", "i64", {"-7 : i64", "2 : i64"}), "-4");
  EXPECT_EQ(scalar("sdl.mod %a, %b : i64", "i64", {"7 : i64", "-2 : i64"}), "-1");
  EXPECT_EQ(scalar("sdl.mod %a, %b : i64", "i64", {"7 : i64", "0 : i64"}), "0");
  EXPECT_EQ(scalar("sdl.floordiv %a, %b : i64", "i64", {lowest + " : i64", "-1 : i64"}), lowest);
}

TEST(Interpreter, RealsRoundSaturateAndPropagateNaN) {
  EXPECT_EQ(scalar("arith.addf %a, %b : f32", "f32", {"16777216.0 : f32", "1.0 : f32"}), "16777216");
  EXPECT_EQ(scalar("arith.minimumf %one, %nan : f64", "f64", {}), "nan");
  EXPECT_EQ(scalar("arith.maximumf %a, %zero : f64", "f64", {"-0.0 : f64"}), "0");
  EXPECT_EQ(scalar("arith.cmpf une, %nan, %nan : f64", "i1", {}), "true");
  EXPECT_EQ(scalar("sdl.to_int %a : f64 to i32", "i32", {"-1.0e30 : f64"}), "-2147483648");
  EXPECT_EQ(scalar("sdl.to_int %nan : f64 to i64", "i64", {}), "0");
  EXPECT_EQ(scalar("arith.bitcast %a : f32 to i32", "i32", {"1.0 : f32"}), "1065353216");
  EXPECT_EQ(scalar("sdl.math \"nextafter\"(%a, %b) : f32", "f32", {"1.0 : f32", "2.0 : f32"}), "1.0000001");
}

// The answer for the digits of pi that Random123 publishes.
TEST(Interpreter, RandomIsPhilox) {
  EXPECT_EQ(scalar("sdl.random %a, %b, %c", "i64",
                   {"0x299f31d0a4093822 : i64", "0x0370734413198a2e : i64", "0x85a308d3243f6a88 : i64"}),
            std::to_string(static_cast<int64_t>(0x94fdccebd16cfe09)));
}

TEST(Interpreter, LongFloatSumsStayAccurate) {
  EXPECT_EQ(run(R"(
    %n = arith.constant 33554432 : i64
    %f = arith.constant 1.0 : f32
    %start = arith.constant 0.0 : f32
    %sum = sdl.map (%n) into(%start : f32) {
    ^bb0(%i: i64):
      sdl.store add %f at [] : f32
    }
    sdl.print "{}" (%sum : f32))"),
            "33554432\n");
}

TEST(Interpreter, MapsReadOldValuesAndIgnoreWhatIsOutOfRange) {
  EXPECT_EQ(run(R"(
    %shifted = sdl.map (%c3) into(%iota : tensor<?xi64>) {
    ^bb0(%i: i64):
      %before = arith.subi %i, %c1 : i64
      %after = arith.addi %i, %c1 : i64
      %v = sdl.load %iota[%before] : tensor<?xi64>
      %w = arith.addi %v, %c3 : i64
      sdl.store assign %w at [%after] : i64
    }
    sdl.print "{} {}" (%iota, %shifted : tensor<?xi64>, tensor<?xi64>))"),
            "[0, 1, 2] [0, 3, 3]\n");
}

// The pattern has the entries (0, 1) and (1, 1).
TEST(Interpreter, SparseMapsVisitEntriesAndTrailingAxes) {
  EXPECT_EQ(run(R"(
    %column = arith.constant 1 : i32
    %columns = sdl.full %column (%c2) : tensor<?xi32>
    %zeros = sdl.full %c0 (%c2, %c3) : tensor<?x?xi64>
    %y = sdl.map (%c2, %c2, %c3) along(%iota, %columns : tensor<?xi64>, tensor<?xi32>) into(%zeros : tensor<?x?xi64>) {
    ^bb0(%i: i64, %j: i64, %k: i64, %e: i64):
      %v = arith.addi %e, %k : i64
      sdl.store add %v at [%j, %k] inbounds : i64
    }
    sdl.print "{}" (%y : tensor<?x?xi64>))"),
            "[[0, 0, 0], [1, 3, 5]]\n");
}

TEST(Interpreter, LoopsSwapAndBreak) {
  EXPECT_EQ(run(R"(
    %r:2 = sdl.loop (%c3) carrying(%zero, %one : f64, f64) {
    ^bb0(%i: i64, %x: f64, %y: f64):
      sdl.print "{}: {} {}" (%i, %x, %y : i64, f64, f64)
      %done = arith.cmpi eq, %i, %c1 : i64
      sdl.break_if %done (%x, %nan : f64, f64)
      sdl.yield %y, %x : f64, f64
    }
    sdl.print "{} {}" (%r#0, %r#1 : f64, f64))"),
            "0: 0 1\n1: 1 0\n1 nan\n");
}

TEST(Interpreter, ChecksNameTheirLine) {
  EXPECT_EQ(run(R"(%n = sdl.same %c2, %c3, "{} is not {}" loc("user.cpp":7:1))"), "user.cpp:7: 2 is not 3");
}

TEST(Interpreter, BrokenPromisesAreInternalErrors) {
  expectFailure("%v = sdl.load %iota[%c3] inbounds : tensor<?xi64>", "promises to be in bounds, but has index 3");
  expectFailure("%v = sdl.load %blank[%c1] : tensor<?xi64>", "reads element 1 of an sdl.empty");
  expectFailure("%v = sdl.reshape %iota (%c2) : tensor<?xi64> -> tensor<?xi64>", "turns 3 elements into 2");
}

TEST(Interpreter, ImpossibleSizesAreRefused) {
  expectFailure("%n = arith.constant 4294967296 : i64\n%a = sdl.empty (%n, %n) : tensor<?x?xf64>", "out of memory");
}

} // namespace
