  subroutine @NAME@(buffer, array, stat, errmsg)
    type(compute_buffer), intent(in) :: buffer
    @TYPE@, intent(in), target@CONTIGUOUS@ :: array@DIMS@
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call copy_buffer('compute_write', c_buffer_write, buffer, view_of(array), stat, errmsg)
  end subroutine
