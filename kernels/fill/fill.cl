// Depression filling by graph contraction, in rounds whose number grows with the logarithm of the
// number of pits, however the drainage winds.
//
// A cell's water level is the least, over paths to an outlet, of the highest cell on the path.
// First each cell points to its lowest neighbour; following the pointers divides the grid into
// basins, with basin 0 for all that run to an outlet. Then, as in Boruvka's algorithm, each
// component of basins finds its lowest pass, rises to it, and joins the component beyond, until all
// have joined basin 0 or have no neighbour.
//
// No launch reads what another of its items writes. Atomics only take minima or hand out numbers,
// and the result is unique, so their order does not matter. One work-item takes one cell or basin.
//
// HOLES runs the same steps on the missing cells, as flat ground, to find those joined to the
// border.

#define NONE UINT_MAX
#define STEPS 32  // Of a chain of pointers, per launch.

// Gives each item that wants one a distinct number from `counter`. The whole group must call it.
INLINE uint take_number(bool wanted, __global uint* counter, __local uint* shared) {
  if (get_local_id(0) == 0) shared[0] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint place = wanted ? atomic_inc(shared) : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) shared[1] = shared[0] > 0 ? atomic_add(counter, shared[0]) : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  return shared[1] + place;
}

// A link below `end` points to a cell; `end + b` names basin b.
__kernel GROUP_OF(GROUP) void descend(ulong first, ulong end, GRID_PARAMETERS,
                                      __global const uchar* restrict marks, int rule,
                                      __global uint* restrict links, __global uint* counter) {
  __local uint shared[2];
  const bool active = first + get_global_id(0) < end;
  const uint i = min(first + get_global_id(0), end - 1), y = i / columns, x = i - y * columns;
  const cell nodata = (cell)nodata_bits;
  grid += grid_offset;

  bool outlet = y == 0 || y == rows - 1 || x == 0 || x == columns - 1;
  height least = height_of(grid[i]);
  uint lowest = i;
  UNROLLED for (int n = 0; n < 9; ++n) {
    const uint j = neighbour(i, y, x, n, rows, columns, diagonals);
    const cell value = grid[j];
    if (!takes_part(value, nodata)) {
      outlet |= !HOLES && (rule != MARKED_HOLES || marks[j]);
    } else if (height_of(value) < least || (height_of(value) == least && j < lowest)) {
      least = height_of(value);
      lowest = j;
    }
  }
  if (rule == MARKED_OUTLETS) outlet = marks[i];

  const bool member = takes_part(grid[i], nodata);
  const bool pit = active && member && !outlet && lowest == i;
  const uint basin = 1 + take_number(pit, counter, shared);
  if (active) links[i] = !member ? NONE : outlet ? end : pit ? end + basin : lowest;
}

__kernel GROUP_OF(GROUP) void follow(ulong first, ulong end, __global const uint* restrict links,
                                     __global uint* restrict followed, __global uint* counter) {
  __local uint shared[2];
  const ulong i = first + get_global_id(0);
  uint link = i < end ? links[i] : NONE;
  for (int step = 0; step < STEPS && link < end; ++step) link = links[link];
  if (i < end) followed[i] = link;
  take_number(link < end, counter, shared);
}

// `bids` has WORDS + 1 rows of `basins`: each component's lowest pass, high word first, and then
// the lowest-numbered component beyond such a pass.
__kernel GROUP_OF(GROUP) void open_round(ulong first, ulong basins, __global uint* bids,
                                         int is_first, __global uint* components,
                                         __global height* levels) {
  const ulong b = first + get_global_id(0);
  if (b >= basins) return;
  UNROLLED for (int row = 0; row <= WORDS; ++row) bids[row * basins + b] = NONE;
  if (is_first) {
    components[b] = b;
    levels[b] = 0;
  }
}

INLINE uint bid_word(int row, height pass, uint beyond) {
  return row == WORDS ? beyond : (uint)((ulong)pass >> (row + 1 < WORDS ? 32 : 0));
}

