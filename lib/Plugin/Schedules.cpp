//===- Schedules.cpp - Finding the entry for a region ---------------------===//

#include "poly/Plugin/Schedules.h"
#include "poly/Plugin/Complain.h"
#include "poly/Support/FunctionNames.h"
#include "poly/Support/IslUtils.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CRC.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace poly;

/// It covers what a schedule's meaning rests on: how the statements are nested,
/// and how each walks over its arrays. Names, bounds and arithmetic may change.
static std::string fingerprintOf(const Scop &S) {
  std::string Shape;
  raw_string_ostream OS(Shape);
  for (const Statement &Stmt : S.Statements) {
    interleaveComma(Stmt.Position, OS);
    Names Accesses;
    for (const Op &O : Stmt.Ops) {
      if (!O.isAccess())
        continue;
      raw_string_ostream Own(
          Accesses.emplace_back(O.K == Op::Kind::Store ? "store" : "load"));
      for (const Subscript &Sub : O.Subscripts) {
        Own << '[';
        if (auto Only = Sub.Computed ? std::nullopt : onlyPiece(Sub.Affine))
          if (auto Slopes = coefficients(*Only))
            interleaveComma(*Slopes, Own);
      }
    }
    sort(Accesses);
    OS << join(Accesses, " ") << ';';
  }
  return utohexstr(crc32(arrayRefFromStringRef(Shape)), /*LowerCase=*/true, 8);
}

/// Front ends other than clang give a module no file's name.
static StringRef fileOf(const Module &M) {
  StringRef Name = sys::path::filename(M.getSourceFileName());
  return is_contained({".c", ".cc", ".cpp", ".cxx", ".C"},
                      sys::path::extension(Name))
             ? Name
             : "";
}

RegionSchedule poly::entryNaming(const Function &F, unsigned FirstLoop,
                                 const Scop &S) {
  return {stableName(F.getName()), fileOf(*F.getParent()).str(), FirstLoop,
          fingerprintOf(S)};
}

static bool isFor(const RegionSchedule &Entry, const Function &F) {
  return any_of(namesOf(F.getName()), [&](StringRef Name) {
    return Name.equals_insensitive(Entry.Function);
  });
}

static bool namesFile(const RegionSchedule &Entry, const Module &M) {
  return !Entry.File.empty() &&
         sys::path::filename(Entry.File).equals_insensitive(fileOf(M));
}

const RegionSchedule *Schedules::find(const Function &F,
                                      const RegionSchedule &Named,
                                      bool IsFirstRegion) {
  const RegionSchedule *Found = nullptr;
  for (const RegionSchedule &Entry : Entries) {
    // A function from a header is the same in every file.
    bool IsElsewhere = !Entry.File.empty() && !fileOf(M).empty() &&
                       !namesFile(Entry, M) && !F.isWeakForLinker();
    if (IsElsewhere ||
        (Entry.Loop ? Entry.Loop != Named.Loop : !IsFirstRegion) ||
        (!Entry.Fingerprint.empty() &&
         !StringRef(Entry.Fingerprint).equals_insensitive(Named.Fingerprint)) ||
        !isFor(Entry, F))
      continue;
    Used.insert(&Entry);
    if (!Found)
      Found = &Entry;
    else if (Found->File == Entry.File && Found->Function == Entry.Function)
      diagnose(Twine(Entry.Line) + ": line " + Twine(Found->Line) +
                   " already steers this region, so this entry is ignored",
               DS_Warning);
  }
  return Found;
}

void Schedules::warnOfStale() const {
  for (const RegionSchedule &Entry : Entries) {
    if (Used.contains(&Entry) || (!Entry.File.empty() && !namesFile(Entry, M)))
      continue;
    bool HasFunction = any_of(M, [&](const Function &F) {
      return !F.isDeclarationForLinker() && isFor(Entry, F);
    });
    if (HasFunction || namesFile(Entry, M))
      diagnose(Twine(Entry.Line) + ": this entry matches no " +
                   (HasFunction ? "region of" : "function") + " '" +
                   Entry.Function +
                   "', and is ignored; 'poly explain' writes a fresh one",
               DS_Warning);
  }
}

void Schedules::diagnose(const Twine &Fault, DiagnosticSeverity Kind) const {
  complain(M, Path + ":" + Fault, Kind);
}
