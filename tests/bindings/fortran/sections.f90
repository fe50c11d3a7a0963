! The many things that Fortran can pass as an array, and calls from several threads.
program sections
  use support
  implicit none
  type :: element
    real(real32) :: area, length
  end type
  type(element), target :: elements(1500)
  real(real32), allocatable, target :: Km(:, :, :), wide(:, :, :), shifted(:, :, :)
  real(real32), pointer :: lengths(:)
  real(real32) :: out(59, 47), across(47, 59), none(4, 4, 0)
  integer :: i
  call start()
  allocate (Km, mold=C)

  call compute_scale(cpu, Km(4:1:-1, :, 1500:1:-1), C(4:1:-1, :, 1500:1:-1), EA(1500:1:-1), &
                     Le(1500:1:-1))
  call expect_scaled(Km)

  allocate (wide(9, 4, 3000), source=-7.0)
  call compute_scale(cpu, wide(2:8:2, :, ::2), C, EA, Le)
  call expect('the cells between stay', count(wide == -7.0) == size(wide) - size(C))
  call expect_scaled(wide(2:8:2, :, ::2))

  allocate (shifted(0:3, -2:1, 10:1509))
  shifted(:, :, :) = C
  call compute_scale(cpu, Km, shifted, EA, Le)
  call expect_scaled(Km)
  call compute_scale(cpu, shifted, shifted, EA, Le)
  call expect_scaled(shifted)

  call compute_scale(cpu, Km, C + 0, 1*EA, Le([(i, i=1, 1500)]))
  call expect_scaled(Km)

  elements%area = EA
  elements%length = Le
  lengths => elements%length
  call compute_scale(cpu, Km, C, elements%area, lengths)
  call expect_scaled(Km)

  call pass_on(Km, C, EA, Le)
  call expect_scaled(Km)
  call pass_on(Km, C, EA/Le)
  call expect_scaled(Km)

  call compute_scale(cpu, Km(:, :, 7:7), C(:, :, 7:7), EA(7:7), Le(7:7))
  call expect('one block', all(Km(:, :, 7) == EA(7)/Le(7)*C(:, :, 7)) .and. all(Km(:, :, 8) == 0))
  call compute_scale(cpu, none, C(:, :, 1:0), EA(1:0), stat=i)
  call expect('no blocks', i == compute_ok)

  call compute_stencil(cpu, across, transpose(dem))
  call expect_answer('lowest', transfer(transpose(across), bytes))
  call compute_fill(cpu, out(59:1:-1, :), dem(59:1:-1, :))
  call expect_answer('filled', transfer(out, bytes))

  !$omp parallel do num_threads(4)
  do i = 1, 20
    call compute_scale(cpu, Km(:, :, i::20), C(:, :, i::20), EA(i::20), Le(i::20))
  end do
  call expect_scaled(Km)
  call finish()

contains

  subroutine pass_on(result, blocks, by, over)
    real(real32), intent(out) :: result(0:, 0:, 0:)
    real(real32), intent(in) :: blocks(4, 4, *), by(:)
    real(real32), intent(in), optional :: over(:)
    call compute_scale(cpu, result, blocks(:, :, :size(by)), by, over)
  end subroutine

  ! Clears the result, so that it cannot pass the next check too.
  subroutine expect_scaled(result)
    real(real32), intent(inout) :: result(:, :, :)
    call expect_answer('scaled', transfer(result, bytes))
    result = 0
  end subroutine
end program
