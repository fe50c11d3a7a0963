! What the workloads share: the common options, and ending in either a report or a plan.
module libcompute_requests
  use libcompute_abi
  use libcompute_devices
  use libcompute_errors
  use libcompute_views
  implicit none

  type :: compute_report
    character(64) :: device = '', verified_on = ''
    character(256) :: verification = ''
    integer :: flaws = 0, numerics_revision = 0
    integer(c_int64_t) :: verified_count = 0, pairs_skipped = 0, scratch_bytes = 0
    integer(c_int64_t) :: cells_unreached = 0, cells_raised = 0
    real(c_double) :: spectrum_checksum = 0, greatest_depth = 0, volume = 0
    integer(c_int64_t) :: pieces = 0
    character(192) :: shares = ''
  end type

  ! How the arrays that the library saw were turned, for restating its messages.
  type :: axes_turn
    integer :: by = 0, least_rank = 1
    logical :: points_only = .false.
  end type

  type :: compute_plan
    type(c_ptr) :: handle = c_null_ptr
    type(axes_turn) :: turn
    type(c_array) :: operands(4)  ! The inputs as the caller shaped them, then the output.
    integer :: operand_count = 0
  end type

  ! It points into itself, so it must be a target and is never copied.
  type :: request
    type(outcome) :: result
    type(c_call) :: call
    type(c_ptr) :: device
    character(kind=c_char), allocatable :: profile(:)
    logical :: planning
    type(c_report) :: report
    type(compute_plan) :: plan
    type(c_ptr) :: destination  ! The report, or the plan's handle.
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
    if (present(profile)) then
      job%profile = transfer(trim(profile)//c_null_char, [c_null_char])
      job%call%profile = c_loc(job%profile)
    end if
    job%planning = planning
    job%report%size = c_sizeof(job%report)
    job%destination = c_loc(job%report)
    if (planning) job%destination = c_loc(job%plan%handle)
  end subroutine

  ! Enters the next array that a plan would take as a buffer, and gives the library's view of it.
  subroutine add_operand(job, given, view)
    type(request), intent(inout) :: job
    type(c_array), intent(in) :: given
    type(c_array), intent(out) :: view
    view = given
    if (job%planning) call make_dense(view)
    job%plan%operand_count = job%plan%operand_count + 1
    job%plan%operands(job%plan%operand_count) = view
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

  subroutine finish(job, routine, report, plan, stat, errmsg)
    type(request), intent(inout) :: job
    character(*), intent(in) :: routine
    type(compute_report), intent(out), optional :: report
    type(compute_plan), intent(inout), optional :: plan
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (job%result%status == compute_ok) then
      if (present(plan)) then
        call c_plan_release(plan%handle)
        plan = job%plan
        if (present(report)) call check(job%result, c_plan_report(plan%handle, job%report))
      end if
      if (present(report) .and. job%result%status == compute_ok) report = report_of(job%report)
    end if
    call deliver(job%result, routine, stat, errmsg)
  end subroutine

  function report_of(raw) result(report)
    type(c_report), intent(in) :: raw
    type(compute_report) :: report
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
  end function

  ! A scalar of any numeric type, so that `k=3` and `nodata=-9999` need no kind suffix.
  complex(c_double_complex) function number_of(result, keyword, number)
    type(outcome), intent(inout) :: result
    character(*), intent(in) :: keyword
    class(*), intent(in) :: number
    number_of = 0
    select type (number)
    type is (integer(c_int8_t)); number_of = number
    type is (integer(c_int16_t)); number_of = number
    type is (integer(c_int32_t)); number_of = number
    type is (integer(c_int64_t))
      number_of = real(number, c_double)
      if (.not. fits_double(number)) then
        call reject(result, keyword//' must be a number that real64 holds exactly')
      end if
    type is (real(c_float)); number_of = number
    type is (real(c_double)); number_of = number
    type is (complex(c_float_complex)); number_of = number
    type is (complex(c_double_complex)); number_of = number
    class default
      call reject(result, keyword//' must be a number, of at most double precision')
    end select
  end function

  real(c_double) function real_of(result, keyword, number)
    type(outcome), intent(inout) :: result
    character(*), intent(in) :: keyword
    class(*), intent(in) :: number
    complex(c_double_complex) :: whole
    whole = number_of(result, keyword, number)
    real_of = real(whole)
    if (abs(aimag(whole)) > 0) call reject(result, keyword//' must be real')
  end function

  logical function fits_double(number)
    integer(c_int64_t), intent(in) :: number
    real(c_double) :: rounded
    rounded = real(number, c_double)
    fits_double = rounded < 2.0_c_double**63
    if (fits_double) fits_double = int(rounded, c_int64_t) == number
  end function
end module
