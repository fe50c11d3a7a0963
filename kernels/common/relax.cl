// Lowers levels on a grid until each is at most max(floor, step(the least of its neighbours)).
// Steps only rise and keep order, so the result is the same in whatever order cells are taken.
//
// A group takes a tile into local memory, lowers it until nothing moves, and wakes the tiles beside
// it that it can now lower. Tiles have four colours, as the cells of a 2x2 square do. A launch
// takes one colour, so that no group reads what another writes.
//
// An earlier file defines `level`, and step_up and floor_at, which take RULE_ARGUMENTS. The grids
// of several planes lie one after another.

#define SIDE 32
#define STRIP (SIDE * SIDE / GROUP)  // The cells of a column that one work-item takes.

// Each colour has a ring of `room` waiting tiles, a power of two. Of `counts`, the first four are
// the rings' ends. Their starts follow twice, for even and odd rounds.
#define QUEUE_PARAMETERS \
  uint room, __global uint *counts, __global uint *rings, __global uint *waiting

INLINE void wake(uint tile, uint colour, QUEUE_PARAMETERS) {
  if (atomic_xchg(waiting + tile, 1) == 0)
    rings[colour * room + (atomic_inc(counts + colour) & (room - 1))] = tile;
}

__kernel GROUP_OF(GROUP) void wake_all(ulong first, ulong tiles, uint down, uint across,
                                       QUEUE_PARAMETERS) {
  const uint tile = first + get_global_id(0);
  if (tile >= tiles) return;
  const uint colour = tile / across % down % 2 * 2 + tile % across % 2;
  waiting[tile] = 1;
  rings[colour * room + atomic_inc(counts + colour)] = tile;
}

INLINE level beside(__local const level* at, int diagonals) {
  return diagonals ? min(at[0], min(at[-1], at[1])) : at[0];
}

__kernel GROUP_OF(GROUP) void relax(__global level* levels, uint rows, uint columns, int diagonals,
                                    uint colour, uint round, QUEUE_PARAMETERS RULE_PARAMETERS) {
  __local level held[SIDE + 2][SIDE + 2];
  __local uint moved[2], woken[1];
  const uint item = get_local_id(0), x = item % SIDE + 1, y = item / SIDE * STRIP + 1;
  const uint down = (rows + SIDE - 1) / SIDE, across = (columns + SIDE - 1) / SIDE;
  const uint start = counts[4 + round % 2 * 4 + colour], count = counts[colour] - start;
  if (get_global_id(0) == 0) counts[8 - round % 2 * 4 + colour] = start + count;

  for (uint turn = get_group_id(0); turn < count; turn += get_num_groups(0)) {
    const uint tile = rings[colour * room + ((start + turn) & (room - 1))];
    // The corner of the halo, which wraps below 0.
    const uint top = tile / across % down * SIDE - 1, left = tile % across * SIDE - 1;
    __global level* plane = levels + (ulong)(tile / across / down) * rows * columns;
    for (uint n = item; n < (SIDE + 2) * (SIDE + 2); n += GROUP) {
      const uint v = n / (SIDE + 2), u = n % (SIDE + 2);
      held[v][u] =
          top + v < rows && left + u < columns ? plane[(top + v) * columns + left + u] : BLOCKED;
    }
    if (item == 0) moved[0] = moved[1] = woken[0] = waiting[tile] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    level own[STRIP], floors[STRIP];
    UNROLLED for (int n = 0; n < STRIP; ++n) {
      own[n] = held[y + n][x];
      floors[n] =
          own[n] == BLOCKED ? BLOCKED : floor_at((top + y + n) * columns + left + x RULE_ARGUMENTS);
    }
    // `moved` holds the number of the last pass of each parity that lowered a cell.
    uint pass = 0;
    do {
      ++pass;
      bool lowered = false;
      level above = beside(&held[y - 1][x], diagonals);
      UNROLLED for (int n = 0; n < STRIP; ++n) {
        const level sides = min(held[y + n][x - 1], held[y + n][x + 1]);
        const level least = min(min(above, sides), beside(&held[y + n + 1][x], diagonals));
        const level offer =
            least < UNREACHED ? max(floors[n], step_up(least RULE_ARGUMENTS)) : BLOCKED;
        lowered |= offer < own[n];
        own[n] = min(own[n], offer);
        above = diagonals ? min(own[n], sides) : own[n];
      }
      barrier(CLK_LOCAL_MEM_FENCE);
      if (lowered) {
        UNROLLED for (int n = 0; n < STRIP; ++n) held[y + n][x] = own[n];
        atomic_max(moved + pass % 2, pass);
      }
      barrier(CLK_LOCAL_MEM_FENCE);
    } while (moved[pass % 2] == pass);

    UNROLLED for (int n = 0; n < STRIP; ++n) {
      if (pass > 1 && own[n] < UNREACHED) plane[(top + y + n) * columns + left + x] = own[n];
    }
    for (uint n = item; n < 4 * (SIDE + 1); n += GROUP) {
      const uint edge = n / (SIDE + 1), along = n % (SIDE + 1);
      const int v = edge == 0 ? 0 : edge == 1 ? along : edge == 2 ? SIDE + 1 : along + 1;
      const int u = edge == 0 ? along : edge == 1 ? SIDE + 1 : edge == 2 ? along + 1 : 0;
      level least = UNREACHED;
      UNROLLED for (int k = 0; k < 9; ++k) {
        const uint row = v + k / 3 - 2, column = u + k % 3 - 2;
        if (row < SIDE && column < SIDE && (diagonals || k % 2 == 1))
          least = min(least, held[row + 1][column + 1]);
      }
      if (least < UNREACHED && held[v][u] != BLOCKED &&
          max(floor_at((top + v) * columns + left + u RULE_ARGUMENTS),
              step_up(least RULE_ARGUMENTS)) < held[v][u])
        atomic_or(woken, 1U << ((v + SIDE - 1) / SIDE * 3 + (u + SIDE - 1) / SIDE));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < 9 && (woken[0] >> item & 1)) {
      const int v = item / 3 - 1, u = item % 3 - 1;
      wake(tile + v * across + u, colour ^ (v & 1) << 1 ^ (u & 1), room, counts, rings, waiting);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
