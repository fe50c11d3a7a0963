! The parts of compute.h and request.h that the binding uses. A test checks them against those.
module libcompute_abi
  use, intrinsic :: iso_c_binding
  implicit none

  integer, parameter :: compute_ok = 0, compute_invalid_argument = 1, compute_unsupported = 2
  integer, parameter :: compute_no_device = 3, compute_device_error = 4, compute_out_of_memory = 5
  integer, parameter :: compute_build_failed = 6, compute_check_failed = 7, compute_cancelled = 8
  integer, parameter :: compute_internal_error = 9
  integer, parameter :: compute_float32 = 1, compute_float64 = 2
  integer, parameter :: compute_complex64 = 3, compute_complex128 = 4
  integer, parameter :: compute_int8 = 5, compute_int16 = 7, compute_int32 = 9, compute_int64 = 11
  integer, parameter :: compute_uint8 = 6, compute_uint32 = 10
  integer, parameter :: compute_max_rank = 8, compute_strided = 2, compute_precision_single = 1
  integer, parameter :: compute_kind_gpu = 1, compute_max_figures = 8

  ! Each list has the words of one enumeration, in the order of their values.
  character(*), parameter :: kind_words = 'gpu cpu accelerator simulator reference'
  character(*), parameter :: mode_words = 'reproducible fast library'

  type, bind(c) :: c_array
    type(c_ptr) :: data = c_null_ptr
    integer(c_int64_t) :: offset = 0
    type(c_ptr) :: label = c_null_ptr
    integer(c_int32_t) :: dtype = 0, rank = 0, order = compute_strided, reserved = 0
    integer(c_int64_t) :: shape(compute_max_rank) = 0, strides(compute_max_rank) = 0
  end type

  type, bind(c) :: c_device_info
    integer(c_size_t) :: size = 0
    character(kind=c_char) :: name(64), model(256), platform(128), driver(128)
    integer(c_int32_t) :: kind, has_float64, compute_units, clock_mhz
    integer(c_int64_t) :: memory_bytes, max_buffer_bytes, local_memory_bytes, max_group_size
    integer(c_int32_t) :: shares_host_memory, is_duplicate
    character(kind=c_char) :: uuid(40), pci_address(20)
    integer(c_int32_t) :: lanes_per_unit, lacks_denormals, reserved
  end type

  type, bind(c) :: c_call
    integer(c_size_t) :: size = 0
    type(c_ptr) :: devices = c_null_ptr
    integer(c_int64_t) :: device_count = 0
    integer(c_int32_t) :: mode = 0, precision = 0, verify = 0, check_values = 0
    integer(c_int64_t) :: memory_limit = 0
    type(c_ptr) :: profile = c_null_ptr
    type(c_funptr) :: progress = c_null_funptr
    type(c_ptr) :: user = c_null_ptr
    type(c_funptr) :: sink = c_null_funptr
    integer(c_int64_t) :: part = 0, parts = 0
  end type

  type, bind(c) :: c_figure
    character(kind=c_char) :: name(32)
    real(c_double) :: value, rest
    integer(c_int32_t) :: merge, reserved
  end type

  type, bind(c) :: c_report
    integer(c_size_t) :: size = 0
    character(kind=c_char) :: device(64), verified_on(64), verification(256)
    integer(c_int64_t) :: verified_count
    integer(c_int32_t) :: flaws, numerics_revision
    integer(c_int64_t) :: pairs_skipped
    real(c_double) :: spectrum_checksum
    integer(c_int64_t) :: cells_unreached, cells_raised
    real(c_double) :: greatest_depth, volume
    integer(c_int64_t) :: scratch_bytes, pieces
    character(kind=c_char) :: shares(192)
    integer(c_int64_t) :: verified_within_bound
    type(c_figure) :: figures(compute_max_figures)
  end type

  type, bind(c) :: c_value
    type(c_ptr) :: name = c_null_ptr, word = c_null_ptr
    type(c_array) :: array
    type(c_ptr) :: buffer = c_null_ptr
  end type

  type, bind(c) :: c_request
    integer(c_size_t) :: size = 0
    type(c_ptr) :: workload = c_null_ptr, values = c_null_ptr
    integer(c_int64_t) :: count = 0
  end type

  ! A call and a plan differ only in `result`: a report, or the place for a handle.
  abstract interface
    integer(c_int32_t) function carry_out(call, request, result) bind(c)
      import
      type(c_call), intent(in) :: call
      type(c_request), intent(in) :: request
      type(c_ptr), value :: result
    end function
    integer(c_int32_t) function transfer_bytes(buffer, offset, data, bytes) bind(c)
      import
      type(c_ptr), value :: buffer, data
      integer(c_int64_t), value :: offset, bytes
    end function
    subroutine release_handle(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine
  end interface

  procedure(carry_out), bind(c, name='compute_request_run') :: c_request_run
  procedure(carry_out), bind(c, name='compute_request_plan') :: c_request_plan
  procedure(transfer_bytes), bind(c, name='compute_buffer_write') :: c_buffer_write
  procedure(transfer_bytes), bind(c, name='compute_buffer_read') :: c_buffer_read
  procedure(release_handle), bind(c, name='compute_device_release') :: c_device_release
  procedure(release_handle), bind(c, name='compute_buffer_release') :: c_buffer_release
  procedure(release_handle), bind(c, name='compute_plan_release') :: c_plan_release

  interface
    type(c_ptr) function c_last_error() bind(c, name='compute_last_error')
      import
    end function
    integer(c_int64_t) function c_dtype_size(dtype) bind(c, name='compute_dtype_size')
      import
      integer(c_int32_t), value :: dtype
    end function
    integer(c_int32_t) function c_device_count(count) bind(c, name='compute_device_count')
      import
      integer(c_int64_t), intent(out) :: count
    end function
    integer(c_int32_t) function c_describe(index, info) bind(c, name='compute_device_describe')
      import
      integer(c_int64_t), value :: index
      type(c_device_info), intent(inout) :: info
    end function
    integer(c_int32_t) function c_device_open(name, device) bind(c, name='compute_device_open')
      import
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(inout) :: device
    end function
    integer(c_int32_t) function c_get_info(device, info) bind(c, name='compute_device_get_info')
      import
      type(c_ptr), value :: device
      type(c_device_info), intent(inout) :: info
    end function
    integer(c_int32_t) function c_buffer_create(device, bytes, buffer) &
        bind(c, name='compute_buffer_create')
      import
      type(c_ptr), value :: device
      integer(c_int64_t), value :: bytes
      type(c_ptr), intent(inout) :: buffer
    end function
    integer(c_int32_t) function c_plan_run(plan, buffers, count) bind(c, name='compute_plan_run')
      import
      type(c_ptr), value :: plan
      type(c_ptr), intent(in) :: buffers(*)
      integer(c_int64_t), value :: count
    end function
    integer(c_int32_t) function c_plan_replace(plan, value) bind(c, name='compute_plan_replace')
      import
      type(c_ptr), value :: plan
      type(c_value), intent(in) :: value
    end function
    integer(c_int32_t) function c_plan_report(plan, report) bind(c, name='compute_plan_report')
      import
      type(c_ptr), value :: plan
      type(c_report), intent(inout) :: report
    end function
  end interface
end module
