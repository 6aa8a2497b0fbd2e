//===- Driver.cpp - Running a host with Poly loaded -----------------------===//
//
// Options reach the plugin through POLY_OPTIONS. Unlike -mllvm that works in
// rustc, and does not upset the assembler or draw a warning from a link.
//
//===----------------------------------------------------------------------===//

#include "Driver.h"
#include "Arguments.h"
#include "Paths.h"
#include "Process.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/xxhash.h"

#include <cstdlib>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;
using namespace poly;

std::string poly::installedFile(StringRef Self, StringRef Relative) {
  return (sys::path::parent_path(sys::path::parent_path(Self)) + "/" + Relative)
      .str();
}

static void addLinkerWords(Family F, ArrayRef<StringRef> Given, Words &Added) {
  for (StringRef Word : Given) {
    if (F == Family::Rustc)
      append_values(Added, "-C", "link-arg=-Xlinker", "-C",
                    "link-arg=" + Word.str());
    else
      append_values(Added, "-Xlinker", Word.str());
  }
}

/// Links libomp by name, because -fopenmp would turn the user's pragmas on.
static Error addOpenMP(Family F, Words &Added) {
  std::string Library = std::string(LLVMLibraryDir) + "/libomp.so";
  if (!sys::fs::exists(Library))
    return createStringError("the openmp target needs '" + Library +
                             "'; install libomp-22-dev, or use "
                             "--poly-target=cpu");
  addLinkerWords(F, {Library, "-rpath", LLVMLibraryDir}, Added);
  return Error::success();
}

/// The archive may come before the code that needs it, so its entries are
/// named.
static Error addGpuLibrary(Family F, StringRef Self, poly::Target Where,
                           Words &Added) {
  std::string Library = installedFile(Self, "lib/libPolyGpu.a");
  if (!sys::fs::exists(Library))
    return createStringError("cannot find '" + Library +
                             "'; run 'make' in Poly's folder");
  addLinkerWords(F,
                 {"-upolyGpuOpen",
                  Where == Target::Gpu ? "-upolyGpuCuda" : "-upolyGpuEmulator",
                  Library, "-ldl", "-lpthread"},
                 Added);
  return Error::success();
}

/// The library parks the workers when it is loaded, so even a program without a
/// region needs it.
static Error addMpiLibrary(Family F, StringRef Self,
                           ArrayRef<std::string> Given, Words &Added) {
  for (StringRef Word : Given)
    if (is_contained({"-lmpi", "-lmpich"}, Word))
      return createStringError("'" + Word +
                               "' links MPI, but --poly-target=mpi is for "
                               "programs that do not use MPI themselves; use "
                               "--poly-target=openmp");
  std::string Library = installedFile(Self, "lib/libPolyMpi.so");
  if (!sys::fs::exists(Library))
    return createStringError("cannot find '" + Library +
                             "'; install libopenmpi-dev or libmpich-dev, and "
                             "run 'make' in Poly's folder");
  addLinkerWords(F,
                 {"--push-state", "--no-as-needed", Library, "--pop-state",
                  "-rpath", sys::path::parent_path(Library)},
                 Added);
  return addOpenMP(F, Added);
}

static Error addRustcPlugin(const HostProgram &Rustc, std::string Plugin,
                            Words &Added) {
  // rustc splits the plugin's path at spaces, so hand it an open file instead.
  if (any_of(Plugin, isSpace)) {
    int File = open(Plugin.c_str(), O_RDONLY);
    if (File < 0)
      return createFileError(Plugin, errnoAsErrorCode());
    Plugin = "/proc/self/fd/" + std::to_string(File);
  }
  Added.push_back("-Zllvm-plugins=" + Plugin);

  // Let a stable rustc take that option, but give the code that it compiles no
  // unstable feature: build scripts probe for those.
  if (!Rustc.IsNightly && sys::Process::GetEnv("RUSTC_BOOTSTRAP") != "1") {
    setenv("RUSTC_BOOTSTRAP", "1", /*overwrite=*/1);
    Added.emplace_back("-Zallow-features=");
  }
  return Error::success();
}

