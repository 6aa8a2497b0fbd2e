//===- Host.cpp - Finding a host and checking its version -----------------===//

#include "Host.h"
#include "Paths.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace llvm;
using namespace poly;

static constexpr Host Hosts[] = {
    {"opt", Family::Opt, "POLY_OPT", "llvm-22"},
    {"clang", Family::Clang, "POLY_CLANG", "clang-22"},
    {"clang++", Family::Clang, "POLY_CLANGXX", "clang-22"},
    {"flang", Family::Clang, "POLY_FLANG", "flang-22"},
    {"rustc", Family::Rustc, "POLY_RUSTC", "Rust 1.95"},
};

ArrayRef<Host> poly::hosts() { return Hosts; }

static Error unusable(const Host &H, const Twine &Why) {
  return createStringError(
      formatv("{0}; install {1}, or set {2} to a {3} built on LLVM {4}",
              Why.str(), H.Provider, H.Variable, H.Name, LLVM_VERSION_MAJOR));
}

/// What \p Command prints on standard output.
static Expected<std::string> outputOf(ArrayRef<StringRef> Command) {
  SmallString<128> File;
  if (std::error_code Failure =
          sys::fs::createTemporaryFile("poly-version", "txt", File))
    return createStringError("cannot make a temporary file (" +
                             Failure.message() + "); check TMPDIR");
  FileRemover Remover(File);
  sys::ExecuteAndWait(Command[0], Command, std::nullopt,
                      {StringRef(), File.str(), std::nullopt});
  ErrorOr<std::unique_ptr<MemoryBuffer>> Text = MemoryBuffer::getFile(File);
  if (!Text)
    return createFileError(File, Text.getError());
  return (*Text)->getBuffer().str();
}

/// The major version in "clang version 22.1.8" or "LLVM version: 22.1.2".
static std::optional<unsigned> majorVersion(StringRef Banner) {
  for (StringRef Lead : {"LLVM version", "lang version"}) {
    unsigned Major = 0;
    if (!Banner.split(Lead).second.ltrim(": ").consumeInteger(10, Major))
      return Major;
  }
  return std::nullopt;
}

Expected<HostProgram> poly::findProgram(const Host &H, StringRef Self,
                                        StringRef Toolchain, bool MustAsk) {
  std::string Name = sys::Process::GetEnv(H.Variable).value_or("");
  bool IsOurLLVM = Name.empty() && H.Family != Family::Rustc;
  if (Name.empty())
    Name = IsOurLLVM ? (Twine(LLVMToolsDir) + "/" + H.Name).str() : H.Name;

  ErrorOr<std::string> Path = sys::findProgramByName(Name);
  if (!Path || !sys::fs::can_execute(*Path))
    return unusable(H, "cannot find '" + Name + "'");
  if (sys::fs::equivalent(*Path, Self))
    return createStringError("'" + *Path + "' is this driver; set " +
                             H.Variable + " to the path of the real " + H.Name);
  if (IsOurLLVM && !MustAsk)
    return HostProgram{*Path};

  SmallVector<StringRef> Query = {*Path};
  if (!Toolchain.empty())
    Query.push_back(Toolchain);
  Query.push_back(H.Family == Family::Rustc ? "-vV" : "--version");
  Expected<std::string> Banner = outputOf(Query);
  if (!Banner)
    return Banner.takeError();
  std::optional<unsigned> Major = majorVersion(*Banner);
  if (!Major)
    return unusable(H, "'" + join(Query, " ") + "' names no LLVM version");
  if (*Major != LLVM_VERSION_MAJOR)
    return unusable(H, "'" + *Path + "' is built on LLVM " + Twine(*Major));
  return HostProgram{*Path, StringRef(*Banner).contains("-nightly")};
}
