// Labels in a small pen font, so that plots need no font files.
#include <algorithm>

#include "formats/base/text.hpp"
#include "plot/canvas.hpp"

namespace computectl {
namespace {

// Each glyph is its character and then its pen strokes, parted by spaces. A stroke is a run of
// points xy, on a lattice with x from 0 to 4 and y from 0 at the top to 6 on the base line.
constexpr auto glyphs = std::to_array<std::string_view>({
    "0 103041453616050110",
    "1 112026 1636",
    "2 01103041420646",
    "3 01103041423323 334445361605",
    "4 36300444",
    "5 400002324345361605",
    "6 30100105163645443303",
    "7 004016",
    "8 13020110304142331304051636454433",
    "9 16364541301001021343",
    "a 062046 1434",
    "b 06003041423303 3344453606",
    "c 4130100105163645",
    "d 00304145360600",
    "e 40000646 0333",
    "f 400006 0333",
    "g 41301001051636454323",
    "h 0006 4046 0343",
    "i 1030 2026 1636",
    "j 4045361605",
    "k 0006 401346 0313",
    "l 000646",
    "m 0600234046",
    "n 06004640",
    "o 103041453616050110",
    "p 06003041423303",
    "q 103041453616050110 2447",
    "r 06003041423303 2346",
    "s 413010010213334445361605",
    "t 0040 2026",
    "u 000516364540",
    "v 002640",
    "w 0016233640",
    "x 0046 4006",
    "y 002340 2326",
    "z 00400646",
    "- 0343",
    "+ 0343 2125",
    ". 2626",
    ", 262517",
    ": 2222 2525",
    "| 2027",
    "[ 30101737",
    "] 10303717",
    "^ 122032",
});

void draw_glyph(Canvas& canvas, std::string_view glyph, int left, int top) {
  const auto point = [&](size_t at) {
    return Point{left + 2.0 * (glyph[at] - '0'), top + 2.0 * (glyph[at + 1] - '0')};
  };
  for (size_t at = 2; at + 3 < glyph.size(); at += glyph[at + 2] == ' ' ? 3 : 2) {
    if (glyph[at + 2] == ' ') continue;
    const bool is_dot = glyph.substr(at, 2) == glyph.substr(at + 2, 2);
    canvas.line(point(at), point(at + 2), is_dot ? 2.6 : 1.5, ink);
  }
}

}  // namespace

void draw_text(Canvas& canvas, std::string_view text, int x, int y, Align align) {
  const int width = static_cast<int>(text.size()) * letter_width - 4;
  x -= align == Align::left ? 0 : align == Align::centre ? width / 2 : width;
  for (const char c : lower_case(text)) {
    const auto* glyph = std::ranges::find(glyphs, c, [](std::string_view g) { return g[0]; });
    if (glyph != glyphs.end()) draw_glyph(canvas, *glyph, x, y - 6);
    x += letter_width;
  }
}

}  // namespace computectl