/// Only lld loads a plugin. Under another linker the link still works, and Poly
/// has run on each file alone.
static void addLinkerPlugin(ArrayRef<std::string> Given,
                            const std::string &Plugin, Words &Added) {
  StringRef Linker = chosenLinker(Given);
  if (Linker.empty() && usesLto(Given) &&
      sys::fs::exists(Twine(LLVMToolsDir) + "/ld.lld"))
    Added.push_back("-fuse-ld=" + (Linker = "lld").str());
  if (Linker.contains("lld"))
    addLinkerWords(Family::Clang, {"--load-pass-plugin=" + Plugin}, Added);
}

/// What the link of code for the target in \p Args needs.
static Error addLinkArguments(Family F, StringRef Self,
                              const std::string &Plugin, const Arguments &Args,
                              Words &Added) {
  if (F == Family::Clang)
    addLinkerPlugin(Args.Expanded, Plugin, Added);
  if (Args.Opts.Target == Target::OpenMP)
    return addOpenMP(F, Added);
  if (isGpu(Args.Opts.Target))
    return addGpuLibrary(F, Self, Args.Opts.Target, Added);
  return Error::success();
}

/// Stands for all that decides the code and is in no command line.
static std::string stampOf(const std::string &Plugin, const Options &Opts) {
  std::string All = joinOptions(Opts.Arguments) + contentsOf(Plugin);
  if (sys::fs::is_regular_file(Opts.ScheduleFile))
    All += contentsOf(Opts.ScheduleFile);
  return utohexstr(xxh3_64bits(All));
}

/// ccache hashes the preprocessor's output, so this puts a line marker there
/// that holds the stamp. As it names no real file, ccache also gives up its
/// direct mode, in which it would not run the driver at all.
static Error addStampForCcache(const std::string &Stamp, Words &Command) {
  std::string Marker = "# 1 \"poly-" + Stamp + "\"\n";
  int File = memfd_create("poly", 0);
  if (File < 0 || write(File, Marker.data(), Marker.size()) < 0)
    return createFileError("the stamp for ccache", errnoAsErrorCode());
  append_values(Command, "-Xclang", "-include", "-Xclang",
                "/proc/self/fd/" + std::to_string(File));
  return Error::success();
}

/// By default rustc joins its codegen units in a ThinLTO link of its own, and
/// only there is all of a nest inlined. But it drops that link's remarks.
static void waitForInlining(ArrayRef<std::string> Given, Words &Added) {
  auto Mentions = [&](StringRef Option) {
    return any_of(Given, [&](StringRef Word) {
      return Word.starts_with(Option) || Word.starts_with("-C" + Option.str());
    });
  };
  if (Mentions("remark"))
    Added.emplace_back("-Ccodegen-units=1");
  else if (!Mentions("lto") && !Mentions("linker-plugin-lto"))
    setenv("POLY_RUNS_IN_LINK", "1", /*overwrite=*/1);
}

/// What goes before the user's arguments.
static Expected<Words> addedArguments(Family F, Role R, StringRef Self,
                                      const HostProgram &Program,
                                      const std::string &Plugin,
                                      const Arguments &Args) {
  Words Added;
  bool Links = false;
  switch (F) {
  case Family::Opt:
    Added.push_back("-load-pass-plugin=" + Plugin);
    if (R == Role::Driver && !optHasPipeline(Args.Expanded))
      Added.emplace_back("-passes=poly");
    break;
  case Family::Clang:
    if (none_of(Args.Expanded, loadsPoly))
      Added.push_back("-fpass-plugin=" + Plugin);
    Links = clangLinks(Args.Expanded);
    break;
  case Family::Rustc:
    if (Error Failure = addRustcPlugin(Program, Plugin, Added))
      return Failure;
    // By default rustc joins its codegen units in a ThinLTO link of its own,
    // and only there is all of a nest inlined.
    if (none_of(Args.Expanded, [](StringRef A) { return A.contains("lto"); }))
      setenv("POLY_RUNS_IN_LINK", "1", /*overwrite=*/1);
    waitForInlining(Args.Expanded, Added);
    Links = true; // rustc ignores link arguments that it does not need.
    break;
  }
  if (Links)
    if (Error Failure = addLinkArguments(F, Self, Plugin, Args, Added))
      return Failure;
  if (Links && Args.Opts.Target == Target::Mpi)
    if (Error Failure = addMpiLibrary(F, Self, Args.Expanded, Added))
      return Failure;
  return Added;
}

