! Bad input gives a status and a message, whose indices count from 1 along the caller's axes.
program errors
  use, intrinsic :: ieee_arithmetic
  use support
  implicit none
  type(compute_device) :: closed
  real(real32), allocatable :: Km(:, :, :), xyz(:, :), grids(:, :, :), doses(:, :, :)
  real(real32) :: out(59, 47), nan
  complex(real32) :: E(101)
  integer(int16) :: whole(59, 47)
  integer :: stat
  character(300) :: why
  character(8) :: short
  call start()
  allocate (Km, mold=C)
  nan = ieee_value(nan, ieee_quiet_nan)

  why = 'untouched'
  call compute_scale(reference, Km, C, EA, Le, stat=stat, errmsg=why)
  call expect('success leaves errmsg', stat == compute_ok .and. why == 'untouched')

  call compute_open(closed, 'nvidia:99', stat, why)
  call expect_error(stat, why, 'nvidia:99', compute_no_device)
  call compute_scale(closed, Km, C, EA, stat=stat, errmsg=why)
  call expect_error(stat, why, 'device is not open')
  call compute_open(closed, 'reference   ')
  call compute_release(closed)
  call compute_release(closed)
  call compute_scale(closed, Km, C, EA, stat=stat, errmsg=short)
  call expect_error(stat, short, 'device i')

  call compute_scale(cpu, Km, C, EA(2:), stat=stat, errmsg=why)
  call expect_error(stat, why, 'by has shape (1499); it must be (1500) or a scalar')
  call compute_scale(cpu, Km(:, 2:, :), C, EA, stat=stat, errmsg=why)
  call expect_error(stat, why, 'out has shape (4, 3, 1500); the result has shape (4, 4, 1500)')
  call compute_scale(cpu, Km, C, EA, mode='fast library', stat=stat, errmsg=why)
  call expect_error(stat, why, 'must be one of: reproducible fast library')
  call compute_scale(cpu, Km, C, EA, batch_axis='', stat=stat, errmsg=why)
  call expect_error(stat, why, "batch_axis is ''")
  call compute_scale(cpu, Km, C, EA, memory_limit=100_int64, stat=stat, errmsg=why)
  call expect_error(stat, why, 'the memory limit is 100', compute_out_of_memory)
  Le(1042) = 0
  call compute_scale(cpu, Km, C, EA, Le, stat=stat, errmsg=why)
  call expect_error(stat, why, 'over(1042) is 0')
  C(2, 4, 9) = nan
  call compute_scale(cpu, Km, C, EA, stat=stat, errmsg=why)
  call expect_error(stat, why, 'blocks(2, 4, 9) is nan')

  xyz = transpose(points)
  call compute_field(cpu, E, xyz, xyz, vectors(:, 1), 1, stat=stat, errmsg=why)
  call expect_error(stat, why, "targets has shape (3, 101); it must be (..., 3), or (3, ...) with")
  call compute_field(cpu, E, points, points, vectors(:, 1), '3', stat=stat, errmsg=why)
  call expect_error(stat, why, 'k must be a number')
  call compute_field(cpu, E, points, points, vectors(:, 1), 1, mode='library', stat=stat, errmsg=why)
  call expect_error(stat, why, 'library mode', compute_unsupported)
  xyz(2, 77) = nan
  call compute_field(cpu, E, transpose(points), xyz, vectors(:, 1), 1, coordinate_axis='first', &
                     stat=stat, errmsg=why)
  call expect_error(stat, why, 'sources(2, 77) is nan')

  call compute_stencil(cpu, out, dem, size=0, stat=stat, errmsg=why)
  call expect_error(stat, why, 'it must be one, two or three sides')
  call compute_stencil(cpu, out, dem, size=3, neighbours=4, stat=stat, errmsg=why)
  call expect_error(stat, why, 'only one of')
  call compute_stencil(cpu, out, dem, value=1, stat=stat, errmsg=why)
  call expect_error(stat, why, 'value needs edge to be constant')
  call compute_stencil(cpu, whole, heights, nodata=0.5, stat=stat, errmsg=why)
  call expect_error(stat, why, 'int16 cells of the grid cannot hold')
  call compute_fill(cpu, whole, heights, nodata=huge(0_int64), stat=stat, errmsg=why)
  call expect_error(stat, why, 'float64 does not hold exactly')
  call compute_fill(cpu, out, dem, neighbours=0, stat=stat, errmsg=why)
  call expect_error(stat, why, 'neighbours is 0')
  call compute_fill(cpu, out, dem, outlets=mask, stat=stat, errmsg=why)
  call expect_error(stat, why, 'outlets has shape (2, 3)')

  call compute_convolve(cpu, out, dem, kernel, origin=[0, 0], stat=stat, errmsg=why)
  call expect_error(stat, why, 'counted from 1')
  allocate (grids(59, 47, 2), doses(59, 47, 2), source=1.0)
  call compute_convolve(cpu, doses, grids, kernel, stat=stat, errmsg=why)
  call expect_error(stat, why, "batch_axis='last' or 'first'")
  call compute_convolve(cpu, doses, grids, kernel, shape='full', batch_axis='last', stat=stat, &
                        errmsg=why)
  call expect_error(stat, why, 'out has shape (59, 47, 2); the result has shape (64, 53, 2)')
  grids(30, 5, 2) = nan
  call compute_convolve(cpu, doses, grids, kernel, batch_axis='last', stat=stat, errmsg=why)
  call expect_error(stat, why, 'grid(30, 5, 2) is nan')
  kernel(6, 1) = nan
  call compute_convolve(cpu, doses, grids, kernel, batch_axis='last', stat=stat, errmsg=why)
  call expect_error(stat, why, 'kernel(6, 1) is nan')
  call finish()
end program
