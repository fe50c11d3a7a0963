  subroutine @NAME@(buffer, array, stat, errmsg)
    type(compute_buffer), intent(in) :: buffer
    @TYPE@, intent(inout), target :: array@DIMS@
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    @TYPE@, allocatable, target :: packed@DIMS@
    if (is_dense(view_of(array))) then
      call copy_buffer('compute_read', c_buffer_read, buffer, view_of(array), stat, errmsg)
    else
      allocate (packed, source=array)
      call copy_buffer('compute_read', c_buffer_read, buffer, view_of(packed), stat, errmsg)
      array = packed
    end if
  end subroutine
