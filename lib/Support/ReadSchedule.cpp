//===- ReadSchedule.cpp - From YAML to a schedule -------------------------===//

#include "poly/Support/ScheduleFile.h"
#include "poly/Support/Yaml.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace poly;

using Kind = YamlNode::Kind;

static constexpr int64_t MaxSkew = 64, MaxShift = 1024;

static Error expected(const YamlNode &N, const Twine &What) {
  std::string Subject = N.Key.empty() ? "this item" : "'" + N.Key + "'";
  std::string Given = N.Text.empty() ? "" : ", not '" + N.Text + "'";
  return badSchedule(N.Line, Subject + " must be " + What + Given);
}

static Error readText(const YamlNode &N, std::string &Value) {
  if (N.Text.empty())
    return expected(N, "text, in quotes if it holds brackets or braces");
  Value = N.Text;
  return Error::success();
}

template <typename Integer>
static Error readNumber(const YamlNode &N, int64_t Least, int64_t Most,
                        Integer &Value) {
  StringRef Text = N.Text;
  Text.consume_front("+");
  int64_t Number = 0;
  if (Text.getAsInteger(10, Number) || Number < Least || Number > Most)
    return expected(N, "a whole number from " + Twine(Least) + " to " +
                           Twine(Most));
  Value = Number;
  return Error::success();
}

static std::optional<bool> truthOf(const YamlNode &N) {
  std::string Text = StringRef(N.Text).lower();
  if (is_contained({"true", "yes", "on"}, Text))
    return true;
  if (is_contained({"false", "no", "off", "none"}, Text))
    return false;
  return std::nullopt;
}

/// One name will do for a list.
static Error readNames(const YamlNode &N, Names &Value) {
  for (const YamlNode &Item :
       N.K == Kind::List ? ArrayRef(N.Items) : ArrayRef(N)) {
    if (Item.Text.empty() ||
        !all_of(Item.Text, [](char C) { return isAlnum(C) || C == '_'; }))
      return expected(N, "a name, or a list of names such as [i, j]");
    Value.push_back(StringRef(Item.Text).lower());
  }
  return Error::success();
}

static Error readStatements(const YamlNode &N, Names &Value) {
  if (Error Fault = readNames(N, Value))
    return Fault;
  for (std::string &Name : Value)
    Name = StringRef(Name).upper();
  return Value.empty() ? expected(N, "a list of statements") : Error::success();
}

static Error readLoopsOrNone(const YamlNode &N, size_t Most,
                             std::optional<Names> &Value) {
  Value.emplace();
  if (StringRef(N.Text).equals_insensitive("none"))
    return Error::success();
  if (Error Fault = readNames(N, *Value))
    return Fault;
  if (Value->size() > Most)
    return expected(N, Most == 1 ? "one loop, or none"
                                 : "one loop, two for a wavefront, or none");
  return Error::success();
}

static Error readAmounts(const YamlNode &N, int64_t Least, int64_t Most,
                         Amounts &Value) {
  if (N.K != Kind::Map)
    return expected(N, "a number for each of some loops, such as {i: 4}");
  for (const YamlNode &Item : N.Items) {
    if (StringRef(Item.Key).contains(':'))
      return badSchedule(Item.Line,
                         "'" + Item.Key + "' lacks a space after the colon");
    if (Error Fault = readNumber(Item, Least, Most, Value[Item.Key]))
      return Fault;
  }
  return Error::success();
}

template <typename Enum>
static Error readChoice(const YamlNode &N, std::optional<Enum> &Value) {
  if (Error Advice = parseName(Value.emplace(), StringRef(N.Text).lower()))
    return badSchedule(N.Line, "there is no " + N.Key + " '" + N.Text + "'; " +
                                   toString(std::move(Advice)));
  if (Value == Enum::Auto)
    Value.reset();
  return Error::success();
}

static Error readShift(const YamlNode &N, NestSchedule &Nest) {
  if (N.K != Kind::Map)
    return expected(N,
                    "such as {S1: {i: 1}}, which runs S1 one step of i later");
  for (const YamlNode &Item : N.Items)
    if (Error Fault = readAmounts(Item, -MaxShift, MaxShift,
                                  Nest.Shift[StringRef(Item.Key).upper()]))
      return Fault;
  return Error::success();
}

