  subroutine @NAME@(device, buffer, mold, stat, errmsg)
    type(compute_device), intent(in) :: device
    type(compute_buffer), intent(inout) :: buffer
    @TYPE@, target :: mold@DIMS@  ! Its values are not read.
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call allocate_buffer(device, buffer, view_of(mold), stat, errmsg)
  end subroutine
