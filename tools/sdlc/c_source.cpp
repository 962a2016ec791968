#include "tools/sdlc/c_source.h"

#include "runtime/api/invoke.h"
#include "runtime/api/tensor.h"
#include "runtime/program/parameters.h"

#include <algorithm>
#include <set>

namespace sdlc::tool {
namespace {

/// Keywords of C and C++, types in our prototypes, and lower-case macros of compilers and standard headers.
constexpr std::string_view kReserved =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class "
    "co_await co_return co_yield compl complex concept const const_cast consteval constexpr constinit continue "
    "decltype default delete do double dynamic_cast else enum errno explicit export extern false float for friend "
    "goto if imaginary inline int int32_t int64_t linux long mutable namespace new noexcept noreturn not not_eq "
    "nullptr "
    "operator or or_eq private protected public register reinterpret_cast requires restrict return short signed sizeof "
    "static static_assert static_cast stderr stdin stdout struct switch template this thread_local throw true try "
    "typedef typeid typename typeof typeof_unqual union unix unsigned using virtual void volatile wchar_t while xor "
    "xor_eq DLManagedTensor DLTensor sdlc_block sdlc_context sdlc_sparse ";

bool isWordCharacter(unsigned char c) { return c < 128 && (std::isalnum(c) != 0 || c == '_'); }

/// Octal escapes leave nothing that could end the literal or a comment, or form a trigraph.
std::string quoted(std::string_view text) {
  std::string literal;
  for (unsigned char c : text)
    literal += isWordCharacter(c) || std::string_view(" .+-").find(static_cast<char>(c)) != std::string_view::npos
                   ? std::string(1, static_cast<char>(c))
                   : fmt::format("\\{:03o}", c);
  return '"' + literal + '"';
}

std::string quotedOrNull(const char *text) { return text != nullptr ? quoted(text) : "0"; }

/// Distinct C identifiers, as near to the users' names as C allows.
class Identifiers {
public:
  std::string make(std::string name, bool isResult) {
    std::ranges::replace_if(name, std::not_fn(isWordCharacter), '_');
    if (name.empty() || std::isalpha(name[0]) == 0)
      name = "arg" + name;
    // A name in capitals may be a macro, such as EPS or the I of <complex.h>. Other single letters are matrices.
    const bool mayBeMacro = name == "I" || (name.size() > 1 && std::ranges::none_of(name, ::islower));
    if (mayBeMacro || kReserved.find(" " + name + " ") != std::string_view::npos)
      name += '_';
    if (isResult && taken.contains(name))
      name += "_out";
    while (!taken.insert(name).second)
      name += '_';
    return name;
  }

private:
  std::set<std::string> taken{"context"};
};

const char *scalarType(DLDataType type) {
  if (type.code == SDLC_DL_BOOL)
    return "bool";
  if (type.code == kDLInt)
    return type.bits == 32 ? "int32_t" : "int64_t";
  return rt::partBytes(type) == 4 ? "float" : "double";
}

bool isByValue(const sdlc_parameter &input) { return input.rank == 0 && !rt::isComplex(input.dtype); }

std::string declaration(const sdlc_parameter &parameter, const std::string &name, bool isResult, bool blocks) {
  const char *constness = isResult ? "" : "const ";
  if (parameter.sparse)
    return fmt::format("sdlc_sparse *{}{}", isResult ? "*" : "", name);
  if (parameter.rank > 0)
    return fmt::format("{}{} *{}", constness, blocks ? "sdlc_block" : isResult ? "DLManagedTensor" : "DLTensor", name);
  if (rt::isComplex(parameter.dtype))
    return fmt::format("{}{} {}[2]", constness, scalarType(parameter.dtype), name);
  return fmt::format("{} {}{}", scalarType(parameter.dtype), isResult ? "*" : "", name);
}

std::string table(const char *name, std::span<const sdlc_parameter> parameters) {
  std::string text = fmt::format("static const sdlc_parameter {}[] = {{\n", name);
  for (const sdlc_parameter &p : parameters)
    text += fmt::format("  {{{}, {{{}, {}, 1}}, {}, {}, {}, {}, {}}},\n", quoted(p.name), p.dtype.code, p.dtype.bits,
                        p.rank, p.sparse, quotedOrNull(p.default_text), quotedOrNull(p.meaning), p.squeezes);
  return text + "  {0}};\n";
}

std::string optionTable(const sdlc_kernel &kernel) {
  std::string text = "static const sdlc_option options[] = {\n";
  for (const sdlc_option &option : program::optionsOf(kernel))
    text += fmt::format("  {{{}, {}, {}, {}}},\n", quoted(option.name), quoted(option.meaning), quoted(option.value),
                        quoted(option.words));
  return text + "  {0}};\n";
}

std::string functionName(const sdlc_kernel &kernel, bool blocks) {
  return fmt::format("sdlc_{}run_{}", blocks ? "mpi_" : "", kernel.name);
}

std::string prototype(const sdlc_kernel &kernel, bool blocks) {
  Identifiers identifiers;
  std::string parameters;
  const auto add = [&](const sdlc_parameter &parameter, bool isResult) {
    parameters += fmt::format(
        ",\n    /* {}: {}{} */\n    {}", isResult ? "result" : "input", program::describe(parameter),
        parameter.default_text != nullptr ? ", on the command line " + quoted(parameter.default_text) + " by default"
                                          : "",
        declaration(parameter, identifiers.make(parameter.name, isResult), isResult, blocks));
  };
  for (const sdlc_parameter &input : rt::inputsOf(kernel))
    add(input, false);
  for (const sdlc_parameter &output : rt::outputsOf(kernel))
    add(output, true);
  return fmt::format("int {}(\n    sdlc_context *context{});\n", functionName(kernel, blocks), parameters);
}

/// Defines `description`. Its symbols are renamed, since `sdlc run` takes kernels whose names C cannot spell.
std::string description(const sdlc_kernel &kernel, const CompileOptions &options) {
  return fmt::format(R"(#include "runtime/api/kernel.h"
#include "sdlc/blocks.h"
void schedule(void) __asm__("sdlc_schedule_" {0});
extern const char model[] __asm__("sdlc_model_" {0});
extern const char image[] __asm__("sdlc_image_" {0}), sdlc_gpu_offload[];
{1}{2}static const sdlc_kernel description = {{
  SDLC_LAYOUT_VERSION, {3}, {0}, {4}, {5}, inputs, outputs, schedule, {6}, {7},
  .option_count = {8}, .options = options, .progress = {9}{10}}};
)",
                     quoted(kernel.name), table("inputs", rt::inputsOf(kernel)),
                     table("outputs", rt::outputsOf(kernel)) + optionTable(kernel), kernel.x86_level,
                     kernel.input_count, kernel.output_count, kernel.s_step, options.mpi ? "model" : "0",
                     kernel.option_count, kernel.progress,
                     options.isGpu() ? ", .image = image, .offload = sdlc_gpu_offload" : "");
}

std::string definition(const sdlc_kernel &kernel, bool mpi, bool blocks) {
  std::string parameters, inputs, outputs;
  for (int k = 0; k < kernel.input_count; ++k) {
    parameters += ", " + declaration(kernel.inputs[k], fmt::format("in{}", k), false, blocks);
    inputs += fmt::format("{}in{}, ", isByValue(kernel.inputs[k]) ? "&" : "", k);
  }
  for (int k = 0; k < kernel.output_count; ++k) {
    parameters += ", " + declaration(kernel.outputs[k], fmt::format("out{}", k), true, blocks);
    outputs += fmt::format("out{}, ", k);
  }
  return fmt::format(R"(int {}(sdlc_context *context{}) {{
  const void *const arguments[] = {{{}0}};
  void *const results[] = {{{}0}};
  return sdlc_{}invoke(context, &description, arguments, results{});
}}
)",
                     functionName(kernel, blocks), parameters, inputs, outputs, mpi ? "mpi_" : "",
                     mpi ? fmt::format(", {}", blocks) : "");
}

} // namespace

