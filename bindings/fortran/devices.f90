! Listing, opening and releasing devices.
module libcompute_devices
  use libcompute_abi
  use libcompute_errors
  implicit none
  private
  public :: compute_device, compute_device_info, compute_devices, compute_open
  public :: release_device, device_handle

  type :: compute_device_info
    character(64) :: name = ''
    character(256) :: model = ''
    character(128) :: platform = '', driver = ''
    character(16) :: kind = ''
    logical :: has_float64 = .false., shares_host_memory = .false.
    integer :: compute_units = 0, clock_mhz = 0
    integer(c_int64_t) :: memory_bytes = 0, max_buffer_bytes = 0
  end type

  type :: compute_device
    type(compute_device_info) :: info
    type(c_ptr), private :: handle = c_null_ptr
  end type

contains

  ! Describes every device, with `reference` last.
  subroutine compute_devices(list, stat, errmsg)
    type(compute_device_info), allocatable, intent(out) :: list(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(outcome) :: result
    type(c_device_info) :: raw
    integer(c_int64_t) :: count, i
    call enter(result)
    call check(result, c_device_count(count))
    allocate (list(merge(count, 0_c_int64_t, result%status == compute_ok)))
    do i = 1, size(list)
      raw%size = c_sizeof(raw)
      call check(result, c_describe(i - 1, raw))
      if (result%status == compute_ok) list(i) = info_of(raw)
    end do
    call deliver(result, 'compute_devices', stat, errmsg)
  end subroutine

  ! Opens `name`, or else the best device. A device that was open in this variable is released.
  subroutine compute_open(device, name, stat, errmsg)
    type(compute_device), intent(inout) :: device
    character(*), intent(in), optional :: name
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: wanted
    type(outcome) :: result
    type(c_device_info) :: raw
    call enter(result)
    wanted = 'auto'
    if (present(name)) wanted = trim(name)
    call release_device(device)
    call check(result, c_device_open(wanted//c_null_char, device%handle))
    raw%size = c_sizeof(raw)
    if (result%status == compute_ok) call check(result, c_get_info(device%handle, raw))
    if (result%status == compute_ok) device%info = info_of(raw)
    call deliver(result, 'compute_open', stat, errmsg)
  end subroutine

  subroutine release_device(device)
    type(compute_device), intent(inout) :: device
    call c_device_release(device%handle)
    device%handle = c_null_ptr
    device%info = compute_device_info()
  end subroutine

  type(c_ptr) function device_handle(result, device)
    type(outcome), intent(inout) :: result
    type(compute_device), intent(in) :: device
    device_handle = device%handle
    if (.not. c_associated(device%handle)) then
      call reject(result, 'device is not open; call compute_open first')
    end if
  end function

  function info_of(raw) result(info)
    type(c_device_info), intent(in) :: raw
    type(compute_device_info) :: info
    character(len(kind_words) + 1) :: words
    integer :: i
    words = kind_words
    do i = compute_kind_gpu + 1, raw%kind
      words = words(index(words, ' ') + 1:)
    end do
    info%kind = words(:index(words, ' '))
    info%name = text_of(raw%name)
    info%model = text_of(raw%model)
    info%platform = text_of(raw%platform)
    info%driver = text_of(raw%driver)
    info%has_float64 = raw%has_float64 /= 0
    info%shares_host_memory = raw%shares_host_memory /= 0
    info%compute_units = raw%compute_units
    info%clock_mhz = raw%clock_mhz
    info%memory_bytes = raw%memory_bytes
    info%max_buffer_bytes = raw%max_buffer_bytes
  end function
end module
