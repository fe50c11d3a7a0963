! What the workloads share: the common options, values by name, and ending in a report or a plan.
module libcompute_requests
  use libcompute_abi
  use libcompute_devices
  use libcompute_errors
  use libcompute_views
  implicit none

  integer, parameter :: max_values = 52

  type :: compute_figure
    character(32) :: name = ''
    real(c_double) :: value = 0
  end type

  type :: compute_report
    character(64) :: device = '', verified_on = ''
    character(256) :: verification = ''
    integer :: flaws = 0, numerics_revision = 0
    integer(c_int64_t) :: verified_count = 0, pairs_skipped = 0, scratch_bytes = 0
    integer(c_int64_t) :: cells_unreached = 0, cells_raised = 0
    real(c_double) :: spectrum_checksum = 0, greatest_depth = 0, volume = 0
    integer(c_int64_t) :: pieces = 0
    character(192) :: shares = ''
    integer(c_int64_t) :: verified_within_bound = 0
    type(compute_figure) :: figures(compute_max_figures)
  end type

  ! How the arrays that the library saw were turned, for restating its messages.
  type :: axes_turn
    integer :: by = 0, least_rank = 1
    logical :: points_only = .false.
  end type

  type :: compute_plan
    type(c_ptr) :: handle = c_null_ptr
    type(axes_turn) :: turn
    type(c_array) :: operands(max_values)  ! The inputs as the caller shaped them, then the output.
    integer :: operand_count = 0
  end type

  type :: kept_bytes
    integer(c_int8_t), allocatable :: bytes(:)
  end type

  ! It points into itself, so it must be a target and is never copied.
  type :: request
    type(outcome) :: result
    type(c_call) :: call
    type(c_ptr) :: device
    logical :: planning
    type(c_report) :: report
    type(compute_plan) :: plan
    type(c_value) :: values(max_values)
    type(kept_bytes) :: kept(2*max_values + 2)  ! What the call and the values point to.
    integer :: value_count = 0, kept_count = 0
  end type

