//===- Pipeline.h - Stages that run tile by tile ----------------*- C++ -*-===//
//
// A tile runs the part of each stage that its results need, so tiles overlap
// in the earlier stages and are independent of each other.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_TRANSFORM_PIPELINES_PIPELINE_H
#define POLY_TRANSFORM_PIPELINES_PIPELINE_H

#include "poly/Transform/Pipelines/Alignment.h"

namespace poly {

/// An axis along which a pipeline is tiled. A tile is the units from First to
/// Last, and a window here stands for the places from Unit * First + Low to
/// Unit * Last + High.
struct Cut {
  Alignment Places;
  /// A multiple of all scales.
  int64_t Unit = 1;

  /// The instances of a stage that a tile runs.
  struct Reach : Window {
    /// The distance between two of the stage's places.
    int64_t Step = 1;
  };
  std::map<StageId, Reach> Reaches;

  /// The elements of an array that a tile touches, and those that one unit
  /// touches after the units before it have run.
  struct Span {
    Window Whole, Newest;
  };
  std::map<ArrayId, Span> Spans;

  /// In units: a tile's size, and the nominal length of the axis.
  int64_t Size = 1;
  double Extent = 1;
  /// Whether that length is the real one.
  bool IsBounded = false;

  bool isWhole() const { return IsBounded && double(Size) >= Extent; }

  /// The places that a tile shares with the next.
  int64_t overlap(const Reach &R) const { return R.width() + R.Step - Unit; }
  /// How many values the subscript of \p Array takes in a tile, or in the
  /// sliding window.
  int64_t elements(ArrayId Array, bool Slides) const;
};

struct Pipeline {
  llvm::BitVector Stages;
  /// Temporaries that no other stage uses. Each becomes a buffer.
  llvm::SmallVector<ArrayId> Buffered;
  /// Outermost first.
  llvm::SmallVector<Cut, 0> Cuts;
  /// The cut along which a tile runs unit by unit, keeping only the last few
  /// rows of each buffer.
  std::optional<unsigned> Sliding;
  double Cycles = 0;
};

/// Fills in how far each stage of \p P reaches along \p Places. Gives nothing
/// if tiles along that axis would depend on each other.
std::optional<Cut> cutAlong(const StageGraph &G, const Pipeline &P,
                            Alignment Places);

/// Chooses between a sliding window and whole tiles, sizes the tiles, and says
/// how long \p P will take.
void sizeTiles(const StageGraph &G, Pipeline &P);

/// How long a stage takes if its arrays are all in memory.
double cyclesAlone(const StageGraph &G, StageId Id);

/// The pipelines that shrink a temporary and beat their stages run one by one.
/// Each takes the place of its last stage. With \p StreamsSweeps a sweep that
/// is in no other pipeline is one of its own.
std::vector<Pipeline> findPipelines(const StageGraph &G, bool StreamsSweeps);

} // namespace poly

#endif
