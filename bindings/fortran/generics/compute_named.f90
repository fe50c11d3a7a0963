  function @NAME@(name, values) result(named)
    character(*), intent(in) :: name
    @TYPE@, intent(in), target :: values@DIMS@
    type(compute_name) :: named
    named%name = name
    named%view = view_of(values)
    allocate (named%bytes(bytes_of(named%view) + 1))
    named%bytes(:size(named%bytes) - 1) = transfer(values, named%bytes, size(named%bytes) - 1)
  end function
