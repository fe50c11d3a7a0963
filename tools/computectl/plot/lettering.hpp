// Labels in a small pen font, so that plots need no font files.
#pragma once

#include <string_view>

#include "plot/canvas.hpp"

namespace computectl {

constexpr int letter_width = 12;

enum class Align { left, centre, right };

// `y` is the height of the text's middle. Letters are drawn as capitals.
void draw_text(Canvas& canvas, std::string_view text, int x, int y, Align align = Align::left);

}  // namespace computectl
