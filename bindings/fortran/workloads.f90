! Fortran's own ways with the axes of points and of batches, and with indices from 1.
module libcompute_workloads
  use libcompute_abi
  use libcompute_errors
  use libcompute_requests
  use libcompute_views
  implicit none

  ! An array or a scalar under its name in an expression. It holds a copy of the elements.
  type :: compute_name
    character(63) :: name = ''
    type(c_array) :: view
    integer(c_int8_t), allocatable :: bytes(:)
  end type

contains

  ! A plan takes its buffers in the order of the arrays' names.
  subroutine add_names(job, names)
    type(request), intent(inout), target :: job
    type(compute_name), intent(in), target :: names(:)
    logical :: left(size(names))
    type(c_array) :: view
    integer :: i, next
    left = size(names) <= max_values - 2
    if (.not. all(left)) call reject(job%result, 'there are too many names')
    do while (any(left))
      next = findloc(left, .true., dim=1)
      do i = 1, size(names)
        if (left(i) .and. llt(names(i)%name, names(next)%name)) next = i
      end do
      left(next) = .false.
      view = names(next)%view
      if (view%rank > 0 .and. any(names%view%rank > view%rank)) then
        call reject(job%result, trim(names(next)%name)//' has fewer dimensions than another '// &
                    'array; give it axes of extent 1')
      end if
      ! As in Fortran, a default integer takes the type of the reals that it meets.
      if (view%rank == 0 .and. view%dtype == compute_int32) then
        call add_word(job, names(next)%name, decimal(int(transfer(names(next)%bytes, 0_c_int32_t))))
        cycle
      end if
      view%data = c_loc(names(next)%bytes)
      call make_dense(view)
      call add_operand(job, names(next)%name, view)
    end do
  end subroutine

  subroutine add_points(job, name, points, coordinate_axis)
    type(request), intent(inout), target :: job
    character(*), intent(in) :: name
    type(c_array), intent(in) :: points
    character(*), intent(in), optional :: coordinate_axis
    integer :: turn
    turn = choice(job%result, 'coordinate_axis', coordinate_axis, 'last first')
    if (points%shape(merge(1, int(points%rank), turn == 1)) /= 3) then
      call reject(job%result, name//' has shape '//trim(tuple(points%shape(:points%rank)))// &
                  "; it must be (..., 3), or (3, ...) with coordinate_axis='first'")
    end if
    job%plan%turn = axes_turn(by=turn, points_only=.true.)
    call add_operand(job, name, points, turn)
  end subroutine

  ! Fortran stacks grids along the last axis, and the library along the first.
  subroutine add_convolved(job, out, grid, kernel, batch_axis, axes)
    type(request), intent(inout), target :: job
    type(c_array), intent(in) :: out, grid, kernel
    character(*), intent(in), optional :: batch_axis
    integer, intent(in), optional :: axes(:)
    integer :: turn
    turn = int(kernel%rank)
    if (present(axes)) then
      if (any(axes < 1 .or. axes > grid%rank)) call reject(job%result, 'axes are counted from 1')
      if (all(kernel%rank /= [int(grid%rank), size(axes)]) .or. present(batch_axis)) then
        call reject(job%result, 'with axes, kernel has only those or all of the dimensions of '// &
                    'grid, and there is no batch_axis')
      end if
      call add_integers(job, 'axes', axes - 1)
      turn = 0
    end if
    if (choice(job%result, 'batch_axis', batch_axis, 'last first') == 1) turn = 0
    if (grid%rank > kernel%rank .and. .not. (present(batch_axis) .or. present(axes))) then
      call reject(job%result, "grid has more dimensions than kernel, so it is a batch; "// &
                  "say where with batch_axis='last' or 'first'")
    end if
    job%plan%turn = axes_turn(by=turn, least_rank=grid%rank)
    call add_operand(job, 'grid', grid, turn)
    call add_operand(job, 'out', out, turn)
    call add_array(job, 'kernel', kernel)
  end subroutine

  ! The library would lay a flat window along the last axes, where Fortran stacks its grids.
  subroutine require_all_axes(job, rank, sides, neighbours)
    type(request), intent(inout), target :: job
    integer, intent(in) :: rank
    integer, intent(in), optional :: sides(:), neighbours
    logical :: is_flat
    is_flat = .false.
    if (present(sides)) is_flat = size(sides) == 2
    if (present(neighbours)) is_flat = any(neighbours == [8, 4])
    if (is_flat .and. rank == 3) then
      call reject(job%result, 'grid is a volume, so its window needs three axes, as in '// &
                  'size=[3, 3, 1]')
    end if
  end subroutine

  subroutine add_origin(job, origin)
    type(request), intent(inout), target :: job
    integer, intent(in), optional :: origin(:)
    if (.not. present(origin)) return
    if (any(origin < 1)) call reject(job%result, 'origin is a cell of the window, counted from 1')
    call add_integers(job, 'origin', origin - 1)
  end subroutine
end module
