// Numbers as people type them, read the same in every locale.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace computectl {

// The whole text must be the number: "-1.5", "+2e3", "nan".
std::optional<double> parse_real(std::string_view text);

// "12", "+12" or "-12".
std::optional<int64_t> parse_integer(std::string_view text);
std::optional<uint64_t> parse_unsigned(std::string_view text);

// "3", "2i", "3+0.1i" or "3-0.1j".
std::optional<std::complex<double>> parse_complex(std::string_view text);

// "90s", "10m" or "2h". Refuses anything else, in the name of `option`.
double seconds_in(const std::string& text, const char* option);

// "24MiB", "1.5 GB" or "4096". K, M, G and T alone are binary. Refuses as seconds_in does.
int64_t bytes_in(const std::string& text, const char* option);

}  // namespace computectl
