//===- Arguments.cpp - What a driver reads from its arguments -------------===//

#include "Arguments.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;
using namespace poly;

/// rustc's response files hold one argument on each line, without quoting.
static void tokenizeLines(StringRef Text, StringSaver &Saver,
                          SmallVectorImpl<const char *> &Words, bool) {
  while (!Text.empty()) {
    auto [Line, Rest] = Text.split('\n');
    Words.push_back(Saver.save(Line.rtrim('\r')).data());
    Text = Rest;
  }
}

/// The arguments in a response file, or else \p Argument itself. A pipe is left
/// unread, and a bad file is left for the host to report.
static std::vector<std::string> expand(Family F, const char *Argument) {
  if (Argument[0] != '@' || !sys::fs::is_regular_file(Argument + 1))
    return {Argument};
  BumpPtrAllocator Allocator;
  cl::ExpansionContext Context(Allocator, F == Family::Rustc
                                              ? tokenizeLines
                                              : cl::TokenizeGNUCommandLine);
  SmallVector<const char *> Words = {Argument};
  if (errorToBool(Context.expandResponseFiles(Words)))
    return {Argument};
  return {Words.begin(), Words.end()};
}

bool poly::takesValue(StringRef Option) {
  return is_contained({"-o", "-x", "-mllvm", "-Xclang", "-Xflang", "-Xlinker",
                       "-Xassembler", "-Xpreprocessor", "-MF", "-MT", "-MQ",
                       "-include", "-include-pch", "-imacros", "--config"},
                      Option);
}

Expected<Arguments> poly::readArguments(Family F,
                                        ArrayRef<const char *> Given) {
  Arguments Args;
  std::vector<std::string> HostFlags;
  std::string Previous;
  for (const char *Argument : Given) {
    size_t TakenBefore = Args.Taken.size();
    std::vector<std::string> Kept;
    for (const std::string &Word : expand(F, Argument)) {
      bool IsValue = takesValue(Previous);
      if (!IsValue && StringRef(Word).starts_with("--poly-")) {
        Args.Taken.push_back(Word);
        continue;
      }
      bool ReachesLLVM = F == Family::Opt ? !IsValue : Previous == "-mllvm";
      if (ReachesLLVM && isPolyOption(Word) && StringRef(Word).contains('='))
        HostFlags.push_back(Word);
      Kept.push_back(Word);
      Previous = IsValue ? "" : Word;
    }
    append_range(Args.Expanded, Kept);
    // A response file may be too long for a command line, so keep it if we can.
    if (Args.Taken.size() == TakenBefore)
      Args.Passed.emplace_back(Argument);
    else
      append_range(Args.Passed, Kept);
  }

  if (Error Failure = applyEnvironment(Args.Opts))
    return Failure;
  for (const std::string &Option : concat<std::string>(Args.Taken, HostFlags))
    if (Error Failure = applyOption(Args.Opts, Option))
      return Failure;
  return Args;
}

bool poly::loadsPoly(StringRef Word) {
  return Word.starts_with("-fpass-plugin=") && Word.ends_with("libPoly.so");
}

bool poly::usesLto(ArrayRef<std::string> Args) {
  for (StringRef Word : reverse(Args))
    if (Word == "-fno-lto" || Word.split('=').first == "-flto")
      return Word != "-fno-lto";
  return false;
}

StringRef poly::chosenLinker(ArrayRef<std::string> Args) {
  for (StringRef Option : {"--ld-path=", "-fuse-ld="})
    for (StringRef Word : reverse(Args))
      if (Word.consume_front(Option))
        return sys::path::filename(Word);
  return "";
}

static bool isHeader(StringRef File, StringRef Language) {
  if (Language != "none")
    return Language.ends_with("-header");
  return is_contained({".h", ".hh", ".hpp", ".hxx", ".H"},
                      sys::path::extension(File));
}

bool poly::clangLinks(ArrayRef<std::string> Args) {
  bool HasInput = false;
  StringRef Language = "none";
  for (size_t I = 0; I < Args.size(); ++I) {
    StringRef Word = Args[I];
    if (is_contained({"-c", "-S", "-E", "-M", "-MM", "-r", "-fsyntax-only",
                      "-emit-ast", "--analyze", "--precompile",
                      "--emit-static-lib"},
                     Word))
      return false;
    if (takesValue(Word) && I + 1 < Args.size()) {
      ++I;
      if (Word == "-x")
        Language = Args[I];
    } else if (Word.starts_with("-x")) {
      Language = Word.drop_front(2);
    } else if (Word.starts_with("-l") || Word.starts_with("-Wl,") ||
               Word.starts_with("@")) {
      HasInput = true;
    } else if (Word == "-" ||
               (sys::fs::exists(Word) && !sys::fs::is_directory(Word))) {
      HasInput |= !isHeader(Word, Language);
    }
  }
  return HasInput;
}

bool poly::optHasPipeline(ArrayRef<std::string> Args) {
  return any_of(Args, [](StringRef Word) {
    return Word.starts_with("-") &&
           is_contained({"passes", "p", "O0", "O1", "O2", "O3", "Os", "Oz"},
                        Word.ltrim('-').split('=').first);
  });
}
