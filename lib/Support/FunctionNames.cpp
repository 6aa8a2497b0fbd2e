//===- FunctionNames.cpp - What users call a function ---------------------===//

#include "poly/Support/FunctionNames.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/GlobPattern.h"

using namespace llvm;
using namespace poly;

/// flang writes `_QMmoduleFhostPname` for a procedure in a scope, and `name_`
/// for an external one.
static bool isFortran(StringRef Symbol) {
  return Symbol.starts_with("_Q") ||
         (Symbol.ends_with("_") && none_of(Symbol, isUpper));
}

static std::string fortranName(StringRef Symbol) {
  SmallVector<StringRef> Scopes;
  for (Symbol.consume_front("_Q"); !Symbol.empty();) {
    StringRef Name = Symbol.drop_front().take_until(isUpper);
    if (!Name.empty())
      Scopes.push_back(Name);
    Symbol = Symbol.drop_front(1 + Name.size());
  }
  return join(Scopes, "::");
}

std::string poly::stableName(StringRef Symbol) {
  // LTO, OpenMP and LLVM's cloning add suffixes after a dot.
  for (StringRef Suffix : {".llvm.", ".__uniq."})
    Symbol = Symbol.split(Suffix).first;
  if (Symbol.starts_with("_Q"))
    return fortranName(Symbol);
  std::string Name = demangle(Symbol);
  constexpr size_t RustHashDigits = 16;
  auto [Path, Hash] = StringRef(Name).rsplit("::h");
  return Hash.size() == RustHashDigits && all_of(Hash, isHexDigit) ? Path.str()
                                                                   : Name;
}

std::string poly::qualifiedName(StringRef Given) {
  std::string Symbol = Given.split(".llvm.").first.str();
  ItaniumPartialDemangler Demangler;
  if (Demangler.partialDemangle(Symbol.c_str()) || !Demangler.isFunction())
    return StringRef(stableName(Symbol)).split(".omp_outlined").first.str();
  std::unique_ptr<char, decltype(&free)> Name(
      Demangler.getFunctionName(nullptr, nullptr), free);
  return Name.get();
}

static std::string withoutTemplateArguments(StringRef Name) {
  std::string Plain;
  unsigned Depth = 0;
  for (char C : Name) {
    Depth += C == '<';
    if (!Depth)
      Plain += C;
    Depth -= Depth && C == '>';
  }
  return Plain;
}

SmallVector<std::string, 6> poly::namesOf(StringRef Symbol) {
  SmallVector<std::string, 6> Names{Symbol.str(), stableName(Symbol),
                                    qualifiedName(Symbol)};
  std::string Plain = withoutTemplateArguments(Names.back());
  for (StringRef Rest = Plain; !Rest.empty(); Rest = Rest.split("::").second)
    Names.push_back(Rest.str());
  if (isFortran(Symbol) && Symbol.ends_with("_"))
    Names.push_back(Symbol.drop_back().str());
  return Names;
}

bool poly::namesFunction(StringRef Pattern, StringRef Symbol) {
  std::string Wanted = isFortran(Symbol) ? Pattern.lower() : Pattern.str();
  std::optional<GlobPattern> Glob =
      expectedToOptional(GlobPattern::create(Wanted));
  return any_of(namesOf(Symbol), [&](const std::string &Name) {
    return Name == Pattern || (Glob && Glob->match(Name));
  });
}
