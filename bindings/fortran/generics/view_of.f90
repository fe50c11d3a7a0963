  type(c_array) function @NAME@(array) result(view)
    @TYPE@, intent(in), target :: array@DIMS@
    integer(c_int64_t) :: at(compute_max_rank)
    integer :: axis
    view%dtype = @DTYPE@
    view%rank = @RANK@
    view%shape(:@RANK@) = shape(array, c_int64_t)
    if (any(view%shape(:@RANK@) == 0)) return
    at = 1
    view%data = c_loc(array@AT@)
    do axis = 1, view%rank
      if (view%shape(axis) == 1) cycle
      at(axis) = 2
      view%strides(axis) = distance(view%data, c_loc(array@AT@))
      at(axis) = 1
    end do
  end function