static Error readSkew(const YamlNode &N, NestSchedule &Nest) {
  if (N.K != Kind::Map)
    return expected(N, "such as {j: {i: 2}}, which adds 2 * i to j");
  for (const YamlNode &Item : N.Items) {
    if (Error Fault = readAmounts(Item, -MaxSkew, MaxSkew, Nest.Skew[Item.Key]))
      return Fault;
    if (Nest.Skew[Item.Key].contains(Item.Key))
      return badSchedule(Item.Line, "a loop cannot be skewed by itself");
  }
  return Error::success();
}

namespace {
template <typename Value> struct Key {
  StringRef Name;
  Error (*Read)(const YamlNode &N, Value &V);
};
} // namespace

static constexpr Key<NestSchedule> NestKeys[] = {
    {"fuse", [](auto &N, auto &V) { return readStatements(N, V.Fuse); }},
    {"lead",
     [](auto &N, auto &V) {
       V.Lead = StringRef(N.Text).upper();
       return V.Lead.empty() ? expected(N, "a statement") : Error::success();
     }},
    {"scheduler", [](auto &N, auto &V) { return readChoice(N, V.Scheduler); }},
    {"isl", [](auto &N, auto &V) { return readText(N, V.Isl); }},
    {"shift", readShift},
    {"skew", readSkew},
    {"reverse", [](auto &N, auto &V) { return readNames(N, V.Reverse); }},
    {"interchange",
     [](auto &N, auto &V) { return readNames(N, V.Interchange); }},
    {"shape", [](auto &N, auto &V) { return readChoice(N, V.Shape); }},
    {"tile",
     [](auto &N, auto &V) {
       return readAmounts(N, 2, NestSchedule::MaxTile, V.Tile);
     }},
    {"unroll-and-jam",
     [](auto &N, auto &V) {
       return readAmounts(N, 1, NestSchedule::MaxCopies, V.Jam);
     }},
    {"vectorize",
     [](auto &N, auto &V) { return readLoopsOrNone(N, 1, V.Vectorize); }},
    {"parallelize",
     [](auto &N, auto &V) { return readLoopsOrNone(N, 2, V.Parallelize); }},
    {"pack", [](auto &N, auto &V) {
       V.Pack = truthOf(N);
       return V.Pack ? Error::success() : expected(N, "true or false");
     }}};

template <typename Value, size_t Count>
static const Key<Value> *findKey(const Key<Value> (&Keys)[Count],
                                 StringRef Name) {
  const auto *Found =
      find_if(Keys, [&](const Key<Value> &K) { return K.Name == Name; });
  return Found == std::end(Keys) ? nullptr : Found;
}

template <typename Value, size_t Count>
static SmallVector<StringRef> namesOf(const Key<Value> (&Keys)[Count]) {
  return to_vector(map_range(Keys, std::mem_fn(&Key<Value>::Name)));
}

static Error unknownKey(const YamlNode &N, ArrayRef<StringRef> Known) {
  for (unsigned Slips : {1, 2})
    for (StringRef Name : Known)
      if (Name.edit_distance(N.Key) <= Slips)
        return badSchedule(N.Line, "unknown key '" + N.Key +
                                       "'; did you mean '" + Name + "'?");
  return badSchedule(N.Line, "unknown key '" + N.Key +
                                 "'; here the keys are: " + join(Known, ", "));
}

static Error readNestKey(const YamlNode &N, NestSchedule &Nest) {
  const Key<NestSchedule> *Found = findKey(NestKeys, N.Key);
  if (!Found)
    return unknownKey(N, namesOf(NestKeys));
  Nest.Lines[N.Key] = N.Line;
  if (Error Fault = Found->Read(N, Nest))
    return Fault;
  if (Nest.Scheduler && !Nest.Isl.empty())
    return badSchedule(N.Line, "give 'scheduler' or 'isl', and not both");
  return Error::success();
}

/// A nest of which nothing more is asked may be just its statements.
static Error readNest(const YamlNode &N, NestSchedule &Nest) {
  Nest.Line = N.Line;
  if (N.K != Kind::Map)
    return readStatements(N, Nest.Fuse);
  for (const YamlNode &Item : N.Items)
    if (Error Fault = readNestKey(Item, Nest))
      return Fault;
  if (Nest.Fuse.empty())
    return badSchedule(N.Line, "the nest needs 'fuse', with its statements");
  return Error::success();
}

