! Arrays on a device, and the runs of plans on them.
module libcompute_plans
  use libcompute_abi
  use libcompute_devices
  use libcompute_errors
  use libcompute_requests
  use libcompute_views
  implicit none
  private
  public :: compute_buffer, compute_run, compute_replace, compute_wait
  public :: allocate_buffer, copy_buffer, release_buffer, release_plan

  type :: compute_buffer
    private
    type(c_ptr) :: handle = c_null_ptr
    type(c_array) :: mold
  end type

contains

  subroutine allocate_buffer(device, buffer, mold, stat, errmsg)
    type(compute_device), intent(in) :: device
    type(compute_buffer), intent(inout) :: buffer
    type(c_array), intent(in) :: mold
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(outcome) :: result
    type(c_ptr) :: handle
    call enter(result)
    call release_buffer(buffer)
    buffer%mold = mold
    handle = device_handle(result, device)
    if (result%status == compute_ok) then
      call check(result, c_buffer_create(handle, bytes_of(mold), buffer%handle))
    end if
    call deliver(result, 'compute_allocate', stat, errmsg)
  end subroutine

  ! `array` is dense.
  subroutine copy_buffer(routine, copy, buffer, array, stat, errmsg)
    character(*), intent(in) :: routine
    procedure(transfer_bytes) :: copy
    type(compute_buffer), intent(in) :: buffer
    type(c_array), intent(in) :: array
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(outcome) :: result
    call enter(result)
    call require_like(result, 'buffer', buffer, 'array', array)
    if (result%status == compute_ok .and. c_associated(array%data)) then
      call check(result, copy(buffer%handle, 0_c_int64_t, array%data, bytes_of(array)))
    end if
    call deliver(result, routine, stat, errmsg)
  end subroutine

  ! Queues one run. `inputs` are in the order of the workload's arguments, less convolve's kernel.
  subroutine compute_run(plan, out, inputs, stat, errmsg)
    type(compute_plan), intent(in) :: plan
    type(compute_buffer), intent(in) :: out, inputs(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(outcome) :: result
    type(c_ptr) :: handles(size(plan%operands))
    integer :: i, n
    call enter(result)
    n = plan%operand_count
    call require_plan(result, plan)
    if (size(inputs) /= n - 1) then
      call reject(result, 'the plan takes '//trim(decimal(n - 1))//' in inputs, and out')
    end if
    if (result%status == compute_ok) then
      do i = 1, n - 1
        call require_like(result, 'inputs('//trim(decimal(i))//')', inputs(i), &
                          "the plan's", plan%operands(i))
        handles(i) = inputs(i)%handle
      end do
      call require_like(result, 'out', out, "the plan's", plan%operands(n))
      handles(n) = out%handle
    end if
    if (result%status == compute_ok) then
      call check_work(result, c_plan_run(plan%handle, handles, int(n, c_int64_t)), plan%turn)
    end if
    call deliver(result, 'compute_run', stat, errmsg)
  end subroutine

  ! Gives a plan of compute_convolve another kernel, of the same type and shape.
  subroutine compute_replace(plan, kernel, stat, errmsg)
    type(compute_plan), intent(in) :: plan
    type(compute_buffer), intent(in) :: kernel
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(7, c_char), target, save :: name = 'kernel'//c_null_char
    type(outcome) :: result
    type(c_value) :: value
    call enter(result)
    call require_plan(result, plan)
    call require_like(result, 'kernel', kernel, 'itself', kernel%mold)
    value%name = c_loc(name)
    value%array = kernel%mold
    value%buffer = kernel%handle
    call make_dense(value%array)
    if (result%status == compute_ok) then
      call check_work(result, c_plan_replace(plan%handle, value), plan%turn)
    end if
    call deliver(result, 'compute_replace', stat, errmsg)
  end subroutine

  ! Waits for the plan's last run.
  subroutine compute_wait(plan, report, stat, errmsg)
    type(compute_plan), intent(in) :: plan
    type(compute_report), intent(out), optional :: report
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(outcome) :: result
    type(c_report) :: raw
    call enter(result)
    raw%size = c_sizeof(raw)
    call require_plan(result, plan)
    if (result%status == compute_ok) call check(result, c_plan_report(plan%handle, raw))
    if (result%status == compute_ok .and. present(report)) report = report_of(raw)
    call deliver(result, 'compute_wait', stat, errmsg)
  end subroutine

  subroutine release_buffer(buffer)
    type(compute_buffer), intent(inout) :: buffer
    call c_buffer_release(buffer%handle)
    buffer%handle = c_null_ptr
  end subroutine

  subroutine release_plan(plan)
    type(compute_plan), intent(inout) :: plan
    call c_plan_release(plan%handle)
    plan%handle = c_null_ptr
  end subroutine

  subroutine require_plan(result, plan)
    type(outcome), intent(inout) :: result
    type(compute_plan), intent(in) :: plan
    if (.not. c_associated(plan%handle)) then
      call reject(result, 'plan is empty; pass it to a workload as plan= first')
    end if
  end subroutine

  ! The library knows a buffer only as bytes, and would accept any that is large enough.
  subroutine require_like(result, name, buffer, other, wanted)
    type(outcome), intent(inout) :: result
    character(*), intent(in) :: name, other
    type(compute_buffer), intent(in) :: buffer
    type(c_array), intent(in) :: wanted
    associate (held => buffer%mold)
      if (.not. c_associated(buffer%handle)) then
        call reject(result, name//' is not allocated; call compute_allocate first')
      else if (held%dtype /= wanted%dtype) then
        call reject(result, name//' differs from '//other//' in type or kind')
      else if (held%rank /= wanted%rank .or. any(held%shape /= wanted%shape)) then
        call reject(result, name//' has shape '//trim(tuple(held%shape(:held%rank)))//', and '// &
                    other//' has '//trim(tuple(wanted%shape(:wanted%rank))))
      end if
    end associate
  end subroutine
end module
