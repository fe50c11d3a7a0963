  subroutine @NAME@(buffer, array, stat, errmsg)
    type(compute_buffer), intent(in) :: buffer
    @TYPE@, intent(inout), target@CONTIGUOUS@ :: array@DIMS@
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call copy_buffer('compute_read', c_buffer_read, buffer, view_of(array), stat, errmsg)
  end subroutine
