! A call from `enter` to `deliver`: its first failure, and that failure's way to `stat` and `errmsg`.
! No function here returns a string of deferred length, since gfortran keeps such a length in a
! variable that all threads share.
module libcompute_errors
  use, intrinsic :: iso_fortran_env, only: error_unit
  use libcompute_abi
  implicit none

  type :: outcome
    integer :: status = compute_ok
    character(:), allocatable :: message
    integer(c_int64_t) :: environment(32)  ! Room for any C library's fenv_t.
  end type

  ! Fortran's own IEEE modes would revert as soon as `enter` returned.
  interface
    integer(c_int) function fegetenv(environment) bind(c)
      import
      type(c_ptr), value :: environment
    end function
    integer(c_int) function fesetenv(environment) bind(c)
      import
      type(c_ptr), value :: environment
    end function
  end interface

contains

  ! Programs are often built to halt on NaNs or to flush denormals. The library needs neither, nor do
  ! the threads that a driver starts, which inherit these modes.
  subroutine enter(result)
    type(outcome), intent(out), target :: result
    integer(c_intptr_t), parameter :: fe_dfl_env = -1
    integer(c_int) :: ignored
    ignored = fegetenv(c_loc(result%environment))
    ignored = fesetenv(transfer(fe_dfl_env, c_null_ptr))
  end subroutine

  subroutine reject(result, message)
    type(outcome), intent(inout) :: result
    character(*), intent(in) :: message
    if (result%status /= compute_ok) return
    result%status = compute_invalid_argument
    result%message = message
  end subroutine

  ! Takes note of a status from the library.
  subroutine check(result, status)
    type(outcome), intent(inout) :: result
    integer(c_int32_t), intent(in) :: status
    character(kind=c_char), pointer :: letters(:)
    integer :: length
    if (status == compute_ok .or. result%status /= compute_ok) return
    call c_f_pointer(c_last_error(), letters, [huge(length)])
    length = 0
    do while (letters(length + 1) /= c_null_char)
      length = length + 1
    end do
    result%status = status
    result%message = text_of(letters(:length))
  end subroutine

  subroutine deliver(result, routine, stat, errmsg)
    type(outcome), intent(in), target :: result
    character(*), intent(in) :: routine
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int) :: ignored
    ignored = fesetenv(c_loc(result%environment))
    if (present(stat)) stat = result%status
    if (result%status == compute_ok) return
    if (present(errmsg)) errmsg = result%message
    if (present(stat)) return
    write (error_unit, '(a)') routine//': '//result%message
    flush (error_unit)
    error stop 1
  end subroutine

  ! A C string, with blanks from its terminator on.
  pure function text_of(letters) result(text)
    character(kind=c_char), intent(in) :: letters(:)
    character(size(letters)) :: text
    integer :: i
    text = ''
    do i = 1, size(letters)
      if (letters(i) == c_null_char) exit
      text(i:i) = letters(i)
    end do
  end function

  pure function decimal(number) result(text)
    integer, intent(in) :: number
    character(20) :: text
    write (text, '(i0)') number
  end function

  ! As "(4, 4, 1500)".
  pure function tuple(numbers) result(text)
    integer(c_int64_t), intent(in) :: numbers(:)
    character(22*compute_max_rank) :: text
    write (text, '("(", *(i0, :, ", "))') numbers
    text = trim(text)//')'
  end function

  ! The position of `word` among `words`, from 0, which is also the default.
  integer function choice(result, keyword, word, words)
    type(outcome), intent(inout) :: result
    character(*), intent(in) :: keyword, words
    character(*), intent(in), optional :: word
    integer :: at, i
    choice = 0
    if (.not. present(word)) return
    at = index(' '//words//' ', ' '//trim(word)//' ')
    if (at == 0 .or. index(trim(word), ' ') > 0) then
      call reject(result, keyword//" is '"//trim(word)//"'; it must be one of: "//words)
    else
      choice = count([(words(i:i) == ' ', i=1, at - 1)])
    end if
  end function

  ! Rewrites the library's "over[1041]" as "over(1042)". The library saw the arrays of at least
  ! `least_rank` dimensions with their axes shifted by `turn`; their indices and shapes shift back.
  subroutine restate(result, turn, least_rank)
    type(outcome), intent(inout) :: result
    integer, intent(in) :: turn, least_rank
    integer(c_int64_t) :: numbers(compute_max_rank)
    character(:), allocatable :: text
    integer :: first, last, copied, rank, i, failed
    logical :: is_index
    if (all(result%status /= [compute_invalid_argument, compute_check_failed])) return
    call move_alloc(result%message, text)
    result%message = ''
    copied = 0
    do first = 1, len(text)
      if (scan(text(first:first), '[(') == 0) cycle
      is_index = text(first:first) == '['
      last = first + index(text(first + 1:), merge(']', ')', is_index))
      rank = 1 + count([(text(i:i) == ',', i=first, last - 2)])
      if (verify(text(first + 1:last - 1), '0123456789, ') /= 0 .or. rank > size(numbers)) cycle
      read (text(first + 1:last - 1), *, iostat=failed) numbers(:rank)
      if (failed /= 0) cycle
      if (is_index) numbers(:rank) = numbers(:rank) + 1
      if (rank >= least_rank) numbers(:rank) = cshift(numbers(:rank), -turn)
      result%message = result%message//text(copied + 1:first - 1)//trim(tuple(numbers(:rank)))
      copied = last
    end do
    result%message = result%message//text(copied + 1:)
  end subroutine
end module