static Error readDistribution(const YamlNode &N, RegionSchedule &Region) {
  if (N.K != Kind::List)
    return expected(N, "a list of nests");
  for (const YamlNode &Item : N.Items)
    if (Error Fault = readNest(Item, Region.Nests.emplace_back()))
      return Fault;
  return Error::success();
}

static Error readLoops(const YamlNode &N, RegionSchedule &Region) {
  bool IsByStatement = N.K == Kind::Map;
  for (const YamlNode &Item : IsByStatement ? ArrayRef(N.Items) : ArrayRef(N)) {
    NamedLoops Named{IsByStatement ? StringRef(Item.Key).upper() : ""};
    Named.Line = Item.Line;
    if (Error Fault = readNames(Item, Named.Loops))
      return Fault;
    for (const std::string &Name : Named.Loops)
      if (llvm::count(Named.Loops, Name) > 1)
        return badSchedule(Item.Line, "two loops are named '" + Name + "'");
    Region.Loops.push_back(std::move(Named));
  }
  return Error::success();
}

static constexpr Key<RegionSchedule> RegionKeys[] = {
    {"function", [](auto &N, auto &V) { return readText(N, V.Function); }},
    {"file", [](auto &N, auto &V) { return readText(N, V.File); }},
    {"first-loop",
     [](auto &N, auto &V) { return readNumber(N, 1, INT32_MAX, V.Loop); }},
    {"fingerprint",
     [](auto &N, auto &V) { return readText(N, V.Fingerprint); }},
    {"loops", readLoops},
    {"distribute", readDistribution}};

/// A region that is not distributed holds the keys of its nest itself.
static Error readRegion(const YamlNode &N, RegionSchedule &Region) {
  Region.Line = N.Line;
  if (N.K != Kind::Map)
    return expected(N, "a region, which begins with 'function: NAME'");
  NestSchedule Whole{.Line = N.Line};
  for (const YamlNode &Item : N.Items) {
    const Key<RegionSchedule> *Found = findKey(RegionKeys, Item.Key);
    if (!Found && !findKey(NestKeys, Item.Key)) {
      SmallVector<StringRef> Known = namesOf(RegionKeys);
      Known.append(namesOf(NestKeys));
      return unknownKey(Item, Known);
    }
    if (Error Fault =
            Found ? Found->Read(Item, Region) : readNestKey(Item, Whole))
      return Fault;
  }
  if (Region.Function.empty())
    return badSchedule(N.Line, "the region needs a 'function'");
  if (Region.Nests.empty())
    Region.Nests.push_back(std::move(Whole));
  else if (!Whole.Lines.empty())
    return badSchedule(Whole.Lines.begin()->second,
                       "'" + Whole.Lines.begin()->first +
                           "' must be indented under a nest of 'distribute'");
  return Error::success();
}

static Error checkVersion(const YamlNode &Root) {
  for (const YamlNode &Item : Root.Items)
    if (Item.Key == "version")
      return Item.Text == "1"
                 ? Error::success()
                 : badSchedule(Item.Line,
                               "this Poly reads version 1, and not '" +
                                   Item.Text + "'");
  return badSchedule(Root.Line, "a schedule file begins with 'version: 1'");
}

Expected<ScheduleFile> poly::parseSchedule(StringRef Text) {
  Expected<YamlNode> Root = parseYaml(Text);
  if (!Root)
    return Root.takeError();
  // Another version may have other keys.
  if (Error Fault = checkVersion(*Root))
    return Fault;
  ScheduleFile Regions;
  for (const YamlNode &Item : Root->Items) {
    if (Item.Key == "version")
      continue;
    if (Item.Key != "regions")
      return unknownKey(Item, {"version", "regions"});
    if (Item.K == Kind::Map || !Item.Text.empty())
      return expected(Item, "a list, with a dash before each region");
    for (const YamlNode &Region : Item.Items)
      if (Error Fault = readRegion(Region, Regions.emplace_back()))
        return Fault;
  }
  return Regions;
}

Expected<ScheduleFile> poly::readSchedule(StringRef Path) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> File = MemoryBuffer::getFile(Path);
  if (!File)
    return createStringError("cannot read the schedule file '" + Path +
                             "': " + File.getError().message());
  Expected<ScheduleFile> Regions = parseSchedule((*File)->getBuffer());
  if (!Regions)
    return createStringError(Path + ":" + toString(Regions.takeError()));
  return Regions;
}
