//===- ShowText.cpp - Reports as text -------------------------------------===//

#include "Process.h"
#include "Show.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace llvm;
using namespace poly;

std::vector<SourceLine> poly::sourceOf(const NestReport &Nest) {
  constexpr int64_t Head = 24, Tail = 4;
  std::vector<SourceLine> Lines;
  std::string File = contentsOf(Nest.File);
  if (File.empty())
    return Lines;
  int64_t Number = 0;
  for (StringRef Text : split(File, '\n')) {
    ++Number;
    if (Number < Nest.FirstLine || Number > Nest.LastLine)
      continue;
    if (Number < Nest.FirstLine + Head || Number > Nest.LastLine - Tail ||
        Number == Nest.CulpritLine)
      Lines.push_back({Number, json::isUTF8(Text)
                                   ? Text.rtrim().str()
                                   : json::fixUTF8(Text.rtrim())});
    else if (Lines.back().Number)
      Lines.push_back({0, "..."});
  }
  return Lines;
}

std::string poly::placeOf(const NestReport &Nest) {
  StringRef File = Nest.File;
  if (SmallString<128> Here; !sys::fs::current_path(Here))
    File.consume_front((Here + "/").str());
  if (Nest.LastLine == Nest.FirstLine)
    return formatv("{0}:{1}", File, Nest.FirstLine);
  return formatv("{0}:{1}-{2}", File, Nest.FirstLine, Nest.LastLine);
}

std::string poly::tally(ArrayRef<NestReport> Nests) {
  size_t All =
      Nests.size() - count_if(Nests, std::mem_fn(&NestReport::IsSingle));
  return formatv("{0} of {1} {2} optimized",
                 count_if(Nests, std::mem_fn(&NestReport::IsOptimized)), All,
                 All == 1 ? "nest" : "nests");
}

static void print(raw_ostream &OS, const NestReport &Nest) {
  OS << placeOf(Nest) << ": " << Nest.Function << ": "
     << (Nest.IsOptimized ? "optimized: " : "not optimized: ") << Nest.Summary
     << '\n';
  if (Nest.IsSingle)
    return;
  for (const SourceLine &Line : sourceOf(Nest))
    OS << formatv("{0} {1,5} | {2}\n",
                  Line.Number && Line.Number == Nest.CulpritLine ? '>' : ' ',
                  Line.Number ? itostr(Line.Number) : "", Line.Text);
  if (!Nest.Advice.empty())
    OS << "  Suggestion: " << Nest.Advice << ".\n";
  for (const std::string &Note : Nest.Notes)
    OS << "  Note: " << Note << ".\n";
  if (!Nest.Loops.empty()) {
    OS << "  The new loops:\n";
    for (StringRef Line : split(StringRef(Nest.Loops).rtrim(), '\n'))
      OS << "    " << Line << '\n';
  }
  if (!Nest.Fallbacks.empty())
    OS << "  The guard runs the original loops if:\n";
  for (const std::string &Case : Nest.Fallbacks)
    OS << "    - " << Case << '\n';
}

std::string poly::asText(ArrayRef<NestReport> Nests) {
  std::string Text;
  raw_string_ostream OS(Text);
  for (const NestReport &Nest : Nests) {
    print(OS, Nest);
    OS << '\n';
  }
  OS << tally(Nests) << ".\n";
  // A terminal would obey control characters in the source.
  std::ranges::replace_if(
      Text, [](unsigned char C) { return C < ' ' && C != '\n' && C != '\t'; },
      '?');
  return Text;
}
