//===- HostFlags.cpp - The options as flags of the host -------------------===//
//
// Registers each row of the options table with LLVM's command line, which
// hosts fill from -mllvm. Values are kept as text, so that a flag and
// POLY_OPTIONS go through the same parser and get the same messages.
//
//===----------------------------------------------------------------------===//

#include "poly/Support/Options.h"

#include "llvm/Support/CommandLine.h"

#include <deque>

using namespace llvm;
using namespace poly;

namespace {

struct HostFlags {
  HostFlags() {
    for (const OptionInfo &Info : optionTable())
      Flags.emplace_back(Info.Name, cl::desc(Info.Help),
                         cl::value_desc(Info.ValueName), cl::ValueOptional,
                         cl::cat(Category));
  }

  cl::OptionCategory Category{"Poly options"};
  // LLVM keeps each flag's address, so they must not move.
  std::deque<cl::list<std::string>> Flags;
};

} // namespace

static HostFlags Host;

Expected<Options> poly::readOptions(Options Defaults) {
  if (Error Failure = applyEnvironment(Defaults))
    return Failure;
  for (const cl::list<std::string> &Flag : Host.Flags)
    for (const std::string &Value : Flag) {
      std::string Argument = "-" + Flag.ArgStr.str();
      if (!Value.empty())
        Argument += "=" + Value;
      if (Error Failure = applyOption(Defaults, Argument))
        return Failure;
    }
  return Defaults;
}
