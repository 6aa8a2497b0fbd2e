//===- CompileCommands.cpp - Compiling again, only to look ----------------===//

#include "CompileCommands.h"
#include "Arguments.h"
#include "Driver.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;
using namespace poly;

namespace poly {
static bool fromJSON(const json::Value &Given, CompileCommand &C,
                     json::Path Where) {
  json::ObjectMapper Fields(Given, Where);
  std::string Line;
  if (!Fields || !Fields.map("directory", C.Folder) ||
      !Fields.map("file", C.File) || !Fields.mapOptional("command", Line) ||
      !Fields.mapOptional("arguments", C.Arguments))
    return false;
  if (C.Arguments.empty()) {
    BumpPtrAllocator Allocator;
    StringSaver Saver(Allocator);
    SmallVector<const char *> Split;
    cl::TokenizeGNUCommandLine(Line, Saver, Split);
    C.Arguments.assign(Split.begin(), Split.end());
  }
  if (C.Arguments.empty())
    Where.report("expected a command");
  return !C.Arguments.empty();
}
} // namespace poly

Expected<std::vector<CompileCommand>> poly::readDatabase(StringRef Path) {
  SmallString<128> File = Path;
  if (sys::fs::is_directory(File))
    sys::path::append(File, "compile_commands.json");
  if (!sys::fs::exists(File))
    return createStringError("cannot find '" + File +
                             "'; CMake writes it under "
                             "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON");
  std::string Text = contentsOf(File);
  StringRef Json = Text;
  Json.consume_front("\xEF\xBB\xBF");
  auto Commands = json::parse<std::vector<CompileCommand>>(Json);
  if (!Commands)
    return createFileError(File, Commands.takeError());
  if (std::error_code Failure = sys::fs::make_absolute(File))
    return createFileError(File, Failure);
  for (CompileCommand &C : *Commands) {
    SmallString<128> Folder(C.Folder), Source(C.File);
    sys::path::make_absolute(sys::path::parent_path(File), Folder);
    sys::path::make_absolute(Folder, Source);
    C.Folder = Folder.str();
    C.File = Source.str();
  }
  return Commands;
}

/// The host that stands in for a compiler such as x86_64-linux-gnu-g++-12.
static const Host *hostFor(StringRef Program) {
  static constexpr std::pair<StringRef, StringRef> Compilers[] = {
      {"clang++", "clang++"}, {"g++", "clang++"},    {"c++", "clang++"},
      {"clang", "clang"},     {"gcc", "clang"},      {"cc", "clang"},
      {"flang", "flang"},     {"gfortran", "flang"}, {"rustc", "rustc"},
      {"opt", "opt"}};
  for (StringRef Part : split(sys::path::filename(Program), '-'))
    for (auto [Name, Ours] : Compilers)
      if (Part == Name)
        return find_if(hosts(), [&](const Host &H) { return H.Name == Ours; });
  return nullptr;
}

/// Drops the options that are \p Names, with a value joined to them or after.
static void dropValued(Words &Args, ArrayRef<StringRef> Names) {
  Words Kept;
  for (size_t I = 0; I < Args.size(); ++I) {
    StringRef Word = Args[I];
    if (is_contained(Names, Word))
      ++I;
    else if (none_of(Names,
                     [&](StringRef Name) { return Word.starts_with(Name); }))
      Kept.push_back(Args[I]);
    if (takesValue(Word) && !is_contained(Names, Word) && I + 1 < Args.size())
      Kept.push_back(Args[++I]);
  }
  Args = std::move(Kept);
}

static bool isSource(StringRef Word) {
  return !Word.starts_with("-") &&
         is_contained({".c", ".cc", ".cpp", ".cxx", ".c++", ".i", ".ii", ".ll",
                       ".f", ".for", ".f90", ".f95", ".f03", ".f08"},
                      sys::path::extension(Word).lower());
}

/// One compile for each source, unless a link may bring nests together.
static std::vector<Words> forClang(Words Args, const std::string &Output) {
  dropValued(Args,
             {"-o", "-MF", "-MT", "-MQ", "-MJ", "--serialize-diagnostics"});
  erase_if(Args, [](StringRef Word) {
    return is_contained({"-MD", "-MMD", "-MP"}, Word) ||
           Word.starts_with("-Wp,-M") || Word.starts_with("-save-temps") ||
           Word.contains("-prefix-map=") || loadsPoly(Word);
  });
  append_values(Args, "-g", "-Qunused-arguments", "-o", Output);
  if (usesLto(Args) && clangLinks(Args))
    return {Args};
  Args.emplace_back("-c");
  auto IsInput = [&](size_t I) {
    return isSource(Args[I]) && !takesValue(Args[I - 1]);
  };
  std::vector<Words> Commands;
  for (size_t Own : make_filter_range(seq<size_t>(1, Args.size()), IsInput)) {
    Words &Alone = Commands.emplace_back();
    for (size_t I : seq(Args.size()))
      if (I == 0 || I == Own || !IsInput(I))
        Alone.push_back(Args[I]);
  }
  if (Commands.empty())
    Commands.push_back(Args);
  return Commands;
}

Expected<std::vector<Words>> poly::forLooking(StringRef Self, Words Given,
                                              const std::string &Output) {
  while (Given.size() > 1 && is_contained({"ccache", "sccache", "distcc"},
                                          sys::path::filename(Given.front())))
    Given.erase(Given.begin());
  const Host *H = hostFor(Given.front());
  if (!H)
    return std::vector<Words>{Given};

  SmallVector<const char *> Pointers;
  for (const std::string &Word : drop_begin(Given))
    Pointers.push_back(Word.c_str());
  Expected<Arguments> Read = readArguments(H->Family, Pointers);
  if (!Read)
    return Read.takeError();
  Words Args{installedFile(Self, "bin/poly-" + H->Name.str())};
  append_range(Args, concat<std::string>(Read->Expanded, Read->Taken));
  switch (H->Family) {
  case Family::Clang:
    return forClang(std::move(Args), Output);
  case Family::Opt:
    dropValued(Args, {"-load-pass-plugin", "--load-pass-plugin"});
    if (auto Old = find(Args, "-o"); Args.end() - Old > 1)
      Args.erase(Old, Old + 2);
    append_values(Args, "-o", Output);
    break;
  case Family::Rustc:
    dropValued(Args, {"-o", "--out-dir", "--emit", "-Cincremental="});
    erase(Args, "-g");
    append_values(Args, "-Cdebuginfo=2", "--out-dir", Output + ".d");
    break;
  }
  return std::vector<Words>{Args};
}
