//===- Elements.cpp - Sets of a region's array elements -------------------===//

#include "Elements.h"

#include <algorithm>
#include <bit>

using namespace poly::mpi;

using Encoding = std::span<const int64_t>;

static constexpr size_t HeaderWords = 3;

namespace {

/// The ranges of one coordinate that are still to come.
struct Cursor {
  Encoding Rest;

  bool isDone() const { return Rest.empty(); }
  int64_t first() const { return isDone() ? INT64_MAX : Rest[0]; }
  int64_t last() const { return Rest[1]; }
  Encoding inner() const { return Rest.subspan(HeaderWords, Rest[2]); }
  void next() { Rest = Rest.subspan(HeaderWords + Rest[2]); }
};

/// Which points to keep, by the sets that they are in.
struct Rule {
  bool OnlyLeft, OnlyRight, Both;
};

} // namespace

/// Joins the range at \p Own, the last of \p Out, to the one at \p Previous if
/// it continues that.
static bool join(std::vector<int64_t> &Out, size_t Previous, size_t Own) {
  Cursor Before{Encoding(Out).subspan(Previous)};
  Cursor After{Encoding(Out).subspan(Own)};
  if (Previous == Own || Before.last() + 1 != After.first() ||
      !std::ranges::equal(Before.inner(), After.inner()))
    return false;
  Out[Previous + 1] = After.last();
  Out.resize(Own);
  return true;
}

static void combine(Cursor Left, Cursor Right, Rule Keep,
                    std::vector<int64_t> &Out) {
  size_t Previous = Out.size();
  for (int64_t From = INT64_MIN; Left.isDone()
                                     ? !Right.isDone() && Keep.OnlyRight
                                     : !Right.isDone() || Keep.OnlyLeft;) {
    From = std::max(From, std::min(Left.first(), Right.first()));
    bool InLeft = Left.first() <= From, InRight = Right.first() <= From;
    int64_t To = std::min(InLeft ? Left.last() : Left.first() - 1,
                          InRight ? Right.last() : Right.first() - 1);

    size_t Own = Out.size();
    Out.insert(Out.end(), {From, To, 0});
    Encoding Inner = (InLeft ? Left : Right).inner();
    bool IsKept = InLeft && InRight ? Keep.Both
                  : InLeft          ? Keep.OnlyLeft
                                    : Keep.OnlyRight;
    if (InLeft && InRight && !Inner.empty()) {
      combine({Inner}, {Right.inner()}, Keep, Out);
      IsKept = Out.size() > Own + HeaderWords;
    } else if (IsKept) {
      Out.insert(Out.end(), Inner.begin(), Inner.end());
    }
    Out[Own + 2] = Out.size() - Own - HeaderWords;
    if (!IsKept)
      Out.resize(Own);
    else if (!join(Out, Previous, Own))
      Previous = Own;

    if (InLeft && Left.last() == To)
      Left.next();
    if (InRight && Right.last() == To)
      Right.next();
    From = To + 1;
  }
}

Elements::Elements(Box Ranges) {
  if (volume(Ranges) == 0)
    return;
  int64_t Inner = HeaderWords * Ranges.size();
  Words.reserve(Inner);
  for (Range Each : Ranges)
    Words.insert(Words.end(), {Each.First, Each.Last, Inner -= HeaderWords});
}

Elements Elements::operator|(const Elements &Other) const {
  Elements Result;
  combine({Words}, {Other.Words}, {true, true, true}, Result.Words);
  return Result;
}

Elements Elements::operator&(const Elements &Other) const {
  Elements Result;
  combine({Words}, {Other.Words}, {.Both = true}, Result.Words);
  return Result;
}

Elements Elements::operator-(const Elements &Other) const {
  Elements Result;
  combine({Words}, {Other.Words}, {.OnlyLeft = true}, Result.Words);
  return Result;
}

static void visitBoxes(Cursor Ranges, std::vector<Range> &Outer,
                       const std::function<void(Box)> &Visit) {
  if (Ranges.isDone())
    Visit(Outer);
  for (; !Ranges.isDone(); Ranges.next()) {
    Outer.push_back({Ranges.first(), Ranges.last()});
    visitBoxes({Ranges.inner()}, Outer, Visit);
    Outer.pop_back();
  }
}

void Elements::forEachBox(
    const std::function<void(int64_t, Box)> &Visit) const {
  std::vector<Range> Outer;
  for (Cursor Arrays{Words}; !Arrays.isDone(); Arrays.next())
    for (int64_t Array = Arrays.first(); Array <= Arrays.last(); ++Array)
      visitBoxes({Arrays.inner()}, Outer,
                 [&](Box Subscripts) { Visit(Array, Subscripts); });
}

double poly::mpi::volume(Box Ranges) {
  double Points = 1;
  for (Range Each : Ranges)
    Points *= Each.Last < Each.First ? 0 : double(Each.size());
  return Points;
}

double poly::mpi::bytesOf(const Elements &Set, const Region &Where,
                          double RowCost) {
  double Bytes = 0;
  Set.forEachBox([&](int64_t Array, Box Subscripts) {
    double Length = Subscripts.empty() ? 1 : double(Subscripts.back().size());
    Bytes += volume(Subscripts) *
             (double(Where.Arrays[Array].ElementBytes) + RowCost / Length);
  });
  return Bytes;
}

void Union::add(Elements More) {
  for (int Carries = std::countr_one(Count++); Carries; --Carries) {
    More = Stack.back() | More;
    Stack.pop_back();
  }
  Stack.push_back(std::move(More));
}

Elements Union::take() {
  Elements All;
  for (; !Stack.empty(); Stack.pop_back())
    All = All.empty() ? std::move(Stack.back()) : Stack.back() | All;
  Count = 0;
  return All;
}

Elements Collector::list(const PhaseCode &Phase, Usage Which, const Tile &T) {
  ++Listed;
  Phase.List[Which](Inputs, &T, this);
  return Boxes.take();
}

bool Collector::add(Box Ranges) {
  if (Elements More(Ranges); !More.empty()) {
    ++Listed;
    Boxes.add(std::move(More));
  }
  return !isExhausted();
}

int64_t poly::mpi::polyMpiAddBox(Collector *To, const Range *Box,
                                 int64_t Ranges) {
  return To->add({Box, Box + Ranges});
}