contains

  subroutine begin(job, device, mode, verify, profile, memory_limit, check_values, planning)
    type(request), intent(out), target :: job
    type(compute_device), intent(in) :: device
    character(*), intent(in), optional :: mode, profile
    logical, intent(in), optional :: verify, check_values
    integer(c_int64_t), intent(in), optional :: memory_limit
    logical, intent(in) :: planning
    call enter(job%result)
    job%device = device_handle(job%result, device)
    job%call%size = c_sizeof(job%call)
    job%call%devices = c_loc(job%device)
    job%call%device_count = 1
    job%call%mode = choice(job%result, 'mode', mode, mode_words)
    if (present(verify)) job%call%verify = merge(1, 0, verify)
    if (present(check_values)) job%call%check_values = merge(1, 0, check_values)
    if (present(memory_limit)) job%call%memory_limit = memory_limit
    if (present(profile)) job%call%profile = kept_text(job, profile)
    job%planning = planning
    job%report%size = c_sizeof(job%report)
  end subroutine

  type(c_ptr) function kept_copy(job, bytes)
    type(request), intent(inout), target :: job
    integer(c_int8_t), intent(in) :: bytes(:)
    job%kept_count = job%kept_count + 1
    job%kept(job%kept_count)%bytes = [bytes, 0_c_int8_t]
    kept_copy = c_loc(job%kept(job%kept_count)%bytes)
  end function

  type(c_ptr) function kept_text(job, text)
    type(request), intent(inout), target :: job
    character(*), intent(in) :: text
    kept_text = kept_copy(job, transfer(trim(text), [0_c_int8_t]))
  end function

  ! The add_ procedures give the workload a value by name, or nothing for an absent argument.
  subroutine add_array(job, name, view, bytes)
    type(request), intent(inout), target :: job
    character(*), intent(in) :: name
    type(c_array), intent(in) :: view
    integer(c_int8_t), intent(in), optional :: bytes(:)  ! Dense elements to copy for the view.
    type(c_value) :: added
    added%name = kept_text(job, name)
    added%array = view
    if (present(bytes)) then
      added%array%data = kept_copy(job, bytes)
      call make_dense(added%array)
    end if
    job%value_count = job%value_count + 1
    job%values(job%value_count) = added
  end subroutine

  ! The next array that a plan would take as a buffer. The library sees its axes turned by `turn`.
  subroutine add_operand(job, name, given, turn)
    type(request), intent(inout), target :: job
    character(*), intent(in) :: name
    type(c_array), intent(in) :: given
    integer, intent(in), optional :: turn
    type(c_array) :: view
    view = given
    if (job%planning) call make_dense(view)
    job%plan%operand_count = job%plan%operand_count + 1
    job%plan%operands(job%plan%operand_count) = view
    if (present(turn)) view = turned(view, turn)
    call add_array(job, name, view)
  end subroutine

  subroutine add_word(job, name, word)
    type(request), intent(inout), target :: job
    character(*), intent(in) :: name
    character(*), intent(in), optional :: word
    type(c_ptr) :: letters
    if (.not. present(word)) return
    call add_array(job, name, c_array())
    letters = kept_text(job, word)
    job%values(job%value_count)%word = letters
  end subroutine

  ! A scalar of any numeric type, so that `k=3` and `nodata=-9999` need no kind suffix.
  subroutine add_number(job, name, number)
    type(request), intent(inout), target :: job
    character(*), intent(in) :: name
    class(*), intent(in), optional :: number
    complex(c_double_complex) :: wide
    if (.not. present(number)) return
    wide = 0
    select type (number)
    type is (integer(c_int8_t)); wide = number
    type is (integer(c_int16_t)); wide = number
    type is (integer(c_int32_t)); wide = number
    type is (integer(c_int64_t))
      call add_array(job, name, c_array(dtype=compute_int64), transfer(number, [0_c_int8_t]))
      return
    type is (real(c_float)); wide = number
    type is (real(c_double)); wide = number
    type is (complex(c_float_complex)); wide = number
    type is (complex(c_double_complex)); wide = number
    class default
      call reject(job%result, name//' must be a number, of at most double precision')
    end select
    call add_array(job, name, c_array(dtype=compute_complex128), transfer(wide, [0_c_int8_t]))
  end subroutine

  subroutine add_integers(job, name, integers)
    type(request), intent(inout), target :: job
    character(*), intent(in) :: name
    integer, intent(in), optional :: integers(:)
    type(c_array) :: view
    if (.not. present(integers)) return
    view = c_array(dtype=compute_int64, rank=1)
    view%shape(1) = size(integers)
    call add_array(job, name, view, transfer(int(integers, c_int64_t), [0_c_int8_t]))
  end subroutine

  subroutine add_flag(job, name, flag)
    type(request), intent(inout), target :: job
    character(*), intent(in) :: name
    logical, intent(in), optional :: flag
    if (present(flag)) call add_number(job, name, merge(1, 0, flag))
  end subroutine

  subroutine add_mask(job, name, sides, mask)
    type(request), intent(inout), target :: job
    character(*), intent(in) :: name
    integer, intent(in) :: sides(:)
    logical, intent(in) :: mask(product(sides))
    type(c_array) :: view
    view = c_array(dtype=compute_int8, rank=size(sides))
    view%shape(:size(sides)) = sides
    call add_array(job, name, view, merge(1_c_int8_t, 0_c_int8_t, mask))
  end subroutine

  ! Takes note of the status of a workload or a plan.
  subroutine check_work(result, status, turn)
    type(outcome), intent(inout) :: result
    integer(c_int32_t), intent(in) :: status
    type(axes_turn), intent(in) :: turn
    logical :: about_points
    if (status == compute_ok) return
    call check(result, status)
    about_points = index(result%message, 'targets') == 1 .or. index(result%message, 'sources') == 1
    call restate(result, merge(turn%by, 0, about_points .or. .not. turn%points_only), &
                 turn%least_rank)
  end subroutine

  ! Makes the call or the plan, unless a value was refused.
  subroutine finish(job, workload, report, plan, stat, errmsg)
    type(request), intent(inout), target :: job
    character(*), intent(in) :: workload
    type(compute_report), intent(out), optional :: report
    type(compute_plan), intent(inout), optional :: plan
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_request) :: asked
    asked%size = c_sizeof(asked)
    asked%workload = kept_text(job, workload)
    asked%values = c_loc(job%values)
    asked%count = job%value_count
    if (job%result%status == compute_ok .and. job%planning) then
      call check_work(job%result, c_request_plan(job%call, asked, c_loc(job%plan%handle)), &
                      job%plan%turn)
    else if (job%result%status == compute_ok) then
      call check_work(job%result, c_request_run(job%call, asked, c_loc(job%report)), job%plan%turn)
    end if
    if (job%result%status == compute_ok) then
      if (present(plan)) then
        call c_plan_release(plan%handle)
        plan = job%plan
        if (present(report)) call check(job%result, c_plan_report(plan%handle, job%report))
      end if
      if (present(report) .and. job%result%status == compute_ok) report = report_of(job%report)
    end if
    call deliver(job%result, 'compute_'//workload, stat, errmsg)
  end subroutine

  function report_of(raw) result(report)
    type(c_report), intent(in) :: raw
    type(compute_report) :: report
    integer :: i
    report%device = text_of(raw%device)
    report%verified_on = text_of(raw%verified_on)
    report%verification = text_of(raw%verification)
    report%flaws = raw%flaws
    report%numerics_revision = raw%numerics_revision
    report%verified_count = raw%verified_count
    report%pairs_skipped = raw%pairs_skipped
    report%scratch_bytes = raw%scratch_bytes
    report%cells_unreached = raw%cells_unreached
    report%cells_raised = raw%cells_raised
    report%spectrum_checksum = raw%spectrum_checksum
    report%greatest_depth = raw%greatest_depth
    report%volume = raw%volume
    report%pieces = raw%pieces
    report%shares = text_of(raw%shares)
    report%verified_within_bound = raw%verified_within_bound
    do i = 1, compute_max_figures
      report%figures(i)%name = text_of(raw%figures(i)%name)
      report%figures(i)%value = raw%figures(i)%value
    end do
  end function
end module
