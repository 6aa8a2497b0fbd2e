//===- Describe.cpp - A plan in the user's words --------------------------===//

#include "poly/Transform/Describe.h"
#include "poly/Support/IslUtils.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poly;

static bool isSkewed(const Row &Coordinate) {
  return any_of(make_second_range(Coordinate), [](const isl::aff &Function) {
    auto Coefficients = coefficients(Function);
    return Coefficients && count_if(*Coefficients, identity()) > 1;
  });
}

static Tiling tilingOf(const Nest &N) {
  if (const auto *T = N.as<TimeTiles>())
    return T->Shape;
  Tiling Shape = Tiling::None;
  if (const auto *L = N.as<Loop>(); L && L->Tile.Size > 1)
    Shape = isSkewed(L->Coordinate) ? Tiling::Wavefront : Tiling::Rect;
  if (const auto *T = N.as<Team>(); T && T->Pipelined)
    Shape = Tiling::Wavefront;
  for (const Nest &Child : N.Children)
    Shape = std::max(Shape, tilingOf(Child));
  return Shape;
}

static void collectFeatures(const Nest &N, std::vector<std::string> &Features) {
  auto Add = [&](std::string Feature) {
    if (!is_contained(Features, Feature))
      Features.push_back(std::move(Feature));
  };
  if (const auto *T = N.as<TimeTiles>())
    Add(formatv("{0} time tiles", name(T->Shape)));
  if (const auto *L = N.as<Loop>(); L && L->Tile.Size > 1)
    Add("cache tiles");
  if (const auto *T = N.as<Team>())
    Add(T->Pipelined           ? "a wavefront of threads"
        : !T->Partials.empty() ? "threads with partial results"
                               : "threads");
  if (const auto *L = N.as<SourceLoop>(); L && L->hasStrips())
    Add(formatv("strips of {0} in registers", L->Vectors * L->Lanes));
  if (const auto *V = N.as<VectorLoop>())
    Add(V->Lanes > 1 ? formatv("vectors of {0}", V->Lanes)
                     : formatv("diagonals of {0}", Diagonal::Rows));
  if (const auto *T = N.as<JammedNest>()) {
    Add(formatv("{0}x{1} register tiles", T->RowCount, T->laneCount()));
    if (T->PackLimit)
      Add("packing");
  }
  if (const auto *T = N.as<RegisterTile>()) {
    Add(formatv("{0}x{1} register tiles", T->RowCount, T->laneCount()));
    if (T->DepthLimit)
      Add("packing");
    return;
  }
  for (const Nest &Child : N.Children)
    collectFeatures(Child, Features);
}

void poly::describe(Plan &P, const Options &Opts, StringRef Obstacle) {
  Tiling Shape = tilingOf(P.Root);
  P.TilingName = name(Shape);
  if (Opts.Tiling > Tiling::None && Opts.Tiling != Shape)
    P.Notes.push_back(formatv(
        "{0} tiles do not suit these loops{1}{2}; used {3}", name(Opts.Tiling),
        Obstacle.empty() ? "" : ": ", Obstacle, P.TilingName));

  std::vector<std::string> Features;
  collectFeatures(P.Root, Features);
  if (any_of(P.Source.Statements, [](const Statement &Stmt) {
        return any_of(Stmt.Ops, [](const Op &O) { return O.Dot.has_value(); });
      }))
    Features.emplace_back("dot products");
  P.Summary = Features.empty() ? "a new loop order" : join(Features, ", ");
  P.Forks = P.Root.contains([](const Nest &N) { return N.as<Team>(); });
  P.Allocates = !P.Slots.empty() || P.Root.contains([](const Nest &N) {
    const auto *T = N.as<RegisterTile>();
    const auto *B = N.as<Buffer>();
    const auto *Threads = N.as<Team>();
    const auto *Jammed = N.as<JammedNest>();
    return (T && T->DepthLimit) || (Jammed && Jammed->PackLimit) ||
           (B && !B->Extents.empty()) ||
           (Threads && (Threads->Pipelined || !Threads->Partials.empty()));
  });
}
