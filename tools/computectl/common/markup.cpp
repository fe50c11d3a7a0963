#include "common/markup.hpp"

#include "common/report.hpp"

namespace computectl {

std::string escaped(const std::string& text) {
  const std::string replacement = "\xef\xbf\xbd";
  // The JSON library already knows how to mend UTF-8.
  std::string valid = Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
  for (const char* forbidden : {"\xef\xbf\xbe", "\xef\xbf\xbf"}) {
    for (size_t at = 0; (at = valid.find(forbidden, at)) != std::string::npos;)
      valid.replace(at, 3, replacement);
  }
  std::string safe;
  for (const char c : valid) {
    switch (c) {
      case '&': safe += "&amp;"; break;
      case '<': safe += "&lt;"; break;
      case '>': safe += "&gt;"; break;
      case '"': safe += "&quot;"; break;
      case '\'': safe += "&#39;"; break;
      default:
        safe += static_cast<unsigned char>(c) >= ' ' || c == '\n' || c == '\t' ? std::string(1, c)
                                                                               : replacement;
    }
  }
  return safe;
}

}  // namespace computectl