bool isCName(const std::string &name) { return !name.empty() && std::ranges::all_of(name, isWordCharacter); }

std::string headerSource(const sdlc_kernel &kernel, bool mpi) {
  const std::string onRanks =
      "\n/* The same on each rank's blocks. All ranks of the context call either function together. */\n" +
      prototype(kernel, true);
  return fmt::format(R"({1}
#ifndef SDLC_KERNEL_{0}_H
#define SDLC_KERNEL_{0}_H

#include "sdlc/{2}.h"

#ifdef __cplusplus
extern "C" {{
#endif

/* Returns SDLC_OK, or another status with a message in sdlc_last_error(context).
 * A zeroed DLManagedTensor receives a new array: call its deleter when done. Otherwise its dl_tensor describes your
 * own buffer. A null result is discarded. */
{3}{4}
#ifdef __cplusplus
}}
#endif

#endif
)",
                     kernel.name, kHeaderMark, mpi ? "blocks" : "runtime", prototype(kernel, false),
                     mpi ? onRanks : "");
}

std::string glueSource(const sdlc_kernel &kernel, const CompileOptions &options) {
  const bool mpi = options.mpi;
  return description(kernel, options) + definition(kernel, mpi, false) + (mpi ? definition(kernel, mpi, true) : "");
}

std::string programSource(const sdlc_kernel &kernel, const CompileOptions &options) {
  return fmt::format("{}int main(int argc, char **argv) {{ return sdlc_{}program_main(&description, argc, argv); }}\n",
                     description(kernel, options), options.mpi ? "mpi_" : "");
}

} // namespace sdlc::tool
