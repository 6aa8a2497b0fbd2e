//===- WriteSchedule.cpp - From a schedule to YAML ------------------------===//

#include "poly/Support/ScheduleFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/YAMLParser.h"

using namespace llvm;
using namespace poly;

static std::string scalar(StringRef Text) {
  auto IsPlain = [](char C) { return isAlnum(C) || C == '_' || C == '.'; };
  if (!Text.empty() && all_of(Text, IsPlain))
    return Text.str();
  return '"' + yaml::escape(Text, /*EscapePrintable=*/false) + '"';
}

static std::string comment(StringRef Text) {
  std::string Line = Text.empty() ? "" : "  # " + Text.str();
  std::ranges::replace_if(Line, [](char C) { return !isPrint(C); }, '?');
  return Line;
}

static std::string text(int64_t Number) { return itostr(Number); }

static std::string text(const Names &List) {
  return "[" + join(List, ", ") + "]";
}

template <typename Value>
static std::string text(const std::map<std::string, Value> &Map) {
  Names Items;
  for (const auto &[Key, Item] : Map)
    Items.push_back(Key + ": " + text(Item));
  return "{" + join(Items, ", ") + "}";
}

static std::string loopsOrNone(const Names &Loops) {
  return Loops.empty() ? "none" : Loops.size() == 1 ? Loops[0] : text(Loops);
}

Names poly::entriesOf(const NestSchedule &Nest) {
  Names Entries;
  auto Add = [&](StringRef Key, StringRef Value) {
    Entries.push_back((Key + ": " + Value).str());
  };
  auto AddAny = [&](StringRef Key, const auto &Items) {
    if (!Items.empty())
      Add(Key, text(Items));
  };
  AddAny("fuse", Nest.Fuse);
  if (!Nest.Lead.empty())
    Add("lead", Nest.Lead);
  if (Nest.Scheduler)
    Add("scheduler", name(*Nest.Scheduler));
  if (!Nest.Isl.empty())
    Add("isl", scalar(Nest.Isl));
  AddAny("shift", Nest.Shift);
  AddAny("skew", Nest.Skew);
  AddAny("reverse", Nest.Reverse);
  AddAny("interchange", Nest.Interchange);
  if (Nest.Shape)
    Add("shape", name(*Nest.Shape));
  AddAny("tile", Nest.Tile);
  AddAny("unroll-and-jam", Nest.Jam);
  if (Nest.Vectorize)
    Add("vectorize", loopsOrNone(*Nest.Vectorize));
  if (Nest.Parallelize)
    Add("parallelize", loopsOrNone(*Nest.Parallelize));
  if (Nest.Pack)
    Add("pack", toStringRef(*Nest.Pack));
  return Entries;
}

static void print(raw_ostream &OS, const RegionSchedule &Region) {
  OS << "  - function: " << scalar(Region.Function) << comment(Region.Comment)
     << '\n';
  if (!Region.File.empty())
    OS << "    file: " << scalar(Region.File) << '\n';
  if (Region.Loop)
    OS << "    first-loop: " << Region.Loop << '\n';
  if (!Region.Fingerprint.empty())
    OS << "    fingerprint: " << scalar(Region.Fingerprint) << '\n';
  if (!Region.Loops.empty()) {
    OS << "    loops:";
    for (const NamedLoops &Named : Region.Loops) {
      if (!Named.Statement.empty())
        OS << "\n      " << Named.Statement << ':';
      OS << ' ' << text(Named.Loops) << comment(Named.Comment);
    }
    OS << '\n';
  }
  if (Region.Nests.size() > 1)
    OS << "    distribute:\n";
  for (const NestSchedule &Nest : Region.Nests)
    for (auto [Place, Entry] : enumerate(entriesOf(Nest)))
      OS << (Region.Nests.size() == 1 ? "    "
             : Place                  ? "        "
                                      : "      - ")
         << Entry << '\n';
}

std::string poly::toText(ArrayRef<RegionSchedule> Regions) {
  std::string Text = "version: 1\nregions:\n";
  raw_string_ostream OS(Text);
  for (const RegionSchedule &Region : Regions)
    print(OS, Region);
  return Text;
}
