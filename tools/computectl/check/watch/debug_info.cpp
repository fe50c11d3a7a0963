#include "check/watch/debug_info.hpp"

#include <filesystem>
#include <regex>

#include "common/errors.hpp"
#include "formats/base/text.hpp"
#include "formats/npy/npy.hpp"
#include "process/program.hpp"

namespace computectl::check {

// The lines are as " <1><2d>: Abbrev Number: 2 (DW_TAG_base_type)" and "  <2e>  DW_AT_name : int".
DebugInfo::DebugInfo(const std::string& library) {
  const Printed dump = run_program({"readelf", "--debug-dump=info", library});
  if (!dump.succeeded) throw libcompute::Error(COMPUTE_NO_DEVICE, dump.text);
  std::vector<TypeId> open{0};
  for (const Line& line : lines_of(dump.text)) {
    const std::string_view text = trimmed(line.text);
    if (const size_t tag = text.find("(DW_TAG_"); tag != npos && text.find(">: Abbrev") != npos) {
      open.resize(std::strtol(&text[1], nullptr, 10) + 1);
      const TypeId id = std::strtol(&text[text.find('<', 1) + 1], nullptr, 16);
      entries_[id] = {.tag = std::string(text.substr(tag + 8, text.size() - tag - 9)),
                      .parent = open.back()};
      entries_[open.back()].children.push_back(id);
      open.push_back(id);
    } else if (const size_t name = text.find("DW_AT_"); name != npos) {
      const size_t colon = text.find(':', name);
      std::string_view value = trimmed(text.substr(colon + 1));
      if (value.starts_with("(indirect")) value.remove_prefix(value.find("): ") + 3);
      entries_[open.back()].attributes.emplace(trimmed(text.substr(name + 6, colon - name - 6)),
                                               value);
    }
  }
}

const DebugInfo::Entry& DebugInfo::at(TypeId id) const { return entries_.at(id); }

std::string DebugInfo::text(TypeId id, const std::string& attribute) const {
  const auto& attributes = at(id).attributes;
  if (const auto own = attributes.find(attribute); own != attributes.end()) return own->second;
  for (const char* link : {"specification", "abstract_origin"}) {
    if (attributes.contains(link)) return text(number(id, link), attribute);
  }
  return "";
}

int64_t DebugInfo::number(TypeId id, const std::string& attribute) const {
  const std::string value = text(id, attribute);
  return std::strtol(value.c_str() + (value.starts_with('<') ? 1 : 0), nullptr, 0);
}

DebugInfo::TypeId DebugInfo::plain(TypeId type) const {
  while (Token{at(type).tag}.is_one_of("typedef const_type volatile_type restrict_type"))
    type = number(type, "type");
  return type;
}

std::vector<DebugInfo::Named> DebugInfo::parameters(int64_t offset) const {
  std::vector<Named> found;
  for (const auto& [id, entry] : entries_) {
    const TypeId function =
        at(entry.parent).tag.ends_with("pack") ? at(entry.parent).parent : entry.parent;
    if (entry.tag == "formal_parameter" && at(function).tag == "subprogram" &&
        number(function, "low_pc") == offset)
      found.push_back({text(id, "name"), number(id, "type")});
  }
  return found;
}

std::vector<DebugInfo::Named> DebugInfo::variables() const {
  std::vector<Named> found;
  for (const auto& [id, entry] : entries_) {
    const std::string place = entry.tag == "variable" ? text(id, "location") : "";
    if (const size_t address = place.find("DW_OP_addr: ");
        address != npos && at(plain(number(id, "type"))).tag != "reference_type") {
      found.push_back({text(id, "name"), number(id, "type"),
                       std::strtol(&place[address + 12], nullptr, 16),
                       at(entry.parent).tag != "compile_unit"});
    }
  }
  return found;
}

std::vector<DebugInfo::Named> DebugInfo::members(TypeId type) const {
  std::vector<Named> found;
  if (dtype_of(type) != 0) return found;
  for (const TypeId child : at(plain(type)).children) {
    if (!Token{at(child).tag}.is_one_of("member inheritance") ||
        !text(child, "declaration").empty())
      continue;
    const Named member{
        text(child, "name"), number(child, "type"),
        number(child, "data_member_location") + number(child, "data_bit_offset") / 8};
    const std::vector<Named> inner = members(member.type);
    if (inner.empty() && at(child).tag == "member") found.push_back(member);
    for (const Named& part : inner) {
      found.push_back({member.name + (member.name.empty() ? "" : ".") + part.name, part.type,
                       member.offset + part.offset});
    }
  }
  return found;
}

std::string DebugInfo::name_of(TypeId type) const {
  if (type == 0) return "void";
  std::string name = text(type, "name");
  if (!name.empty()) return name;
  const TypeId inner = number(type, "type");
  if (at(type).tag == "pointer_type") return name_of(inner) + '*';
  if (at(type).tag == "const_type" && !pointee(inner)) return "const " + name_of(inner);
  return at(type).tag == "structure_type" ? "struct" : name_of(inner);
}

DebugInfo::TypeId DebugInfo::type_named(const std::string& name) const {
  for (const auto& [id, entry] : entries_) {
    if (entry.tag == "typedef" && text(id, "name") == name) return id;
  }
  return 0;
}

int64_t DebugInfo::bytes_of(TypeId type, bool padded) const {
  type = plain(type);
  if (type == 0) return 1;
  if (at(type).tag == "pointer_type") return sizeof(void*);
  if (at(type).tag != "array_type" || (padded && number(type, "byte_size") > 0))
    return number(type, "byte_size");
  int64_t bytes = bytes_of(number(type, "type"));
  for (const TypeId bound : at(type).children)
    bytes *=
        text(bound, "count").empty() ? number(bound, "upper_bound") + 1 : number(bound, "count");
  return bytes;
}

compute_dtype DebugInfo::dtype_of(TypeId type) const {
  type = plain(type);
  const Entry& entry = at(type);
  if (entry.tag == "array_type") return dtype_of(number(type, "type"));
  if (entry.tag == "enumeration_type") return dtype_for('i', bytes_of(type));
  if (entry.tag == "base_type" && bytes_of(type) <= 8) {
    const std::string encoding = text(type, "encoding");
    const char kind = encoding.ends_with("(float)") && bytes_of(type) > 2 ? 'f'
                      : encoding.find("(signed") != npos                  ? 'i'
                                                                          : 'u';
    return dtype_for(kind, bytes_of(type));
  }
  static const std::regex vector(
      "(u?(char|short|int|long|longlong)|float|double)[1-4]|__half|dim3");
  return std::regex_match(text(type, "name"), vector)
             ? dtype_of(number(*std::ranges::find(entry.children, "member",
                                                  [&](TypeId id) { return at(id).tag; }),
                               "type"))
             : 0;
}

bool DebugInfo::is_const(TypeId type) const {
  return at(type).tag == "const_type" || (plain(type) != type && is_const(number(type, "type")));
}

std::optional<DebugInfo::TypeId> DebugInfo::pointee(TypeId type) const {
  if (at(plain(type)).tag != "pointer_type") return std::nullopt;
  return number(plain(type), "type");
}

DebugInfo::TypeId DebugInfo::element_of(TypeId type) const {
  const bool is_array =
      at(plain(type)).tag == "array_type" && text(plain(type), "GNU_vector").empty();
  return is_array ? element_of(number(plain(type), "type")) : type;
}

std::pair<std::string, int64_t> line_at(const std::string& library, int64_t offset,
                                        const std::string& own_folder) {
  const Printed frames =
      run_program({"addr2line", "--inlines", "-e", library, fmt::format("{:#x}", offset - 1)});
  std::pair<std::string, int64_t> place;
  for (const Line& frame : lines_of(frames.text)) {
    const size_t colon = frame.text.rfind(':');
    place = {std::filesystem::path(frame.text.substr(0, colon)).lexically_normal(),
             std::strtol(&frame.text[colon + 1], nullptr, 10)};
    if (!place.first.starts_with(own_folder) && !place.first.starts_with("/usr/include/")) break;
  }
  return place;
}

}  // namespace computectl::check
