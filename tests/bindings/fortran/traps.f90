! A program that halts on floating-point exceptions. Missing cells raise them in the library, where
! they are no fault.
program traps
  use, intrinsic :: ieee_arithmetic
  use support
  implicit none
  real(real32) :: out(59, 47)
  real(real64) :: depth(59, 47)
  logical :: halting(3), raised(3)
  integer :: stat
  character(200) :: why
  real(real32) :: nan
  nan = ieee_value(nan, ieee_quiet_nan)
  call ieee_set_flag(ieee_usual, .false.)
  call ieee_set_halting_mode(ieee_usual, .true.)
  call start()

  dem(20, 20) = nan
  call compute_fill(cpu, out, dem, depth=depth, verify=.true.)
  call expect('a missing cell stays missing', count(ieee_is_nan(out)) == 1)
  block
    integer(int8) :: directions(2, 3)
    integer(int32) :: counts(2, 3)
    call compute_flow(cpu, directions, reshape([3., 4., 2., 3., 1., nan], [2, 3]), &
        cell_size=[10d0, 10d0], accumulation=counts)
    call expect('water runs north-east', all(directions(2, :) == [-128, -128, -1]))
    call expect('all of it reaches one cell', counts(1, 3) == 5)
  end block
  call compute_stencil(cpu, out, dem, nodata=nan, verify=.true.)
  call expect('a missing cell is no neighbour', count(ieee_is_nan(out)) == 1)
  call compute_scale(cpu, out, spread(EA(:59), 2, 47), huge(1.0))
  call expect('an overflow is an infinity', .not. any(ieee_is_finite(out)))
  call compute_fill(cpu, out, dem, epsilon=nan, stat=stat, errmsg=why)
  call expect_error(stat, why, 'epsilon is nan')

  call ieee_get_halting_mode(ieee_usual, halting)
  call ieee_get_flag(ieee_usual, raised)
  call expect('the program''s own modes and flags stay', all(halting) .and. .not. any(raised))
  call finish()
end program
