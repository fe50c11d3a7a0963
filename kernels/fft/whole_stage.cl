// The steps of convolve_whole.cl for a GPU: a work-item takes one butterfly at a time.

// The exclusive or spreads a column of local memory over the banks.
INLINE __local real2* held(Patch patch, uint line, uint place) {
  const uint index = INNERMOST ? line * LENGTH + place : place * LINES + line;
  return patch.held + (GROUP > 1 && (INNERMOST || LINES < 16) ? index ^ (index >> 4 & 15) : index);
}

// The first stage's values lie along the first axis.
INLINE uint3 along_first_axis(Pass pass, uint3 at, uint r) {
  if (RANK == 1) at.x += r * (pass.width / RADIX_0);
  if (RANK == 2) at.y += r * (pass.rows / RADIX_0);
  if (RANK == 3) at.z += r * (pass.planes / RADIX_0);
  return at;
}

// A pass's first stage reads global memory, and its last writes it.
INLINE void stage(uint n, bool inverse, Pass pass, Patch patch) {
  const uint radix = RADIX(n), span = SPAN(n), pitch = INNERMOST ? 1 : pass.pitch;
  const bool highest = n == 0, lowest = n == STAGES - 1 && !INNERMOST;
  const bool reads = inverse ? lowest : highest, writes = inverse ? highest : lowest;
  UNROLLED_BY(1) for (uint b = get_local_id(0); b < LINES * LENGTH / radix; b += GROUP) {
    const uint line = INNERMOST ? b / (LENGTH / radix) : b % LINES;
    const uint k = INNERMOST ? b % (LENGTH / radix) : b / LINES;
    const uint place = k / span * span * radix + k % span;
    if (line >= patch.count) continue;
    const uint index =
        (INNERMOST ? patch.lines[patch.first + line] : patch.first + line) + place * pitch;
    const bool at_grid = OUTERMOST && highest;
    const uint3 at = coordinates(pass, index);
    real2 v[MAX_RADIX];
    UNROLLED for (uint r = 0; r < radix; ++r) {
      v[r] = !reads                ? *held(patch, line, place + r * span)
             : at_grid && !inverse ? padded(patch, along_first_axis(pass, at, r))
                                   : patch.data[index + r * span * pitch];
    }
    const uint in_span = k % span * pitch + (INNERMOST ? 0 : patch.column + line);
    const uint root = in_span / pass.of[n].stride * pass.of[n].step;
    real2 w[MAX_RADIX];
    UNROLLED for (uint r = 1; r < radix; ++r) {
      if ((r & (r - 1)) == 0) w[r] = (patch.roots + pass.of[n].first)[root * r];
    }
    butterfly(v, w, radix, inverse);
    // A line that is its own partner is held twice, and multiplied in the first copy.
    if (INNERMOST && writes && line % 2 == 1 &&
        patch.lines[patch.first + line - 1] == index - place)
      continue;
    UNROLLED for (uint r = 0; r < radix; ++r) {
      if (!writes) {
        *held(patch, line, place + r * span) = v[r];
      } else if (at_grid && inverse) {
        crop(patch, along_first_axis(pass, at, r), v[r]);
      } else {
        patch.data[index + r * span * pitch] = v[r];
      }
    }
  }
}

INLINE void multiply_lines(Pass pass, Patch patch, __global real2* filter,
                           __global const uint* mirrors, __global const real2* delays,
                           real normaliser) {
  UNROLLED_BY(2) for (uint b = get_local_id(0); b < LINES / 2 * LENGTH; b += GROUP) {
    const uint line = b / LENGTH * 2, place = b % LENGTH;
    if (line >= patch.count) continue;
    const uint start = patch.lines[patch.first + line],
               partner = patch.lines[patch.first + line + 1];
    const uint i = start + place;
    const uint3 at = coordinates(pass, i);
    const uint m = mirror_of(pass, mirrors, at);
    if (m < i) continue;
    __local real2* own = held(patch, line, place);
    __local real2* mirror = held(patch, line + (partner != start), m - partner);
    real2 value = *own, mirrored = *mirror;
    if (normaliser == 0) {
      filter[i] = value;
      filter[m] = mirrored;
      continue;
    }
    multiply_pair(&value, &mirrored, filter[i], filter[m], delays[at.x], normaliser);
    *mirror = mirrored;
    *own = value;
  }
}