#if !BY_EDGES
// Settles row `stage` of the bids, since OpenCL guarantees only 32-bit atomics. Stage 0 also lists
// the cells that are still on a border between components. Without a list, all cells bid.
__kernel GROUP_OF(GROUP) void bid(ulong first, ulong end, GRID_PARAMETERS,
                                  __global const uint* restrict links,
                                  __global const uint* restrict components, ulong basins,
                                  __global uint* bids, int stage, __global const uint* list,
                                  int has_list, __global uint* border, __global uint* counter) {
  __local uint shared[2];
  const ulong place = min(first + get_global_id(0), end - 1);
  const uint i = has_list ? list[place] : place, y = i / columns, x = i - y * columns;
  const uint cells = rows * columns, link = links[i];
  const uint own = first + get_global_id(0) < end && link != NONE ? components[link - cells] : 0;
  grid += grid_offset;

  height pass = 0;
  uint beyond = NONE;
  if (own != 0) {
    const height here = height_of(grid[i]);
    UNROLLED for (int n = 0; n < 9; ++n) {
      const uint j = neighbour(i, y, x, n, rows, columns, diagonals);
      const uint other_link = links[j];
      const height top = max(here, height_of(grid[j]));
      const uint other =
          other_link == link || other_link == NONE ? own : components[other_link - cells];
      if (other != own && (beyond == NONE || top < pass || (top == pass && other < beyond))) {
        pass = top;
        beyond = other;
      }
    }
  }

  bool leads = beyond != NONE;
  UNROLLED for (int row = 0; row <= WORDS; ++row) {
    const uint word = bid_word(row, pass, beyond);
    if (leads && row < stage) leads = bids[row * basins + own] == word;
    if (leads && row == stage) atomic_min(bids + row * basins + own, word);
  }
  const bool listed = stage == 0 && beyond != NONE;
  const uint slot = take_number(listed, counter, shared);
  if (listed) border[slot] = i;
}
#endif

// Of two components that choose each other, the lower-numbered stays a root. Ties go to the lowest
// number, so there is no longer cycle. Links are as for cells.
__kernel GROUP_OF(GROUP) void join(ulong first, ulong basins, __global const uint* bids,
                                   __global uint* links) {
  const ulong c = first + get_global_id(0);
  if (c >= basins) return;
  __global const uint* choices = bids + WORDS * basins;
  const uint choice = choices[c];
  links[c] = choice == NONE || (choices[choice] == c && c < choice) ? basins + c : choice;
}

__kernel GROUP_OF(GROUP) void close_round(ulong first, ulong basins, __global const uint* bids,
                                          __global const uint* roots, __global uint* components,
                                          __global height* levels) {
  const ulong b = first + get_global_id(0);
  if (b >= basins) return;
  const uint c = components[b];
  const height pass = WORDS == 2 ? upsample(bids[c], bids[basins + c]) : bids[c];
  if (bids[WORDS * basins + c] != NONE) levels[b] = max(levels[b], pass);
  components[b] = roots[c] - basins;
}

#if HOLES
typedef uchar result;
#else
typedef cell result;
#endif

__kernel GROUP_OF(GROUP) void flood(ulong first, ulong end, GRID_PARAMETERS,
                                    __global const uint* restrict links,
                                    __global const uint* restrict components,
                                    __global const height* restrict levels,
                                    __global result* restrict out, ulong out_offset,
                                    __global uint* unreached) {
  __local uint shared[2];
  const bool active = first + get_global_id(0) < end;
  const ulong i = min(first + get_global_id(0), end - 1);
  const cell ground = grid[grid_offset + i];
  const uint basin = links[i] == NONE ? 0 : links[i] - end;
  const bool drains = components[basin] == 0;
  const height level = drains ? levels[basin] : 0;
  const cell water = level > height_of(ground) ? sortable((cell)HEIGHT_OF(level)) : ground;
  if (active) out[out_offset + i] = HOLES ? drains : is_nan(ground) ? NAN_BITS : water;
  take_number(active && !drains, unreached, shared);
}

__kernel GROUP_OF(1) void clear_count(__global uint* count) { count[0] = count[1] = 0; }
