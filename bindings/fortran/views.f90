! Describes a Fortran array to the library. Strides are measured between the addresses of
! neighbouring elements, so nothing depends on a compiler's descriptors.
module libcompute_views
  use libcompute_abi
  implicit none
  private
  public :: view_of, turned, make_dense, is_dense, bytes_of

  interface view_of
@view_of_NAMES@
  end interface

contains

  integer(c_int64_t) function distance(from, to)
    type(c_ptr), intent(in) :: from, to
    distance = transfer(to, 0_c_intptr_t) - transfer(from, 0_c_intptr_t)
  end function

  ! The same elements, with the first `turn` axes moved to the end.
  type(c_array) function turned(view, turn)
    type(c_array), intent(in) :: view
    integer, intent(in) :: turn
    turned = view
    turned%shape(:view%rank) = cshift(view%shape(:view%rank), turn)
    turned%strides(:view%rank) = cshift(view%strides(:view%rank), turn)
  end function

  ! Gives a view the strides that its array has in a buffer.
  subroutine make_dense(view)
    type(c_array), intent(inout) :: view
    integer :: axis
    do axis = 1, view%rank
      view%strides(axis) = c_dtype_size(view%dtype)*product(view%shape(:axis - 1))
    end do
  end subroutine

  ! The `contiguous` attribute is no substitute: gfortran 12 does not pack an associate name for it.
  logical function is_dense(view)
    type(c_array), intent(in) :: view
    type(c_array) :: dense
    dense = view
    call make_dense(dense)
    is_dense = all(view%strides == dense%strides .or. view%shape <= 1)
  end function

  integer(c_int64_t) function bytes_of(view)
    type(c_array), intent(in) :: view
    bytes_of = c_dtype_size(view%dtype)*product(view%shape(:view%rank))
  end function

@view_of_BODIES@
end module
