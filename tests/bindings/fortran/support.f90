! Checks, and the inputs and answers that harness.py saved in the working folder.
module support
  use, intrinsic :: iso_fortran_env
  use libcompute
  implicit none

  type(compute_device) :: cpu, reference
  real(real32) :: C(4, 4, 1500), rows(1500, 6), EA(1500), Le(1500), points(101, 3)
  real(real32) :: dem(59, 47), kernel(6, 7), stack(3, 59, 47)
  real(real64) :: screen(100, 100, 3), atoms(50, 3)
  complex(real64) :: beta(50)
  complex(real32) :: vectors(101, 3)
  integer(int16) :: heights(59, 47)
  logical :: mask(2, 3), outlets(59, 47)
  integer(int8), parameter :: bytes(0) = 0  ! A mold for transfer.
  integer, private :: passed = 0

contains

  subroutine start()
    call compute_open(cpu, 'cpu')
    call compute_open(reference, 'reference')
    C = reshape(transfer(file('C'), C), shape(C))
    rows = reshape(transfer(file('rows'), rows), shape(rows))
    EA = transfer(file('EA'), EA)
    Le = transfer(file('Le'), Le)
    points = reshape(transfer(file('points'), points), shape(points))
    dem = reshape(transfer(file('dem'), dem), shape(dem))
    kernel = reshape(transfer(file('kernel'), kernel), shape(kernel))
    stack = reshape(transfer(file('stack'), stack), shape(stack))
    screen = reshape(transfer(file('screen'), screen), shape(screen))
    atoms = reshape(transfer(file('atoms'), atoms), shape(atoms))
    beta = transfer(file('beta'), beta)
    vectors = reshape(transfer(file('vectors'), vectors), shape(vectors))
    heights = reshape(transfer(file('heights'), heights), shape(heights))
    mask = reshape(file('mask') /= 0, shape(mask))
    outlets = reshape(file('outlets') /= 0, shape(outlets))
  end subroutine

  function file(name) result(content)
    character(*), intent(in) :: name
    integer(int8), allocatable :: content(:)
    integer :: unit, length
    open (newunit=unit, file=name//'.bin', access='stream', status='old', action='read')
    inquire (unit, size=length)
    allocate (content(length))
    read (unit) content
    close (unit)
  end function

  subroutine expect(what, holds)
    character(*), intent(in) :: what
    logical, intent(in) :: holds
    if (.not. holds) then
      write (error_unit, '(a)') 'failed: '//what
      error stop 1
    end if
    passed = passed + 1
  end subroutine

  subroutine expect_answer(name, computed)
    character(*), intent(in) :: name
    integer(int8), intent(in) :: computed(:)
    call expect('the size of '//name, size(computed) == size(file(name)))
    call expect('the bytes of '//name, all(computed == file(name)))
  end subroutine

  subroutine expect_error(stat, errmsg, words, wanted)
    integer, intent(in) :: stat
    character(*), intent(inout) :: errmsg
    character(*), intent(in) :: words
    integer, intent(in), optional :: wanted
    call expect('"'//words//'" in "'//trim(errmsg)//'"', index(errmsg, words) > 0)
    if (present(wanted)) then
      call expect('the status of: '//words, stat == wanted)
    else
      call expect('the status of: '//words, stat == compute_invalid_argument)
    end if
    errmsg = ''
  end subroutine

  subroutine finish()
    print '(i0, a)', passed, ' checks passed'
  end subroutine
end module