static void exportOptions(Role R, ArrayRef<std::string> Taken) {
  Words All;
  if (R == Role::Driver)
    All.emplace_back("-enable-poly");
  if (std::optional<std::string> Old = sys::Process::GetEnv("POLY_OPTIONS"))
    All.push_back(*Old);
  if (!Taken.empty())
    All.push_back(joinOptions(Taken));
  setenv("POLY_OPTIONS", join(All, " ").c_str(), /*overwrite=*/1);
}

static Error execute(Words Command) {
  std::vector<char *> Pointers;
  for (std::string &Word : Command)
    Pointers.push_back(Word.data());
  Pointers.push_back(nullptr);
  execv(Pointers[0], Pointers.data());
  return createFileError(Command[0], errnoAsErrorCode());
}

static Expected<std::string> findPlugin(StringRef Self) {
  std::string Plugin = installedFile(Self, "lib/libPoly.so");
  if (!sys::fs::exists(Plugin))
    return createStringError("cannot find '" + Plugin +
                             "'; run 'make' in Poly's folder");
  return Plugin;
}

Error poly::printFlags(StringRef Self, ArrayRef<const char *> Given) {
  Expected<Arguments> Args = readArguments(Family::Clang, Given);
  if (!Args)
    return Args.takeError();
  std::string Plugin;
  if (Error Failure = findPlugin(Self).moveInto(Plugin))
    return Failure;
  Words Flags;
  if (is_contained(Args->Expanded, "--link")) {
    if (Error Failure =
            addLinkArguments(Family::Clang, Self, Plugin, *Args, Flags))
      return Failure;
  } else if (!Args->Expanded.empty()) {
    return createStringError("'poly flags' takes --poly-NAME options, and "
                             "--link before the flags of a link");
  } else {
    Flags = {"-fpass-plugin=" + Plugin, "-mllvm", "-enable-poly"};
    for (StringRef Option : Args->Opts.Arguments)
      append_values(Flags, "-mllvm", "-" + Option.ltrim('-').str());
    append_values(Flags, "-mllvm",
                  "-poly-stamp=" + stampOf(Plugin, Args->Opts));
  }
  outs() << joinOptions(Flags) << '\n';
  return Error::success();
}

Error poly::runHost(const Host &H, Role R, StringRef Self,
                    ArrayRef<const char *> Given) {
  // rustup's "+toolchain" and clang's "-cc1" count only in first place.
  StringRef First = Given.empty() ? "" : Given.front();
  StringRef Toolchain;
  if (H.Family == Family::Rustc && First.starts_with("+"))
    Toolchain = Given.consume_front();
  bool IsInternalTool = First.starts_with("-cc1") || First == "-fc1";

  Expected<Arguments> Args = readArguments(H.Family, Given);
  if (!Args)
    return Args.takeError();
  Expected<HostProgram> Program = findProgram(H, Self, Toolchain);
  if (!Program)
    return Program.takeError();
  std::string Plugin;
  if (Error Failure = findPlugin(Self).moveInto(Plugin))
    return Failure;

  Words Command = {Program->Path};
  if (!Toolchain.empty())
    Command.push_back(Toolchain.str());
  if (!IsInternalTool) {
    Expected<Words> Added =
        addedArguments(H.Family, R, Self, *Program, Plugin, *Args);
    if (!Added)
      return Added.takeError();
    append_range(Command, *Added);
    // ccache sets this for the compilers that it runs.
    if (H.Name.starts_with("clang") && is_contained(Args->Expanded, "-E") &&
        sys::Process::GetEnv("CCACHE_DISABLE"))
      if (Error Failure =
              addStampForCcache(stampOf(Plugin, Args->Opts), Command))
        return Failure;
  }
  append_range(Command, Args->Passed);
  // The options go into the bitcode, by which ThinLTO's cache knows it.
  if (R == Role::Driver && usesLto(Args->Expanded))
    Args->Taken.push_back("--poly-stamp=" + stampOf(Plugin, Args->Opts));
  exportOptions(R, Args->Taken);
  return execute(std::move(Command));
}
