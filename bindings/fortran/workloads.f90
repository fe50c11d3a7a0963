! Each workload once, on views. The typed procedures of module libcompute lead here.
module libcompute_workloads
  use libcompute_abi
  use libcompute_errors
  use libcompute_requests
  use libcompute_views
  implicit none
  private
  public :: run_field, run_stencil, run_fill, run_scale, run_convolve

contains

  subroutine run_field(job, out, targets, sources, weights, k, form, coordinate_axis)
    type(request), intent(inout), target :: job
    type(c_array), intent(in) :: out, targets, sources, weights
    class(*), intent(in) :: k
    character(*), intent(in), optional :: form, coordinate_axis
    type(c_field_options), target :: options
    type(c_array), target :: t, s, w, o
    complex(c_double_complex) :: wavenumber
    procedure(of_three_arrays), pointer :: work
    integer :: turn
    wavenumber = number_of(job%result, 'k', k)
    options%size = c_sizeof(options)
    options%k = real(wavenumber)
    options%k_imag = aimag(wavenumber)
    options%form = choice(job%result, 'form', form, form_words)
    if (out%dtype == compute_complex64) job%call%precision = compute_precision_single
    turn = choice(job%result, 'coordinate_axis', coordinate_axis, 'last first')
    call require_points(job%result, 'targets', targets, first=turn == 1)
    call require_points(job%result, 'sources', sources, first=turn == 1)
    if (job%result%status /= compute_ok) return
    call add_operand(job, targets, t)
    call add_operand(job, sources, s)
    call add_operand(job, weights, w)
    call add_operand(job, out, o)
    job%plan%turn = axes_turn(by=turn, points_only=.true.)
    work => c_field
    if (job%planning) work => c_field_plan
    call check_work(job%result, work(job%call, c_loc(options), turned(t, turn), turned(s, turn), &
                                     c_loc(w), o, job%destination), job%plan%turn)
  end subroutine

  subroutine require_points(result, name, points, first)
    type(outcome), intent(inout) :: result
    character(*), intent(in) :: name
    type(c_array), intent(in) :: points
    logical, intent(in) :: first
    if (points%shape(merge(1, int(points%rank), first)) == 3) return
    call reject(result, name//' has shape '//trim(tuple(points%shape(:points%rank)))// &
                "; it must be (..., 3), or (3, ...) with coordinate_axis='first'")
  end subroutine

  subroutine run_stencil(job, out, grid, sides, neighbours, footprint, max, edge, value, nodata)
    type(request), intent(inout), target :: job
    type(c_array), intent(in) :: out, grid
    integer, intent(in), optional :: sides(:), neighbours
    logical, intent(in), optional :: footprint(:, :), max
    character(*), intent(in), optional :: edge
    class(*), intent(in), optional :: value, nodata
    type(c_stencil_options), target :: options
    type(c_array), target :: g, o, mask
    integer(c_int8_t), allocatable, target :: flags(:, :)
    procedure(of_one_array), pointer :: work
    logical :: constant
    options%size = c_sizeof(options)
    options%neighbours = neighbour_count(job%result, neighbours)
    options%edge = choice(job%result, 'edge', edge, edge_words)
    if (present(max)) options%maximum = merge(1, 0, max)
    options%has_nodata = merge(1, 0, present(nodata))
    if (present(nodata)) options%nodata = real_of(job%result, 'nodata', nodata)
    if (present(value)) then
      options%edge_value = real_of(job%result, 'value', value)
      constant = .false.
      if (present(edge)) constant = edge == 'constant'
      if (.not. constant) call reject(job%result, "value applies only to edge='constant'")
    end if
    if (present(sides)) then
      if (any(size(sides) == [1, 2]) .and. all(sides > 0)) then
        options%window = [sides(1), sides(size(sides))]
      else
        call reject(job%result, 'size must be one or two sides, each 1 or more')
      end if
    end if
    if (present(footprint)) then
      flags = merge(1_c_int8_t, 0_c_int8_t, footprint)
      mask = view_of(flags)
      options%footprint = c_loc(mask)
    end if
    if (job%result%status /= compute_ok) return
    call add_operand(job, grid, g)
    call add_operand(job, out, o)
    work => c_stencil
    if (job%planning) work => c_stencil_plan
    call check_work(job%result, work(job%call, c_loc(options), g, o, job%destination), axes_turn())
  end subroutine

  subroutine run_fill(job, out, grid, neighbours, epsilon, holes, outlets, nodata, depth)
    type(request), intent(inout), target :: job
    type(c_array), intent(in) :: out, grid
    integer, intent(in), optional :: neighbours
    class(*), intent(in), optional :: epsilon, nodata
    character(*), intent(in), optional :: holes
    logical, intent(in), optional :: outlets(:, :)
    real(c_double), intent(inout), optional, target :: depth(:, :)
    type(c_fill_options), target :: options
    type(c_array), target :: g, o, mask, depths
    integer(c_int8_t), allocatable, target :: flags(:, :)
    procedure(of_one_array), pointer :: work
    options%size = c_sizeof(options)
    options%neighbours = neighbour_count(job%result, neighbours)
    options%holes = choice(job%result, 'holes', holes, holes_words)
    options%has_nodata = merge(1, 0, present(nodata))
    if (present(nodata)) options%nodata = real_of(job%result, 'nodata', nodata)
    if (present(epsilon)) options%epsilon = real_of(job%result, 'epsilon', epsilon)
    if (present(outlets)) then
      flags = merge(1_c_int8_t, 0_c_int8_t, outlets)
      mask = view_of(flags)
      options%outlets = c_loc(mask)
    end if
    if (present(depth)) then
      if (job%planning) call reject(job%result, 'a plan gives no depth; subtract grid from out')
      depths = view_of(depth)
      options%depth = c_loc(depths)
    end if
    if (job%result%status /= compute_ok) return
    call add_operand(job, grid, g)
    call add_operand(job, out, o)
    work => c_fill
    if (job%planning) work => c_fill_plan
    call check_work(job%result, work(job%call, c_loc(options), g, o, job%destination), axes_turn())
  end subroutine

  ! The library would take 0 for its default.
  integer function neighbour_count(result, neighbours)
    type(outcome), intent(inout) :: result
    integer, intent(in), optional :: neighbours
    neighbour_count = 0
    if (.not. present(neighbours)) return
    neighbour_count = neighbours
    if (neighbours == 0) call reject(result, 'neighbours is 0; it must be 8 or 4')
  end function

  subroutine run_scale(job, out, blocks, by, over, batch_axis)
    type(request), intent(inout), target :: job
    type(c_array), intent(in) :: out, blocks, by
    type(c_array), intent(in), optional :: over
    character(*), intent(in), optional :: batch_axis
    type(c_scale_options), target :: options
    type(c_array), target :: b, factors, divisors, o
    type(c_ptr) :: divisors_or_null
    procedure(of_three_arrays), pointer :: work
    options%size = c_sizeof(options)
    options%batch_axis = choice(job%result, 'batch_axis', batch_axis, batch_words)
    if (job%result%status /= compute_ok) return
    call add_operand(job, blocks, b)
    call add_operand(job, by, factors)
    divisors_or_null = c_null_ptr
    if (present(over)) then
      call add_operand(job, over, divisors)
      divisors_or_null = c_loc(divisors)
    end if
    call add_operand(job, out, o)
    work => c_scale
    if (job%planning) work => c_scale_plan
    call check_work(job%result, work(job%call, c_loc(options), b, factors, divisors_or_null, o, &
                                     job%destination), axes_turn())
  end subroutine

  subroutine run_convolve(job, out, grid, kernel, shape, origin, method, batch_axis)
    type(request), intent(inout), target :: job
    type(c_array), intent(in) :: out, grid, kernel
    character(*), intent(in), optional :: shape, method, batch_axis
    integer, intent(in), optional :: origin(:)
    type(c_convolve_options), target :: options
    type(c_array) :: g, o
    procedure(of_two_arrays), pointer :: work
    integer :: turn
    logical :: batch_last
    options%size = c_sizeof(options)
    options%shape = choice(job%result, 'shape', shape, shape_words)
    options%method = choice(job%result, 'method', method, method_words)
    if (present(origin)) call set_origin(job%result, options, origin, kernel%shape(:kernel%rank))
    batch_last = choice(job%result, 'batch_axis', batch_axis, 'last first') == 0
    ! Fortran stacks grids along the last axis and the command line along the first.
    if (grid%rank > kernel%rank .and. .not. present(batch_axis)) then
      call reject(job%result, "grid has more dimensions than kernel, so it is a batch; "// &
                  "say where with batch_axis='last' or 'first'")
    end if
    if (job%result%status /= compute_ok) return
    turn = merge(int(kernel%rank), 0, batch_last)
    call add_operand(job, grid, g)
    call add_operand(job, out, o)
    job%plan%turn = axes_turn(by=turn, least_rank=grid%rank)
    work => c_convolve
    if (job%planning) work => c_convolve_plan
    call check_work(job%result, work(job%call, c_loc(options), turned(g, turn), kernel, &
                                     turned(o, turn), job%destination), job%plan%turn)
  end subroutine

  subroutine set_origin(result, options, origin, taps)
    type(outcome), intent(inout) :: result
    type(c_convolve_options), intent(inout) :: options
    integer, intent(in) :: origin(:)
    integer(c_int64_t), intent(in) :: taps(:)
    logical :: inside
    inside = size(origin) == size(taps)
    if (inside) inside = all(origin >= 1 .and. origin <= taps)
    if (inside) then
      options%origin_rank = size(origin)
      options%origin(:size(origin)) = origin - 1
    else
      call reject(result, 'origin must be a cell of kernel, which has shape '// &
                  trim(tuple(taps))//', counted from 1')
    end if
  end subroutine
end module
