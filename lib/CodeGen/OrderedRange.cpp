//===- OrderedRange.cpp - A block of scalar recurrences -------------------===//

#include "poly/CodeGen/SteadyBlock.h"

using namespace llvm;
using namespace poly;

using Walk = Motion::Walk;

namespace {

/// The values that elements are known to hold within one depth of a block.
class KnownElements {
public:
  explicit KnownElements(const SteadyBlock &Block) : Block(Block) {}

  Value *&at(OpId Access, unsigned Row);
  /// Forgets what a store by \p Access may overwrite.
  void clobber(OpId Access, unsigned Row);
  bool canTrack(OpId Access) const;

private:
  struct Entry {
    OpId Access;
    unsigned Row;
    Value *Content = nullptr;
  };

  /// Whether two accesses name one element, if their subscripts tell.
  std::optional<bool> coincide(const Entry &Known, OpId Access,
                               unsigned Row) const;

  const SteadyBlock &Block;
  std::vector<Entry> Entries;
};

} // namespace

bool KnownElements::canTrack(OpId Access) const {
  return Block.Stmt.Ops[Access].isAccess() &&
         Block.Down.Motions[Access].Path != Walk::Irregular &&
         none_of(Block.Stmt.Ops[Access].Subscripts,
                 [](const Subscript &Sub) { return Sub.Computed; });
}

std::optional<bool> KnownElements::coincide(const Entry &Known, OpId Access,
                                            unsigned Row) const {
  const Op &First = Block.Stmt.Ops[Known.Access],
           &Second = Block.Stmt.Ops[Access];
  if (First.Array != Second.Array)
    return false;
  auto Offsets = offsetBetween(First, Second);
  if (!Offsets || !canTrack(Access))
    return std::nullopt;
  int64_t Rows = int64_t(Row) - Known.Row;
  return all_of(zip(*Offsets, Block.Down.Motions[Access].Slopes),
                [&](const auto &Dimension) {
                  const auto &[Offset, Slope] = Dimension;
                  return Offset + Rows * Slope == 0;
                });
}

Value *&KnownElements::at(OpId Access, unsigned Row) {
  for (Entry &Known : Entries)
    if (coincide(Known, Access, Row) == true)
      return Known.Content;
  return Entries.emplace_back(Entry{Access, Row}).Content;
}

void KnownElements::clobber(OpId Access, unsigned Row) {
  erase_if(Entries, [&](const Entry &Known) {
    return coincide(Known, Access, Row) != false;
  });
}

/// Each row takes its step after the row above, whose result it gets from a
/// register. The rows' recurrences then overlap in the processor.
void poly::emitOrderedRange(const SteadyBlock &Block) {
  Frame &F = Block.F;
  F.forEach(Block.Depths, F.constant(1), [&](Value *Depth) {
    KnownElements Known(Block);
    for (unsigned Row : seq(Block.T.RowCount)) {
      auto Counters =
          Block.counters(Depth, F.plus(Block.FirstRow, Row), Block.FirstLane);
      BodyEmitter Loader(F, Block.Node.What, Counters);
      BodyEmitter Copy(
          F, Block.Node.What, Counters, {}, [&](OpId Id) -> Value * {
            if (!isPlainLoad(Block.Stmt.Ops[Id]) || !Known.canTrack(Id))
              return nullptr;
            Value *&Content = Known.at(Id, Row);
            return Content = Content ? Content : Loader.value(Id);
          });
      Copy.run([&](OpId Id, Value *Stored, Value *Guard) {
        Known.clobber(Id, Row);
        if (!Guard && Known.canTrack(Id))
          Known.at(Id, Row) = Stored;
        return false;
      });
    }
  });
}
