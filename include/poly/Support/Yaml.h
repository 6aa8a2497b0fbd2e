//===- Yaml.h - A YAML document as a tree with line numbers -----*- C++ -*-===//
//
// LLVM's parser gives each node once, and its mapping layer matches keys by
// their exact case and makes no suggestions.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_SUPPORT_YAML_H
#define POLY_SUPPORT_YAML_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace poly {

struct YamlNode {
  enum class Kind : uint8_t { Text, List, Map };

  Kind K = Kind::Text;
  /// In lower case, if the node is an item of a map.
  std::string Key;
  /// Empty for an absent value.
  std::string Text;
  std::vector<YamlNode> Items;
  unsigned Line = 1;
};

/// Fails with a BadSchedule, also if a map has a key twice.
llvm::Expected<YamlNode> parseYaml(llvm::StringRef Bytes);

} // namespace poly

#endif
