//===- Reasons.cpp - Why the original loops run, and what to do -----------===//

#include "poly/Explain/Reasons.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace poly;

std::vector<std::string> poly::fallbacksOf(const Bindings &Ties,
                                           const SizeTest &Size,
                                           SymbolNames &Source) {
  std::vector<std::string> Cases;
  auto Add = [&](const Twine &Case) {
    if (!is_contained(Cases, Case.str()))
      Cases.push_back(Case.str());
  };
  const model::Assumptions &Assumed = Ties.Assumed;
  auto NameOf = [&](const model::Footprint &F) { return Source.of(F.Base); };
  if (!Size.Products.empty())
    Add("the loops' extents multiply to less than " + Twine(Size.Minimum));
  if (!Size.Suitable.is_null() &&
      isl_set_plain_is_universe(Size.Suitable.get()) != isl_bool_true)
    Add("a loop is too short to fill the vectors or blocks");
  if (Size.NeedsThreads)
    Add("there is no second thread");
  for (const model::Check &C : Assumed.Checks)
    Add(C.Failure);
  for (const model::Footprint &F : Assumed.Footprints) {
    if (F.IsWritten && F.Dimensions.size() > 1)
      Add("a subscript of " + NameOf(F) + " leaves its row");
    if (F.HasRows)
      Add("a row of " + NameOf(F) + " overlaps other data, and one is written");
  }
  for (auto [First, Second] : Assumed.Disjoint) {
    std::string One = NameOf(Assumed.Footprints[First]);
    std::string Other = NameOf(Assumed.Footprints[Second]);
    Add(One == Other ? "two parts of " + One + " overlap"
                     : One + " overlaps " + Other);
  }
  for (const model::UniformField &Field : Assumed.UniformFields)
    Add("the rows of " + NameOf(Field.Entries) + " differ in length");
  return Cases;
}

/// For reasons that give no advice themselves. The first phrase that occurs
/// counts.
static constexpr std::pair<StringRef, StringRef> Advice[] = {
    {"expected to be faster",
     "nothing, as these loops already suit the caches and vectors; a schedule "
     "file can impose another order"},
    {"--poly-budget", "raise --poly-budget, or split the nest"},
    {"internal error", "report this as a bug, with the source file"},
    {"failed in isl", "report this as a bug, with the source file"},
    {"volatile or atomic",
     "work on a plain copy in the loops, and publish it after them"},
    {"indirect call", "call the function by its name, so that it can be "
                      "inlined, or move the call out of the nest"},
    {"trip count", "compute each bound before its loop, from sizes and outer "
                   "counters, and replace a break by a condition"},
    {"regular end", "give the loop one counter and one bound"},
    {"left early", "give the loop one counter and one bound"},
    {"entered from", "remove the goto or case label that leads into the loop"},
    {"more than one entry",
     "remove the goto or case label that leads into the loop"},
    {"several ways", "advance the counter at one place in the loop"},
    {"does not come from", "index from a pointer that is set before the loops"},
    {"affine", "write the index as a sum of counters times fixed sizes"},
    {"irregular", "write each index as a sum of counters times fixed sizes"},
    {"different widths", "access the array through one element type"},
    {"overlap in part", "access the array through one element type"},
    {"memset", "write it as a loop over the elements"},
    {"memmove", "write it as a loop over the elements"},
    {"errno", "compile with -fno-math-errno, or test errno after the loops"},
    {"too many", "split the nest into smaller ones"},
    {"too large", "split the nest into smaller ones"},
    {"too complex", "split the nest into smaller ones"},
    {"scalar", "declare each scalar in the innermost loop that needs it"},
    {"no effect", "nothing, or use what the loops compute"},
    {"is used", "nothing, or use what the loops compute"},
    {"no input would pass", "check that no subscript leaves its array or row"}};

std::pair<std::string, std::string> poly::causeAndAdvice(StringRef Reason) {
  auto [Cause, Own] = Reason.rsplit("; ");
  if (!Own.empty())
    return {Cause.str(), Own.str()};
  for (auto [Phrase, Text] : Advice)
    if (Reason.contains(Phrase))
      return {Cause.str(), Text.str()};
  return {Cause.str(), "move that part out of the nest, so that plain loops "
                       "over arrays remain"};
}
